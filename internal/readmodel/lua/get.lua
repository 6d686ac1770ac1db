-- Replies with the values of KEYS, then the time.
local reply = redis.call('MGET', unpack(KEYS))
reply[#KEYS + 1] = tonumber(clock())
return reply
