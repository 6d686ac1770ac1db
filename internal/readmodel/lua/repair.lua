-- Replaces entities, but only at the position that their states are for, and only the bytes that were seen.
-- ARGV: that position; then key, bytes seen and true value of each. An empty value is none.
local mark = get(KEYS[1])
local prefix = intact(mark)
if position(mark) ~= ARGV[1] or not prefix then return 'moved' end
for i = 2, #ARGV, 3 do
  if (get(prefix .. ARGV[i]) or '') ~= ARGV[i + 1] then return 'moved' end
end
redis.call('SET', KEYS[1], 'dirty')
for i = 2, #ARGV, 3 do
  if ARGV[i + 2] == '' then redis.call('DEL', prefix .. ARGV[i]) else redis.call('SET', prefix .. ARGV[i], ARGV[i + 2]) end
  relist(prefix, ARGV[i], ARGV[i + 2], select(3, header(ARGV[i + 1])) or '')
end
redis.call('SET', KEYS[1], mark)
return 'ok'
