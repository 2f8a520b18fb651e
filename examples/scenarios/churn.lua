-- Short-lived clients: each registers an ephemeral node, closes its session, and opens a new one.
local path = bench.param("path", "/clients")
local life = bench.param("life", 0) -- seconds between registering and closing
local patience = bench.param("patience", 60) -- seconds in which any session must have expired

function setup(zk)
  zk:create(path)
end

function iteration(zk)
  local node = ("%s/client-%d-%s"):format(path, bench.worker, bench.stamp())
  bench.count("registered")
  -- After a lost reply or session, the node may belong to a session that has yet to expire.
  local is_ours = bench.retry(zk.create, zk, node, "", {ephemeral = true})
  bench.sleep(life)
  local attempts = 0
  local _, seconds = bench.retry(function()
    attempts = attempts + 1
    return zk:reopen()
  end)
  bench.record("open", seconds)
  if is_ours and attempts == 1 then
    bench.count("closed")
  else
    bench.retry(zk.remove, zk, node)
  end
end

local function count_clients(zk)
  local count = 0
  for _, name in ipairs(assert(zk:list(path, {watch = true}))) do
    count = count + (name:find("^client%-") and 1 or 0)
  end
  return count
end

-- Keeper answers a Close by hanging up, so one that a crash has swallowed looks like a success. Its
-- session then has to expire.
function check(zk)
  local ends = bench.now() + patience
  while count_clients(zk) > bench.total("registered") - bench.total("closed") do
    if bench.stopping() then return print("stopped while sessions had yet to expire") end
    if bench.now() > ends then return bench.violation("nodes have outlived their sessions") end
    zk:wait(math.min(1, patience))
  end
end
