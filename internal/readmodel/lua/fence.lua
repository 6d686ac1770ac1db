-- Gives each watermark the nonce ARGV[1], so that no write that was prepared before now can apply.
for _, key in ipairs(KEYS) do
  local mark = get(key)
  if generation(mark) then redis.call('SET', key, ARGV[1] .. string.match(mark, '^%x+( .*)')) end
end
return 'ok'
