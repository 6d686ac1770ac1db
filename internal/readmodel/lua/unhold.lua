-- Deletes the index ARGV[1] and its count, if that is 0.
local prefix = intact(get(KEYS[1]))
if not prefix then return 'unusable' end
if (redis.call('HGET', prefix .. 'counts', ARGV[1]) or '0') == '0' then
  redis.call('HDEL', prefix .. 'counts', ARGV[1])
  redis.call('UNLINK', prefix .. 'index:' .. ARGV[1])
end
return 'ok'
