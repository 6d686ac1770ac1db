-- Sets the key `tidy` to ARGV[2], if it is still ARGV[1] or that is empty.
if ARGV[1] == '' or get(root .. 'tidy') == ARGV[1] then redis.call('SET', root .. 'tidy', ARGV[2]) end
return 'ok'
