-- Starts a generation, empty, under the watermark ARGV[1] at the sequence ARGV[2].
local counts = root .. generation(ARGV[1]) .. ':counts'
-- One long value turns the hash from a list, which is searched for every count, into a table for good.
redis.call('HSET', counts, '@', string.rep('0', 100))
redis.call('HSET', counts, '@', ARGV[2])
redis.call('SET', KEYS[1], ARGV[1])
redis.call('DEL', root .. 'tidy')
return 'ok'
