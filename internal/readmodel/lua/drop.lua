-- Deletes those of the keys in ARGV that have no place in the live or the next generation.
-- Replies: how many were of no generation in use, and how many were malformed keys of the live one.
-- A generation's name is never used twice, so one that is in neither watermark is dead for good.
local live, building = generation(get(KEYS[1])), generation(get(KEYS[2]))
local types = { ticket = 'string', assignee = 'string', queue = 'string', index = 'zset' }
local dead, malformed = 0, 0
for _, key in ipairs(ARGV) do
  local owner, rest = string.match(key, '^{allot}:(%x+):(.*)')
  if not owner or (owner ~= live and owner ~= building) then
    dead = dead + redis.call('UNLINK', key)
  elseif owner == live and rest ~= 'counts' and redis.call('TYPE', key).ok ~= types[string.match(rest, '^(%l+):') or ''] then
    malformed = malformed + redis.call('UNLINK', key)
  end
end
return { dead, malformed }
