-- Reads the counters named in ARGV, or all of them, with the watermark.
-- Replies: watermark, time; if the counts are intact, 'whole', then names and values.
local mark = get(KEYS[1])
local reply, prefix = { mark or '', clock() }, intact(mark)
if not prefix then return reply end
reply[3] = 'whole'
if #ARGV == 0 then
  for i, word in ipairs(redis.call('HGETALL', prefix .. 'counts')) do reply[3 + i] = word end
else
  for i, value in ipairs(redis.call('HMGET', prefix .. 'counts', unpack(ARGV))) do
    reply[2 + 2 * i], reply[3 + 2 * i] = ARGV[i], value or '0'
  end
end
return reply
