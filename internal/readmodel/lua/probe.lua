-- Looks at a sample of the live generation for keys that are gone.
-- ARGV: a cursor over the counts, a random number; then the names of indexes to sample more of.
-- Replies: 1 if anything is missing and otherwise 0, then the next cursor.
local prefix = intact(get(KEYS[1]))
if not prefix then return { 0, 0 } end

local function lacks(name, size, sample)
  local key = prefix .. 'index:' .. name
  if size <= 0 then return false end
  if redis.pcall('ZCARD', key) ~= size then return true end
  local kind = name == 'queues' and 'queue' or (string.sub(name, 1, 10) == 'assignees:' and 'assignee' or 'ticket')
  local first = tonumber(ARGV[2]) % math.max(1, size - sample + 1)
  for _, id in ipairs(redis.call('ZRANGE', key, first, first + sample - 1)) do
    if redis.call('EXISTS', prefix .. kind .. ':' .. id) == 0 then return true end
  end
  return false
end

for i = 3, #ARGV do
  if lacks(ARGV[i], tonumber(redis.call('HGET', prefix .. 'counts', ARGV[i]) or '0') or 0, 250) then return { 1, 0 } end
end
local page = redis.call('HSCAN', prefix .. 'counts', ARGV[1], 'COUNT', 200)
for i = 1, #page[2], 2 do
  local name = page[2][i]
  if name ~= '@' and string.sub(name, 1, 7) ~= 'events:' and lacks(name, tonumber(page[2][i + 1]) or 0, 4) then return { 1, 0 } end
end
return { 0, tonumber(page[1]) }
