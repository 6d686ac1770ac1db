-- Gives up the generation ARGV[1], or whichever is there if that is empty. DEL works even when Redis is full.
if (ARGV[1] == '' or generation(get(KEYS[1])) == ARGV[1]) and redis.call('DEL', KEYS[1]) == 1 then redis.call('DEL', root .. 'tidy') end
return 'ok'
