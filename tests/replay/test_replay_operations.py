"""Each operation, succeeding and failing by design, on ZooKeeper and in Keeper's dialect."""

import pytest
from keeper_double import KeeperDouble, Op
from log_files import multi, row
from replaying import assert_faithful, close, subtree, top_level
from servers import ZooKeeper

LISTS = ("List", "SimpleList", "FilteredList", "FilteredListWithStatsAndData", "ListRecursive")
TREE = ["/r", "/r/leaf", "/r/dir", "/r/dir/child"]
PLANT = [row("Create", path, data="old") for path in TREE]
PLANTED = dict.fromkeys(TREE, b"old")
NOT_REACHED = "ZRUNTIMEINCONSISTENCY"

# A request, and the values that it leaves; None is a removed node.
WRITES = [
    (row("Create", "/r/new", data="v"), {"/r/new": b"v"}),
    (row("Create2", "/r/new", data="v"), {"/r/new": b"v"}),
    (row("CreateContainer", "/r/new", data="v"), {"/r/new": b"v"}),
    (row("CreateTTL", "/r/new", data="v"), {"/r/new": b"v"}),
    (row("CreateIfNotExists", "/r/new", data="v"), {"/r/new": b"v"}),
    (row("CreateIfNotExists", "/r/leaf", data="v"), {}),
    (row("Set", "/r/leaf", data=b"\0\xff", version=41), {"/r/leaf": b"\0\xff"}),
    (row("Remove", "/r/leaf", version=41), {"/r/leaf": None}),
    (row("TryRemove", "/r/leaf"), {"/r/leaf": None}),
    (row("TryRemove", "/r/none"), {}),
    (row("RemoveRecursive", "/r/dir"), {"/r/dir": None, "/r/dir/child": None}),
    (row("RemoveRecursive", "/r/none"), {}),
    (row("Check", "/r/leaf", version=41), {}),
    (row("CheckStat", "/r/leaf"), {}),
    (row("CheckNotExists", "/r/none"), {}),
    (row("CheckNotExists", "/r/none/deeper"), {}),
]
FAILING_WRITES = [
    row("Create", "/r/leaf", error="ZNODEEXISTS"),
    row("Create", "/r/none/new", error="ZNONODE"),
    row("CreateContainer", "/r/leaf", error="ZNODEEXISTS"),
    row("CreateTTL", "/r/none/new", error="ZNONODE"),
    row("CreateIfNotExists", "/r/none/new", error="ZNONODE"),
    row("Set", "/r/none", error="ZNONODE"),
    row("Set", "/r/leaf", error="ZBADVERSION", version=0),
    row("Remove", "/r/none", error="ZNONODE"),
    row("Remove", "/r/dir", error="ZNOTEMPTY"),
    row("Remove", "/r/leaf", error="ZBADVERSION", version=0),
    row("RemoveRecursive", "/r/dir", error="ZNOTEMPTY"),
    row("Check", "/r/none", error="ZNONODE"),
    row("Check", "/r/leaf", error="ZBADVERSION", version=0),
    row("CheckStat", "/r/none", error="ZNONODE"),
    row("CheckStat", "/r/leaf", error="ZBADVERSION", version=0),
    row("CheckNotExists", "/r/leaf", error="ZNODEEXISTS"),
]


def label(request):
    return f"{request['op_num']}-{request['path']}-{request['error']}"


def planted_with(changes):
    return {path: value for path, value in {**PLANTED, **changes}.items() if value is not None}


@pytest.fixture
def play(replay, server, kazoo):
    """Replays requests on TREE, expects every result to match, and gives the tree they leave."""

    def run(*requests):
        assert_faithful(replay(server, [PLANT, *requests], "--no-cleanup"),
                        len(PLANT) + len(requests))
        return subtree(kazoo, "/r")

    return run


each_write = pytest.mark.parametrize("write, changes", WRITES,
                                     ids=[label(write) for write, _ in WRITES])


@each_write
def test_a_write_alone(play, write, changes):
    assert play(write) == planted_with(changes)


@each_write
def test_a_write_in_a_multi(play, write, changes):
    tree = play(multi(row("Set", "/r", data="first"), write, row("Create", "/r/last")))
    assert tree == planted_with({**changes, "/r": b"first", "/r/last": b""})


@pytest.mark.parametrize("write", FAILING_WRITES, ids=label)
def test_a_failing_write_changes_nothing_alone_or_in_a_multi(play, write):
    assert play(write, multi(row("Set", "/r", data="first"), write,
                             row("Create", "/r/last", error=NOT_REACHED))) == PLANTED


@pytest.mark.parametrize("op", ["Get", "Exists", "GetACL", *LISTS])
def test_a_read_alone(play, op):
    assert play(row(op, "/r/dir"), row(op, "/r/none", error="ZNONODE")) == PLANTED


@pytest.mark.parametrize("op", ["Get", "Exists", *LISTS])
def test_a_read_in_a_multi_read(play, op):
    first = row("Get", "/r/leaf")
    assert play(multi(first, row(op, "/r/dir")),
                multi(first, row(op, "/r/dir", has_watch=1)),
                multi(first, row(op, "/r/none", error="ZNONODE"))) == PLANTED


def test_sync(play):
    assert play(row("Sync", "/r")) == PLANTED


def test_keeper_gets_its_own_opcodes(replay, double):
    alone = [row("CheckNotExists", "/r/none"), row("CreateIfNotExists", "/r/leaf"),
             row("CheckStat", "/r/leaf"), row("TryRemove", "/r/none"),
             row("RemoveRecursive", "/r/none")]
    result = replay(double, [PLANT, alone, multi(*alone)], "--no-cleanup")
    assert_faithful(result, len(PLANT) + len(alone) + 1)
    for opcode in (Op.CHECK_NOT_EXISTS, Op.CREATE_IF_NOT_EXISTS, Op.TRY_REMOVE,
                   Op.REMOVE_RECURSIVE):
        assert (double.opcodes[opcode], double.sub_opcodes[opcode]) == (1, 1), opcode


def test_list_recursive_goes_whole_to_a_keeper_that_has_it(replay):
    listing = row("ListRecursive", "/r")
    log = [PLANT, listing, multi(row("Get", "/r"), listing),
           row("ListRecursive", "/r/none", error="ZNONODE")]
    with KeeperDouble(features=b"\xff\x70") as recent:
        result = replay(recent, log, "--no-cleanup")
    assert recent.violations == []
    assert_faithful(result, len(PLANT) + 3)
    assert (recent.opcodes[Op.LIST_RECURSIVE], recent.sub_opcodes[Op.LIST_RECURSIVE]) == (2, 1)
    assert recent.bytes_out[Op.LIST_RECURSIVE] > sum(len(path) + 4 for path in TREE[1:]) + 2 * 20
    assert result.json["replay"]["substituted"] == 0


def test_a_ttl_without_its_time_and_what_the_server_lacks_count_as_substituted(replay, server):
    result = replay(server, [row("CreateContainer", "/r"), row("CreateTTL", "/r/a"),
                             row("ListRecursive", "/r")])
    assert_faithful(result, 3)
    assert result.json["replay"]["substituted"] == (3 if isinstance(server, KeeperDouble) else 2)
    counts = {name: op["total_requests"] for name, op in result.json["per_op_results"].items()}
    assert counts == {"Create": 2, "List": 1}


def test_a_keeper_without_features_gets_substitutes(replay):
    log = [PLANT, row("FilteredList", "/r"), row("CreateIfNotExists", "/r/leaf"),
           multi(row("Get", "/r"), row("Exists", "/r/leaf")), row("RemoveRecursive", "/r/dir")]
    with KeeperDouble(features=None, api_version=0) as old:
        result = replay(old, log)
    assert old.violations == []
    assert_faithful(result, len(PLANT) + 4)
    assert result.json["replay"]["substituted"] == 4


def test_an_operation_without_a_substitute_is_counted(replay, server):
    result = replay(server, [row("Get", "/r"), row("Reconfig")])
    assert_faithful(result, 1)
    assert result.json["replay"]["skipped"] == 1


def test_close_takes_the_ephemeral_nodes_and_is_an_unchecked_write(replay, server):
    result = replay(server, [
        row("Create", "/r/lock", is_ephemeral=1),
        row("Create", "/r/lock/child", error="ZNOCHILDRENFOREPHEMERALS"),
        row("Create", "/r/lock", session=2, error="ZNODEEXISTS"),
        close(),
        row("Create", "/r/lock", session=2),
    ])
    assert_faithful(result, 4)
    assert result.json["write_results"]["total_requests"] == 5
    assert result.json["per_op_results"]["Close"]["total_requests"] == 1


def test_watches_fire(replay, server):
    result = replay(server, [
        row("Get", "/r/a", has_watch=1), row("List", "/r", has_watch=1),
        row("Exists", "/r/b", has_watch=1, error="ZNONODE"), row("Get", "/r/unwatched"),
        row("Set", "/r/a"), row("Set", "/r/unwatched"), row("Create", "/r/b", session=2),
        row("Get", "/r/b"),
    ])
    assert_faithful(result, 8)
    assert result.json["watches_fired"] == 3


def test_sequential_names_are_recovered(replay, server, kazoo):
    assert_faithful(replay(server, [
        row("Get", "/r/item-0000000040"),
        row("Create", "/r/item-", is_sequential=1, data="first"),
        multi(row("Create", "/r/item-", is_sequential=1, data="second")),
        row("Get", "/r/item-0000000042", session=2),
        row("Remove", "/r/item-0000000041", session=2),
        row("Remove", "/r/item-0000000040", session=2),
    ], "--no-cleanup"), 6)
    assert [kazoo.get(f"/r/{name}")[0] for name in kazoo.get_children("/r")] == [b"second"]


def test_reads_of_keepers_own_nodes_create_nothing(replay, server, kazoo):
    before = kazoo.get_children("/")
    result = replay(server, [row("Get", "/keeper/api_version"),
                             row("Get", "/keeper/feature_flags")], "--no-cleanup")
    assert_faithful(result, 2)
    assert result.json["replay"]["prepared_nodes"] == 0
    assert kazoo.get_children("/") == before and top_level(kazoo) == set()


def test_zookeeper_restarts_after_a_lone_check(replay, tmp_path):
    log = [row("Create", "/r"), row("Check", "/r"), row("Set", "/r")]
    with ZooKeeper(tmp_path / "zookeeper") as own:
        result = replay(own, log, "--no-cleanup")
        assert_faithful(result, 3)
        assert result.json["replay"]["substituted"] == 1
        own.kill()
        own.start()
        assert_faithful(replay(own, [row("Get", "/r")], "--no-prepare"), 1)


def test_many_short_sessions_fit_the_default_connection_limit(replay, tmp_path):
    log = [[row("Create", "/r/lock", session=session, is_ephemeral=1), close(session)]
           for session in range(1, 201)]
    log += [row("Get", "/r", session=session) for session in range(201, 401)]  # never closed
    with ZooKeeper(tmp_path / "zookeeper", {"maxClientCnxns": 60, "forceSync": "no"}) as own:
        result = replay(own, log, connections={"connection_timeout_ms": 30000})  # a cold JVM
    assert_faithful(result, 400)
    assert (result.json["replay"]["log_sessions"], result.json["outages"]) == (400, [])
