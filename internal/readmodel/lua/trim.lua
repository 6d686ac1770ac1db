-- Removes from an index those members whose entity doesn't list it, and counts them.
-- ARGV: the index's key, its name, the prefix of its entities' keys; then members.
local removed = 0
for i = 4, #ARGV do
  if not lists(select(3, header(get(ARGV[3] .. ARGV[i]))) or '', ARGV[2]) then
    removed = removed + redis.call('ZREM', ARGV[1], ARGV[i])
  end
end
return removed
