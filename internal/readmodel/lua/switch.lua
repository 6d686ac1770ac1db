-- Makes the next generation the live one, if it is still at the position ARGV[1].
local mark = get(KEYS[2])
if position(mark) ~= ARGV[1] or not intact(mark) then return 'moved' end
redis.call('RENAME', KEYS[2], KEYS[1])
return 'ok'
