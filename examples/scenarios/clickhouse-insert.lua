-- Inserts into a ReplicatedMergeTree table, in the shape of a recording of a real cluster. An
-- insert takes a block number, and commits its part and a log entry in one multi. Each replica
-- follows the log by watch: it queues the new entries, and then registers each part as fetched.
local path = bench.param("path", "/table")
local replicas = bench.param("replicas", math.min(3, bench.workers // 2))
local keep = bench.param("keep", 100) -- log entries and parts that stay once all have them
local max_lag = bench.param("max_lag", 20) -- inserts wait for a replica that lags by more entries

local COLUMNS, CHECKSUMS, ENTRY = ("c"):rep(68), ("s"):rep(78), ("e"):rep(100)
local function replica_path(number) return path .. "/replicas/r" .. number end
local function entry_path(number) return ("%s/log/log-%010d"):format(path, number) end

function setup(zk)
  zk:create(path)
  for _, name in ipairs{"/columns", "/log", "/blocks", "/block_numbers", "/temp", "/replicas"} do
    zk:create(path .. name)
  end
  for number = 1, replicas do
    for _, name in ipairs{"", "/parts", "/queue", "/min_unprocessed_insert_time"} do
      zk:create(replica_path(number) .. name)
    end
    zk:create(replica_path(number) .. "/log_pointer", "0")
  end
end

local function register_part(replica, part)
  local node = replica .. "/parts/" .. part
  return {{"check", path .. "/columns"}, {"create", node}, {"create", node .. "/columns", COLUMNS},
          {"create", node .. "/checksums", CHECKSUMS}}
end

local last_entry, known_pointer = 0, 0

local function await_replica(zk, replica)
  while last_entry - known_pointer > max_lag and not bench.stopping() do
    known_pointer = tonumber((assert(zk:get(replica .. "/log_pointer"))))
    if last_entry - known_pointer > max_lag then bench.sleep(0.01) end
  end
end

-- The node under /blocks makes an insert that is tried again a duplicate, as in ClickHouse.
local function insert(zk, id)
  local replica = replica_path(1 + bench.worker % replicas)
  await_replica(zk, replica)
  local block, fleeting = path .. "/blocks/" .. id, {ephemeral = true, sequential = true}
  local taken = zk:multi{{"create", block}, {"remove", block},
                         {"create", path .. "/temp/lock-", ephemeral = true, sequential = true}}
  if not taken then return end
  local number = assert(zk:create(path .. "/block_numbers/block-", taken[3], fleeting))
  local part, began = number:sub(-10), bench.now()
  local commit = register_part(replica, part)
  table.insert(commit, {"create", block, part})
  table.insert(commit, {"create", path .. "/log/log-",
                        ("%s %s %s %s"):format(part, id, bench.stamp(), ENTRY), sequential = true})
  table.insert(commit, {"remove", number})
  table.insert(commit, {"remove", taken[3]})
  local made = zk:multi(commit)
  if made then
    last_entry = tonumber(made[6]:sub(-10))
    bench.record("commit", bench.now() - began)
    bench.count("committed")
  end
end

local own = replica_path(bench.worker)

local function fetch(zk, queued, entry)
  local part = entry:match("%S+")
  if not zk:exists(own .. "/parts/" .. part) then zk:multi(register_part(own, part)) end
  zk:remove(queued)
end

-- The oldest entry goes, with its block and its parts, once every replica is well past it.
local function clean_up(zk, names)
  local passed = math.huge
  for number = 1, replicas do
    passed = math.min(passed, tonumber((assert(zk:get(replica_path(number) .. "/log_pointer")))))
  end
  for index = 1, #names - keep do
    local number = tonumber(names[index]:sub(-10))
    if number + keep >= passed then return end
    local part, id = assert(zk:get(entry_path(number))):match("(%S+) (%S+)")
    local old = {{"remove", entry_path(number)}, {"remove", path .. "/blocks/" .. id}}
    for replica = 1, replicas do
      for _, name in ipairs{"/columns", "/checksums", ""} do
        table.insert(old, {"remove", replica_path(replica) .. "/parts/" .. part .. name})
      end
    end
    bench.count("cleanups sent")
    if not zk:multi(old) then return bench.count("cleanups refused") end
  end
end

-- The pointer's version keeps an entry from being queued twice.
local function follow(zk)
  for _, name in ipairs(assert(zk:list(own .. "/queue"))) do -- left by a broken connection
    local entry = zk:get(own .. "/queue/" .. name)
    if entry then fetch(zk, own .. "/queue/" .. name, entry) end
  end
  repeat
    repeat until not zk:wait(0)
    local pointer, stat = assert(zk:get(own .. "/log_pointer"))
    local names, pull, entries = assert(zk:list(path .. "/log", {watch = true})), {}, {}
    table.sort(names)
    for _, name in ipairs(names) do
      local number = tonumber(name:sub(-10))
      if number >= tonumber(pointer) and #entries < 100 then
        table.insert(entries, (assert(zk:get(entry_path(number)))))
        table.insert(pull, {"create", own .. "/queue/queue-", entries[#entries], sequential = true})
        pointer = number + 1
      end
    end
    table.insert(pull, {"set", own .. "/log_pointer", pointer, version = stat.version})
    table.insert(pull, {"set", own .. "/min_unprocessed_insert_time", "1767225600"})
    local queued = #entries > 0 and zk:multi(pull)
    for index = 1, queued and #entries or 0 do
      fetch(zk, queued[index], entries[index])
      local since = bench.since(entries[index])
      if since then bench.record("replica follows", since) end
    end
    if bench.worker == 1 and #names > 2 * keep then clean_up(zk, names) end
  until bench.stopping() or #entries == 0 and not zk:wait()
end

assert(replicas >= 1 and bench.workers >= replicas + bench.shards, "it needs more workers")
if bench.worker <= replicas then
  function background(zk) bench.retry(follow, zk) end
else
  function iteration(zk) bench.retry(insert, zk, bench.stamp() .. "-" .. bench.worker) end
end

-- Each insert has one block and one log entry, which come and go together.
function check(zk)
  local entries = assert(zk:exists(path .. "/log")).numChildren
  local blocks = assert(zk:exists(path .. "/blocks")).numChildren
  local most_removed = bench.total("cleanups sent") - bench.total("cleanups refused")
  if entries ~= blocks then
    bench.violation(("the log has %d entries for %d blocks"):format(entries, blocks))
  elseif entries + most_removed < bench.total("committed") then
    bench.violation("committed inserts are missing from the log")
  end
end
