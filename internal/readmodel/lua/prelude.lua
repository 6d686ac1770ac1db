-- Shared by every script. KEYS[1] is a watermark; layout.go describes the formats.

local root = string.match(KEYS[1], '^(.*:)')

-- MGET, unlike GET, takes a key of the wrong type as missing.
local function get(key) return redis.call('MGET', key)[1] end

local function generation(mark) return mark and string.match(mark, '^%x+ (%x+) %d+ ') end

-- The part of a watermark that a write must have seen.
local function position(mark) return mark and string.match(mark, '^[^\n]*') end

local function clock()
  local now = redis.call('TIME')
  return now[1] .. string.format('%06d', tonumber(now[2]))
end

-- Returns the prefix of the watermark's keys, if its counts are the ones that it was written with.
local function intact(mark)
  if not generation(mark) then return nil end
  local prefix = root .. generation(mark) .. ':'
  if redis.pcall('HGET', prefix .. 'counts', '@') == string.match(mark, '^%x+ %x+ (%d+)') then return prefix end
end

-- Returns a value's revision, its score, and its indexes, each after a tab.
local function header(value)
  if value then return string.match(value, '^%x+ (%d+) (%-?%d+)([^\n]*)\n') end
end

local function names(indexes) return string.gmatch(indexes, '[^\t]+') end

local function lists(indexes, name) return string.find(indexes .. '\t', '\t' .. name .. '\t', 1, true) end

local function score_in(name, score) return string.sub(name, 1, 8) == 'waiting:' and score or '0' end

local function id_of(key) return string.match(key, '^%l+:(.*)') end

-- Lists an entity in the indexes that its value names, and in none of the others given. An empty value names none.
local function relist(prefix, key, value, others)
  local _, score, indexes = header(value)
  for name in names(others) do redis.call('ZREM', prefix .. 'index:' .. name, id_of(key)) end
  for name in names(indexes or '') do redis.call('ZADD', prefix .. 'index:' .. name, score_in(name, score), id_of(key)) end
end

