-- Applies one step and moves the watermark with it.
-- KEYS: watermark, hold. ARGV: the position that the step follows, the next watermark, its sequence,
-- whether to yield to a hold, the number of entities; key, value and former indexes of each; then counters and their changes.
local mark = get(KEYS[1])
if position(mark) ~= ARGV[1] then return 'moved' end
if ARGV[4] == '1' and redis.call('EXISTS', KEYS[2]) == 1 then return 'moved' end
local prefix = intact(mark)

-- Lua doesn't roll back. If the script dies, this mark sends reads to Postgres.
redis.call('SET', KEYS[1], 'dirty')
if not prefix then return 'unusable' end

local count, keys, write = tonumber(ARGV[5]), {}, writer(prefix)
for i = 1, count do keys[i] = prefix .. ARGV[3 + 3 * i] end
local stored = bulk('MGET', nil, keys)
for i = 1, count do
  local key, value = ARGV[3 + 3 * i], ARGV[4 + 3 * i]
  local revision, _, indexes = header(stored[i])
  if not revision then
    write.put(key, value, ARGV[5 + 3 * i], '')
  elseif tonumber((header(value))) > tonumber(revision) then
    write.put(key, value, indexes, indexes)
  end
end
write.flush()

-- Counts follow the events and not what was found, so they expose an index that has lost members.
local counts = prefix .. 'counts'
for i = 6 + 3 * count, #ARGV, 2 do redis.call('HINCRBY', counts, ARGV[i], ARGV[i + 1]) end
redis.call('HSET', counts, '@', ARGV[3])
redis.call('SET', KEYS[1], ARGV[2])
return 'ok'
