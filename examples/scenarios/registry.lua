-- A service registry: instances register an ephemeral node, live for a while, and leave. Each life
-- is an iteration. All other workers are watchers, which follow the registry in the background.
local path = bench.param("path", "/registry")
local instances = bench.param("instances", math.max(1, math.min(4, bench.workers // 4)))
local life = bench.param("life", 0.2) -- seconds, on average
local watch = bench.param("watch", "list") -- "list" again on each event, or a "persistent" watch
assert(watch == "list" or watch == "persistent", "the parameter 'watch' is list or persistent")

function setup(zk)
  zk:create(path)
end

local function live(zk)
  local node = ("%s/instance-%d-%s"):format(path, bench.worker, bench.stamp())
  bench.count("came")
  bench.retry(zk.create, zk, node, "", {ephemeral = true})
  if not bench.stopping() then bench.sleep(2 * life * math.random()) end
  if bench.retry(zk.remove, zk, node) then bench.count("left") end
end

local function note_arrival(name)
  local since = bench.since(name)
  if since then bench.record("watcher knows", since) end
end

local known, known_version

local function list_again(zk)
  local names, stat = assert(zk:list(path, {watch = true}))
  local current = {}
  for _, name in ipairs(names) do
    current[name] = true
    if known and not known[name] then note_arrival(name) end
  end
  if known and stat.cversion < known_version then
    bench.violation("a watcher saw the registry go back to an earlier state")
  end
  known, known_version = current, stat.cversion
end

local function subscribe(zk)
  if watch == "list" then return list_again(zk) end
  assert(zk:add_watch(path, {recursive = true}))
end

local is_subscribed = false

local function follow(zk)
  if not is_subscribed then subscribe(zk) end
  is_subscribed = false -- until it is clear that the session has lasted
  local event = zk:wait()
  if event and watch == "list" then
    list_again(zk)
  elseif event and event.type == "created" then
    note_arrival(event.path)
  end
  is_subscribed = true
end

if bench.worker <= math.max(instances, bench.shards) then
  iteration = live
else
  function start(zk)
    bench.retry(subscribe, zk)
    is_subscribed = true
  end
  function background(zk) bench.retry(follow, zk) end
end

function check(zk)
  local count = 0
  for _, name in ipairs(assert(zk:list(path))) do
    count = count + (name:find("^instance%-") and 1 or 0)
  end
  if count > bench.total("came") - bench.total("left") then
    bench.violation(count .. " instances are still registered, although they have left")
  end
end
