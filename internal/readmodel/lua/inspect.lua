-- Reads the entities in ARGV for comparison.
-- Replies: watermark, time, 'whole'; then each value, and whether its key and indexes agree with it.
local mark = get(KEYS[1])
local reply, prefix = { mark or '', clock() }, intact(mark)
if not prefix then return reply end
reply[3] = 'whole'
for i, key in ipairs(ARGV) do
  local value = get(prefix .. key)
  local sound = (value and value ~= '') or redis.call('EXISTS', prefix .. key) == 0
  local _, score, indexes = header(value)
  for name in names(indexes or '') do
    local found = redis.pcall('ZSCORE', prefix .. 'index:' .. name, id_of(key))
    sound = sound and type(found) == 'string' and tonumber(found) == tonumber(score_in(name, score))
  end
  reply[2 + 2 * i], reply[3 + 2 * i] = value or '', sound and '1' or '0'
end
return reply
