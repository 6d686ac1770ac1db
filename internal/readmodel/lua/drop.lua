-- Deletes those of the keys in ARGV that have no place in the live or the next generation, and counts the malformed ones.
-- A generation's name is never used twice, so one that is in neither watermark is dead for good. Its keys are only litter.
local live, building = generation(get(KEYS[1])), generation(get(KEYS[2]))
local types = { ticket = 'string', assignee = 'string', queue = 'string', schedule = 'string', setting = 'string', index = 'zset' }
local malformed = 0
for _, key in ipairs(ARGV) do
  local owner, rest = string.match(key, '^(%x+):(.*)', #root + 1)
  if string.sub(key, 1, #root) ~= root then
    redis.call('UNLINK', key) -- It is of an older format.
  elseif not owner or (owner == live and rest ~= 'counts' and redis.call('TYPE', key).ok ~= types[string.match(rest, '^(%l+):') or '']) then
    malformed = malformed + redis.call('UNLINK', key)
  elseif owner ~= live and owner ~= building then
    redis.call('UNLINK', key)
  end
end
return malformed
