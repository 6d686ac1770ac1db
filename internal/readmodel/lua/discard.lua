-- Marks the generation ARGV[1] as not to be read.
if generation(get(KEYS[1])) == ARGV[1] then redis.call('SET', KEYS[1], 'dirty') end
return 'ok'
