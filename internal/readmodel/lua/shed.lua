-- Takes dropped tickets out, and moves the watermark with them.
-- ARGV: the position that it follows, the next watermark, the number of tickets; each one's key and indexes;
-- then the name of each index and the change to its count.
local mark = get(KEYS[1])
if position(mark) ~= ARGV[1] then return 'moved' end
local prefix = intact(mark)
redis.call('SET', KEYS[1], 'dirty')
if not prefix then return 'unusable' end

local last = 3 + 2 * tonumber(ARGV[3])
for i = 4, last, 2 do
  -- A rebuild may have copied a newer ticket of that id. It goes too, and its events bring it back.
  local _, _, listed = header(get(prefix .. ARGV[i]))
  redis.call('DEL', prefix .. ARGV[i])
  relist(prefix, ARGV[i], '', (listed == nil or listed == ARGV[i + 1]) and ARGV[i + 1] or ARGV[i + 1] .. listed)
end
for i = last + 1, #ARGV, 2 do redis.call('HINCRBY', prefix .. 'counts', ARGV[i], ARGV[i + 1]) end
redis.call('SET', KEYS[1], ARGV[2])
return 'ok'
