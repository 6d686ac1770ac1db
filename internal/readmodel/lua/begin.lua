-- Starts a generation, empty, under the watermark ARGV[1] at the sequence ARGV[2].
redis.call('HSET', root .. generation(ARGV[1]) .. ':counts', '@', ARGV[2])
redis.call('SET', KEYS[1], ARGV[1])
return 'ok'
