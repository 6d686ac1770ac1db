-- Applies one step and moves the watermark with it.
-- KEYS: watermark, hold. ARGV: the position that the step follows, the next watermark, its sequence, whether to
-- yield to a hold, the number of entities; each one's key and value; the revision that each is expected to
-- replace, or -1; then commands for indexes and counts, each after its length.
local mark = get(KEYS[1])
if position(mark) ~= ARGV[1] then return 'moved' end
if ARGV[4] == '1' and redis.call('EXISTS', KEYS[2]) == 1 then return 'moved' end
local prefix = intact(mark)

-- Lua doesn't roll back. If the script dies, this mark sends reads to Postgres.
redis.call('SET', KEYS[1], 'dirty')
if not prefix then return 'unusable' end

local call, match, count = redis.call, string.match, tonumber(ARGV[5])
local expected, surprises = 5 + 2 * count, {}
for first = 1, count, 500 do
  local last, keys = math.min(first + 499, count), {}
  for i = first, last do keys[i - first + 1] = ARGV[4 + 2 * i] end
  local stored = call('MGET', unpack(keys))
  for i = first, last do
    local old = stored[i - first + 1]
    if (old and (match(old, '^%x+ (%d+) ') or '') or '-1') ~= ARGV[expected + i] then
      -- The commands below assume the expected revision, so this entity's indexes are set right after them.
      local value = ARGV[5 + 2 * i]
      local revision, _, indexes = header(old)
      if revision and tonumber(revision) >= tonumber((header(value))) then
        ARGV[5 + 2 * i], value, indexes = old, old, select(3, header(value))
      end
      surprises[#surprises + 1] = { prefix, string.sub(ARGV[4 + 2 * i], #prefix + 1), value, indexes or '' }
    end
  end
  call('MSET', unpack(ARGV, 4 + 2 * first, 5 + 2 * last))
end

local at, last = expected + count + 1, #ARGV
while at < last do
  local next = at + ARGV[at] + 1
  call(unpack(ARGV, at + 1, next - 1))
  at = next
end
for _, surprise in ipairs(surprises) do relist(unpack(surprise)) end

call('HSET', prefix .. 'counts', '@', ARGV[3])
call('SET', KEYS[1], ARGV[2])
return 'ok'
