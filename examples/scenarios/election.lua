-- Leader election: candidates queue up as ephemeral sequential nodes, and the first one leads.
-- A leader announces itself in the election's own node, serves its term, and goes.
local path = bench.param("path", "/election")
local term = bench.param("term", 0.05) -- seconds
local close = bench.param("close", 0.5) -- the share of leaders that close their session

local prefix = bench.stamp() .. "-" .. bench.worker .. "-"
local version_at_start

function setup(zk)
  zk:create(path)
  version_at_start = assert(zk:exists(path)).version
end

-- Also returns the version of the election's node. A create whose reply was lost may have left
-- another node of ours, which would lead for ever.
local function find_predecessor(zk, own)
  local names, stat = assert(zk:list(path))
  local found
  for _, name in ipairs(names) do
    local is_earlier = name:sub(-10) < own:sub(-10)
    if is_earlier and name:sub(1, -11) == prefix then
      zk:remove(path .. "/" .. name)
    elseif is_earlier and (not found or name:sub(-10) > found:sub(-10)) then
      found = name
    end
  end
  return found and path .. "/" .. found, stat.version
end

local function become_leader(zk)
  local own = assert(zk:create(path .. "/" .. prefix, "", {ephemeral = true, sequential = true}))
  local predecessor, version = find_predecessor(zk, own)
  local awaited
  while predecessor do
    awaited = predecessor
    if zk:get(predecessor, {watch = true}) then zk:wait(5) end
    predecessor, version = find_predecessor(zk, own)
  end
  local stamp, last_leader = bench.shared("departure"):match("(%S+) (.*)")
  local since = awaited and last_leader == awaited and bench.since(stamp)
  if since then bench.record("without a leader", since) end

  local ok, code = zk:multi{{"check", own}, {"set", path, own, version = version}}
  if ok then
    bench.count("terms")
  elseif code == "ZBADVERSION" then
    bench.violation("another leader announced itself while " .. own .. " was leading")
  end
  return own
end

function iteration(zk)
  local own = bench.retry(become_leader, zk)
  if not bench.stopping() then bench.sleep(term) end
  bench.share("departure", bench.stamp() .. " " .. own)
  local closes = math.random() < close
  bench.count(closes and "closed" or "resigned")
  bench.retry(function()
    if not closes then return zk:remove(own) end
    closes = false -- if the connection breaks, the node may stay, and is then removed
    zk:reopen()
  end)
end

function check(zk)
  local announced = assert(zk:exists(path)).version - version_at_start
  if announced < bench.total("terms") then
    bench.violation(("%d leaders are on record, of %d"):format(announced, bench.total("terms")))
  end
end
