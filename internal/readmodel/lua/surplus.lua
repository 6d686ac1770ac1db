-- Returns those of the indexes in ARGV that have more members than they should.
local prefix, found = intact(get(KEYS[1])), {}
for _, name in ipairs(prefix and ARGV or {}) do
  local size = redis.pcall('ZCARD', prefix .. 'index:' .. name)
  if type(size) == 'number' and size > (tonumber(redis.call('HGET', prefix .. 'counts', name) or '0') or 0) then
    found[#found + 1] = name
  end
end
return found
