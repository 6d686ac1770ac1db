-- Reads a page with its watermark.
-- ARGV: index, kind, lowest id, highest id, how many, another index that items must be in, the bytes that fill a page;
-- then more keys to read.
-- Replies: watermark, time; if the index is whole, the extra values; then id, value, waiting and oldest of each item.
local mark = get(KEYS[1])
local reply, prefix = { mark or '', clock() }, intact(mark)
if not prefix then return reply end

local function size(name)
  local expected = tonumber(redis.call('HGET', prefix .. 'counts', name) or '0')
  return redis.pcall('ZCARD', prefix .. 'index:' .. name) == expected and expected
end
if not size(ARGV[1]) then return reply end

local page = { mark, reply[2], 'whole' }
for i = 8, #ARGV do page[#page + 1] = get(prefix .. ARGV[i]) or '' end

local from, wanted, room = ARGV[3], tonumber(ARGV[5]), tonumber(ARGV[7])
while wanted > 0 do
  local asked = ARGV[6] == '' and math.min(wanted, 128) or 128
  local ids, keys = redis.call('ZRANGEBYLEX', prefix .. 'index:' .. ARGV[1], from, ARGV[4], 'LIMIT', 0, asked), {}
  for i, id in ipairs(ids) do keys[i] = prefix .. ARGV[2] .. ':' .. id end
  local values = #keys > 0 and redis.call('MGET', unpack(keys))
  for i, id in ipairs(ids) do
    -- A value that is passed over is never seen by the caller, so it must at least claim to be in this index.
    local indexes = ARGV[6] ~= '' and (select(3, header(values[i])) or '')
    if not values[i] or (indexes and not lists(indexes, ARGV[1])) then return reply end
    if wanted > 0 and (not indexes or lists(indexes, ARGV[6])) then
      local waiting, oldest = 0, nil
      if ARGV[2] == 'queue' then
        waiting = size('waiting:' .. id)
        if not waiting then return reply end
        oldest = redis.call('ZRANGE', prefix .. 'index:waiting:' .. id, 0, 0, 'WITHSCORES')[2]
      end
      local n = #page
      page[n + 1], page[n + 2], page[n + 3], page[n + 4] = id, values[i], waiting == 0 and '0' or tostring(waiting), oldest or '0'
      wanted, room = wanted - 1, room - #values[i]
      -- One more item after a full page tells that there is another.
      if room <= 0 then wanted, room = math.min(wanted, 1), math.huge end
    end
  end
  if #ids < asked then break end
  from = '(' .. ids[#ids]
end
return page
