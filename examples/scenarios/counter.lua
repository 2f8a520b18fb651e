-- A shared counter: read it, and write it back with the version that was read, until that wins.
local path = bench.param("path", "/counter")
local pause = bench.param("pause", 0) -- the longest wait before another attempt, in seconds

local value_at_start

function setup(zk)
  zk:create(path, "0")
  value_at_start = tonumber((assert(zk:get(path))))
end

local function increment(zk)
  local value, stat = assert(zk:get(path))
  bench.count("attempts")
  return zk:set(path, value + 1, {version = stat.version})
end

function iteration(zk)
  local began = bench.now()
  while not bench.retry(increment, zk) do
    bench.count("retries")
    bench.sleep(pause * math.random())
  end
  bench.count("won")
  bench.record("increment", bench.now() - began)
end

-- An attempt whose reply was lost may or may not have been applied.
function check(zk)
  local added = assert(zk:get(path)) - value_at_start
  local least, most = bench.total("won"), bench.total("attempts") - bench.total("retries")
  if added < least or added > most then
    bench.violation(("the counter rose by %d, and not by %d to %d"):format(added, least, most))
  end
end
