"""zetcd and RaftKeeper, by doubles that have the quirks seen on real ones."""

import pytest

from harness import CHECKOUT
from keeper_double import KeeperDouble, Op, RaftKeeperDouble, ZetcdDouble
from log_files import multi, row, write_log
from small_load import ROOT, workload

ITEM = {"path": f"{ROOT}/item"}
MIXED = {"get": ITEM, "set": {**ITEM, "data": "x"}, "multi": {"get": ITEM, "list": {"path": ROOT}}}
QUICK = {"sessions": 2, "connection_timeout_ms": 500}  # the wait for a silent `srvr`
SERVERS = {
    "zetcd": ZetcdDouble,
    "raftkeeper": RaftKeeperDouble,
    "raftkeeper-as-zookeeper": lambda: RaftKeeperDouble(mode="zookeeper"),
    "old-keeper": lambda: KeeperDouble(features=None),
    "keeper": KeeperDouble,
}


def with_children(count):
    config = workload(MIXED, QUICK)
    config["setup"]["node"]["node_2"] = {"repeat": count, "name": {"random_string": {"size": 9}}}
    return config


@pytest.mark.parametrize("limit, count", [(16, 600), (0, 20)])
def test_setup_and_clean_up_find_the_size_of_multi_that_zetcd_takes(bench, limit, count):
    with ZetcdDouble(max_multi_entries=limit) as zetcd:
        result = bench.measure(zetcd, with_children(count), "-i", 50)
    assert (result.json["ops"], result.json["errors"], zetcd.violations) == (50, 0, [])
    assert result.json["endpoints"][0]["server_kind"] == "ZooKeeper-compatible"
    assert sum(path.startswith(f"{ROOT}/") for path in zetcd.acls) == count + 1
    assert not zetcd.paths() and 1 <= zetcd.dropped_multis <= 6
    assert "has no MultiRead" in result.stderr


def test_a_server_that_hangs_up_on_every_create_fails_the_setup(bench):
    with ZetcdDouble(max_multi_entries=0) as zetcd:
        zetcd.inject("hang_up", opcode=Op.CREATE, path=f"{ROOT}/")
        result = bench.run(with_children(20), "-i", 1, "-h", zetcd.host).expect(1)
    assert f"cannot create {ROOT}/item" in result.stderr and not zetcd.paths()


def test_a_lost_session_is_replaced_although_sync_is_refused(bench):
    config = workload(connections={**QUICK, "sessions": 1}, continue_on_error=True, concurrency=1)
    with ZetcdDouble() as zetcd:
        zetcd.inject("hang_up", opcode=Op.SET, path=f"{ROOT}/item", after=3, times=1)
        document = bench.measure(zetcd, config, "-i", 100).json
    assert (document["ops"], document["errors"], zetcd.paths()) == (99, 1, [])


def test_a_sync_that_the_workload_asks_for_keeps_its_error(bench):
    with ZetcdDouble() as zetcd:
        result = bench.run(workload({"sync": {"path": "/"}}, QUICK), "-i", 5, "-h", zetcd.host)
    assert "ZNONODE" in result.expect(1).json["failure"]


def test_shards_synchronize_on_zetcd(bench):
    config = bench.write("c.yaml", workload(MIXED, QUICK))
    with ZetcdDouble() as zetcd:
        shards = [bench.start(config, "-i", 20, "--shard", f"{index}/2", "-h", zetcd.host)
                  for index in range(2)]
        assert [shard.finish().expect(0).json["ops"] for shard in shards] == [10, 10]
    assert (zetcd.paths(), zetcd.violations) == ([], [])


def test_polling_stops_where_no_word_was_ever_answered(bench):
    with ZetcdDouble() as zetcd:
        result = bench.measure(zetcd, workload(None, QUICK, rate=20), "-t", 3)
    assert zetcd.words["mntr"] <= 2
    assert result.stderr.count("answers no four-letter word") == 1


@pytest.mark.parametrize("mode", ["clickhouse", "zookeeper"])
def test_raftkeeper_is_named_and_its_drifting_zxids_cost_no_syncs(bench, mode):
    syncs = []
    for drift in 0, 1000:
        with RaftKeeperDouble(mode=mode, members=3) as raft:
            raft.members[1].raised_after += [0] * drift
            result = bench.run(workload(MIXED), "-i", 50, "-h", *raft.hosts).expect(0)
        assert (result.json["errors"], raft.violations, raft.paths()) == (0, [], [])
        syncs.append(raft.opcodes[Op.SYNC])
    assert f"{raft.host}: RaftKeeper v2.3.0-double;" in result.stderr
    assert syncs[0] == syncs[1] <= 4 * 6  # a few for each session


@pytest.mark.parametrize("name", SERVERS)
def test_a_replay_asks_only_for_opcodes_and_nodes_that_the_server_has(bench, name):
    own_nodes = ["/keeper", "/keeper/feature_flags", "/keeper/api_version", "/keeper/config",
                 "/zookeeper", "/zookeeper/config", "/zookeeper/quota"]
    rows = [
        row("Create2", "/r"),
        *(row("Get", path, error=error) for error in ("ZOK", "ZNONODE") for path in own_nodes),
        multi(row("Create2", "/r/a"), row("CheckNotExists", "/r/b")),
        multi(row("Get", "/r/a"), row("Exists", "/r"), row("FilteredList", "/r")),
        row("Check", "/r/a"),
        row("RemoveRecursive", "/r"),
    ]
    log = write_log(bench.folder / "log.tsv", rows)
    with SERVERS[name]() as server:
        result = bench.measure(server, {"connections": QUICK}, "--input-request-log", log)
    replay = result.json["replay"]
    assert (replay["mismatch_examples"], replay["checked"]) == ([], len(rows))
    assert (result.json["errors"], server.violations, server.paths()) == (0, [], [])


@pytest.mark.parametrize("name", ["zetcd", "raftkeeper"])
def test_the_example_log_replays_faithfully(bench, name):
    with SERVERS[name]() as server:
        document = bench.measure(server, {"connections": QUICK},
                                 "--input-request-log", CHECKOUT / "examples/requests.tsv").json
    assert document["replay"]["checked"] > 0 == document["replay"]["unexpected"]
    assert (document["errors"], server.violations, server.paths()) == (0, [], [])
