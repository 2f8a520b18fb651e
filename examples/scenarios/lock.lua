-- The standard lock: each contender adds an ephemeral sequential node, and watches the one before
-- it. The nodes are named as kazoo names them, so its Lock can contend on the same path.
local path = bench.param("path", "/lock")
local hold = bench.param("hold", 0) -- seconds for which the lock is held

local prefix = bench.stamp() .. "-" .. bench.worker .. "__lock__"
local process = prefix:sub(1, 8) -- the same for all workers here
local version_at_start

function setup(zk)
  zk:create(path)
  version_at_start = assert(zk:exists(path)).version
end

-- Also returns the version of the lock's own node, which each holder raises. A create whose reply
-- was lost may have left another node of ours, which would block everyone.
local function find_predecessor(zk, own)
  local names, stat = assert(zk:list(path))
  local place, found, found_place = own:sub(-10), nil, ""
  for _, name in ipairs(names) do
    local its_place = name:sub(-10)
    if its_place < place then
      if name:sub(1, -11) == prefix then
        zk:remove(path .. "/" .. name)
      elseif its_place > found_place then
        found, found_place = name, its_place
      end
    end
  end
  return found and path .. "/" .. found, stat.version
end

-- The end of an overloaded step of a rate search cuts contenders off, and their nodes stay.
local function is_abandoned(node, stamp)
  return not bench.since(stamp) and node:sub(#path + 2, #path + 1 + #process) == process
end

local function acquire(zk)
  local fleeting = {ephemeral = true, sequential = true}
  local own = assert(zk:create(path .. "/" .. prefix, bench.stamp(), fleeting))
  local awaited
  while true do
    local predecessor, version = find_predecessor(zk, own)
    if not predecessor then return own, version, awaited end
    awaited = predecessor
    local stamp = zk:get(predecessor, {watch = true})
    if stamp and is_abandoned(predecessor, stamp) then zk:remove(predecessor) end
    if stamp then zk:wait(5) end
  end
end

function iteration(zk)
  local began = bench.now()
  local own, version, awaited = bench.retry(acquire, zk)
  bench.record("wait", bench.now() - began)
  local stamp, releaser = bench.shared("release"):match("(%S+) (.*)")
  local since = awaited and releaser == awaited and bench.since(stamp)
  if since then bench.record("hand-over", since) end

  bench.sleep(hold)

  bench.share("release", bench.stamp() .. " " .. own)
  local release = {{"remove", own}, {"set", path, own, version = version}}
  local released, code = bench.retry(zk.multi, zk, release)
  if released then
    bench.count("released")
  elseif code == "ZBADVERSION" then
    bench.violation("another worker held the lock at the same time as " .. own)
    bench.retry(zk.remove, zk, own)
  else -- an earlier attempt got through, or the session has ended
    bench.count("released in doubt")
  end
end

function check(zk)
  local raised = assert(zk:exists(path)).version - version_at_start
  if raised < bench.total("released") then
    bench.violation(("%d holders left their mark, of %d"):format(raised, bench.total("released")))
  end
end
