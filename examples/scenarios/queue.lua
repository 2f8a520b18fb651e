-- A queue: producers add sequential nodes, and the first consumer to remove one has taken it.
-- The producers' puts are the iterations. The other workers consume in the background.
local path = bench.param("path", "/queue")
local producers = bench.param("producers", math.max(1, bench.workers // 4))
local max_length = bench.param("max_length", 100) -- producers wait while it is this long
local size = bench.param("size", 100) -- bytes of an item, beside its stamp

local items = {} -- that this consumer knows of, the oldest last
local length_at_start

function setup(zk)
  zk:create(path)
  length_at_start = assert(zk:exists(path)).numChildren
end

local function put(zk)
  while assert(zk:exists(path)).numChildren >= max_length do
    if bench.stopping() then return end
    bench.sleep(0.005)
  end
  bench.count("puts sent")
  local data = bench.stamp() .. bench.random_string(size)
  assert(zk:create(path .. "/item-", data, {sequential = true}))
  bench.count("put")
end

local function take(zk)
  while #items == 0 do
    repeat until not zk:wait(0) -- the list tells more than old events do
    items = assert(zk:list(path, {watch = true}))
    table.sort(items, function(a, b) return a > b end)
    if #items == 0 and not zk:wait() then return end
  end
  local item = path .. "/" .. table.remove(items)
  local data = zk:get(item)
  if not data then return end
  bench.count("takes sent")
  if zk:remove(item) then
    bench.count("taken")
    local since = bench.since(data)
    if since then bench.record("put to take", since) end
  else
    bench.count("takes lost")
  end
end

assert(bench.workers > math.max(producers, bench.shards), "it needs more workers than producers")
if bench.worker <= math.max(producers, bench.shards) then
  function iteration(zk) bench.retry(put, zk) end
else
  function background(zk) bench.retry(take, zk) end
end

-- A request whose reply was lost may or may not have been applied.
function check(zk)
  local grown = assert(zk:exists(path)).numChildren - length_at_start
  if grown + bench.total("takes sent") - bench.total("takes lost") < bench.total("put") then
    bench.violation("items were put that are neither taken nor in the queue")
  elseif grown + bench.total("taken") > bench.total("puts sent") then
    bench.violation("an item was taken twice, or is still there after it was taken")
  end
end
