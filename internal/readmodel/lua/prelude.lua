-- Shared by every script. KEYS[1] is a watermark; layout.go describes the formats.

local root = '{allot}:'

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

-- Calls a command on a long list in parts, as unpack takes only so many.
local function bulk(command, key, list)
  local replies = {}
  for first = 1, #list, 1000 do
    local last = math.min(first + 999, #list)
    local reply = key and redis.call(command, key, unpack(list, first, last)) or redis.call(command, unpack(list, first, last))
    if command == 'MGET' then
      for i = 1, #reply do replies[first + i - 1] = reply[i] end
    end
  end
  return replies
end

-- Collects changes to entities and their indexes, to write each index once.
local function writer(prefix)
  local values, added, removed = {}, {}, {}
  local function push(groups, name, value)
    local group = groups[name]
    if group then group[#group + 1] = value else groups[name] = { value } end
  end
  local self = {}
  -- Of the indexes in `old`, the entity is known to be in those in `sure`. An empty value only unlists it.
  function self.put(key, value, old, sure)
    local _, score, new = header(value)
    if new then
      values[#values + 1] = prefix .. key
      values[#values + 1] = value
    end
    new = new or ''
    if new == old and new == sure then return end
    local id = id_of(key)
    for name in names(old) do
      if not lists(new, name) then push(removed, name, id) end
    end
    for name in names(new) do
      if not lists(sure, name) then
        push(added, name, score_in(name, score))
        push(added, name, id)
      end
    end
  end
  function self.flush()
    bulk('MSET', nil, values)
    for name, ids in pairs(removed) do bulk('ZREM', prefix .. 'index:' .. name, ids) end
    for name, ids in pairs(added) do bulk('ZADD', prefix .. 'index:' .. name, ids) end
  end
  return self
end

