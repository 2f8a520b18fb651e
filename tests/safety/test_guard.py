"""A run says what it would remove or overwrite, and stops if that looks live."""

import random
import signal

import pytest
from harness import connect, wait_until
from kazoo.security import make_digest_acl
from log_files import multi, row
from other_data import PATIENT, OtherData, config, log_words, overwriting, top_level, tree_of
from servers import ZooKeeper

RANDOM_CHILDREN = {"repeat": 20, "name": {"random_string": {"size": 8}}}


def run(bench, server, settings, *words):
    return bench.run(settings, *words, "-h", server.host)


# ---- The setup ----

@pytest.mark.parametrize("root", ["clickhouse", "hbase", "kafka", "brokers", "solr"])
def test_the_root_of_a_well_known_system_needs_force_even_if_it_is_stopped(
        bench, server, kazoo, root):
    stopped = OtherData(kazoo, f"/{root}", is_stopped=True)
    settings = config(setup={"name": root, "node": {"name": "bench"}}, iterations=1)
    result = run(bench, server, settings).expect(1)
    assert f"'{root}/bench'" in result.stderr and "--force" in result.stderr
    stopped.assert_unharmed()
    assert "wipes 7 existing nodes" in run(bench, server, settings, "--force").expect(0).stderr
    assert top_level(kazoo) == set()
    run(bench, server, settings).expect(0)  # absent, it is a name like any other


@pytest.mark.parametrize("root", ["app", "app/tables", "app/tables/t/metadata", "app/tables/u"])
def test_a_setup_wipes_nothing_in_a_live_subtree(bench, server, kazoo, root):
    live = OtherData(kazoo, "/app")
    kazoo.create("/app/tables/u/theirs", makepath=True)
    live.before = tree_of(kazoo, "/app")
    live.assert_refused(run(bench, server, config(setup={"name": root}, iterations=1)))


def test_a_new_root_and_its_left_overs_may_lie_in_a_live_subtree(bench, server, live):
    settings = config({"create": {"path": "/clickhouse/bench"}, "set": {
        "path": {"children_of": "/clickhouse/bench"}, "data": "x", "weight": 3}}, iterations=40,
                      setup={"name": "clickhouse/bench", "node": RANDOM_CHILDREN})
    assert "existing" not in run(bench, server, settings, "--no-cleanup").expect(0).stderr
    left_over = tree_of(live.client, "/clickhouse/bench")
    assert f"wipes {len(left_over)} existing nodes" in run(bench, server, settings).expect(0).stderr
    live.assert_unharmed()


@pytest.mark.parametrize("children", [[], [{"name": "bench"}], [RANDOM_CHILDREN]])
def test_an_empty_node_of_a_live_system_is_no_left_over(bench, server, kazoo, live, children):
    kazoo.create("/clickhouse/task_queue/ddl", makepath=True)
    live.before = tree_of(kazoo, live.root)
    setup = {"name": "clickhouse/task_queue/ddl", **({"node": children} if children else {})}
    live.assert_refused(run(bench, server, config(setup=setup, iterations=1)))


def test_a_kept_tree_in_a_live_subtree_is_used_again_unasked(bench, server, kazoo, live):
    settings = config({"set": {"path": {"tagged": "t"}, "data": "x"}}, iterations=30, setup={
        "name": "clickhouse/bench", "node": {**RANDOM_CHILDREN, "tag": "t"}})
    run(bench, server, settings, "--seed", 1, "--no-cleanup").expect(0)
    assert "20 existing" in run(bench, server, settings, "--seed", 1, "--no-setup").expect(0).stderr


def test_only_nodes_that_are_there_are_counted(bench, server, kazoo):
    settings = config({"create": {"path": "/r", "tag": "t", "remove_factor": 0.5}}, iterations=1,
                      setup={"name": "r", "node": {**RANDOM_CHILDREN, "tag": "t"}})
    run(bench, server, {**settings, "generator": config()["generator"]}, "--seed", 1,
        "--no-cleanup").expect(0)
    for name in kazoo.get_children("/r")[:15]:
        kazoo.delete(f"/r/{name}")
    assert "remove 5 existing" in run(bench, server, settings, "--seed", 1, "--no-setup").stderr


def test_the_left_overs_of_a_replay_may_lie_in_a_live_subtree(bench, server, live):
    words = *log_words(bench, overwriting("/r/a")), "--prefix", "/clickhouse/bench"
    settings = {"setup": {"node": {"name": "clickhouse/bench"}}}
    run(bench, server, settings, *words, "--no-cleanup").expect(0)
    assert "wipes 3 existing nodes" in run(bench, server, settings, *words).expect(0).stderr
    live.assert_unharmed()


def test_a_subtree_that_the_search_may_not_enter_is_warned_of(bench, server, kazoo):
    kazoo.create("/app/open", makepath=True)
    kazoo.create("/app/closed", acl=[make_digest_acl("user", "secret", all=True)])
    result = run(bench, server, config({"set": {"path": "/app/open", "data": "x"}}), "-i", 1)
    kazoo.delete("/app/closed")
    assert "out of 1 subtree" in result.expect(0).stderr


def test_the_ephemeral_nodes_of_a_killed_run_are_waited_out(bench, zookeeper):
    settings = config({"create": {"path": "/killed", "ephemeral": True}}, {"name": "killed"},
                      {"session_timeout_ms": 3000}, rate=100)
    killed = bench.start(settings, "-t", 30, "-h", zookeeper.host)
    client = connect(zookeeper)
    wait_until(lambda: client.exists("/killed") and client.get_children("/killed"), "a create")
    killed.send_signal(signal.SIGKILL)
    result = run(bench, zookeeper, settings, "-i", 1).expect(0)
    assert "to expire" in result.stderr and not client.exists("/killed")
    client.stop()


def test_the_ephemeral_nodes_of_a_run_that_goes_on_protect_it(bench, zookeeper):
    settings = config({"create": {"path": "/busy", "ephemeral": True}}, {"name": "busy"}, rate=20)
    first = bench.start(settings, "-t", 50, "--output", "-", "-h", zookeeper.host)
    client = connect(zookeeper)
    wait_until(lambda: client.exists("/busy") and client.get_children("/busy"), "a create")
    client.stop()
    settings["connections"]["session_timeout_ms"] = 2000
    assert "looks live" in run(bench, zookeeper, settings, "-i", 1).expect(1).stderr
    first.send_signal(signal.SIGINT)
    assert first.finish().expect(0).json["errors"] == 0


@pytest.mark.parametrize("seed", range(3))
def test_an_ephemeral_node_is_found_wherever_it_lies(bench, server, kazoo, seed):
    rng = random.Random(seed)
    paths = ["/app"]
    for index in range(400):
        paths.append(f"{rng.choice(paths[:rng.choice([2, len(paths)])])}/n{index}")
    transaction = kazoo.transaction()
    for path in paths:
        transaction.create(path)
    transaction.commit()
    ephemeral = kazoo.create(f"{rng.choice(paths)}/e", ephemeral=True)
    message = run(bench, server, config(setup={"name": "app"}, iterations=1)).expect(1).stderr
    assert f"{ephemeral} is an ephemeral" in message and "wipes 402 existing nodes" in message


# ---- Generated load ----

@pytest.mark.parametrize("requests, count", [
    ({"set": {"path": {"children_of": "/clickhouse/tables/t"}, "data": "x"}}, "2 existing nodes"),
    ({"set": {"path": "/clickhouse/tables/t/metadata", "data": "x"}}, "1 existing node"),
    ({"multi": {"set": {"path": {"children_of": "/"}, "data": "x"}}}, "2 existing nodes"),
], ids=["children", "path", "multi"])
def test_a_set_overwrites_nothing_in_a_live_subtree(bench, server, live, requests, count):
    result = run(bench, server, config(requests, iterations=20))
    assert f"may overwrite or remove {count}" in result.stderr
    live.assert_refused(result)


def test_force_overwrites_and_still_counts(bench, server, kazoo, live):
    settings = config({"set": {"path": live.metadata, "data": "x"}}, iterations=1)
    assert "1 existing node" in run(bench, server, settings, "--force").expect(0).stderr
    assert kazoo.get(live.metadata)[0] == b"x"


def test_reading_a_live_subtree_needs_nothing(bench, server, live):
    settings = config({"get": {"path": {"children_of": "/clickhouse/tables/t"}},
                       "set": {"path": "/own", "data": "x"}}, {"name": "own"}, iterations=50)
    assert "existing" not in run(bench, server, settings).expect(0).stderr
    live.assert_unharmed()


def test_several_processes_work_on_one_tree_unasked(bench, server, kazoo, live):
    children = {"children_of": "/tree/items"}
    requests = {"set": {"path": children, "data": "x"},
                "create": {"path": "/tree/locks", "ephemeral": True, "remove_factor": 0.4}}
    setup = {"name": "tree",
             "node": [{"name": "items", "node": RANDOM_CHILDREN}, {"name": "locks"}]}
    first = bench.start(config(requests, setup, rate=200), "-t", 50, "-h", server.host)
    first.wait_for("Prepared")
    wait_until(lambda: kazoo.get_children("/tree/locks"), "an ephemeral node")
    second = run(bench, server, config(requests), "-i", 100).expect(0)
    assert "20 existing nodes" in second.stderr
    first.send_signal(signal.SIGINT)
    first.finish().expect(0)
    assert top_level(kazoo) == {"clickhouse"}


# ---- Replays ----

@pytest.mark.parametrize("rows, words", [
    (overwriting("/clickhouse/tables/t/metadata"), ()),
    (overwriting("/clickhouse/tables/t/metadata"), ("--prefix", "/")),
    (overwriting("/clickhouse/tables/t/metadata"), ("--no-prepare",)),
    (overwriting("/tables/t/metadata"), ("--prefix", "/clickhouse")),
    (overwriting("/metadata"), ("--prefix", "/clickhouse/tables/t")),
    ([row("Remove", "/clickhouse/tables/t/metadata", error="ZNONODE")], ()),
    ([multi(row("Check", "/clickhouse/tables", error="ZNONODE"),
            row("Remove", "/clickhouse/tables/t/metadata", error="ZRUNTIMEINCONSISTENCY"))], ()),
    ([row("Create", "/clickhouse/tables/t/log-", is_sequential=1)], ()),
], ids=["in place", "root prefix", "unprepared", "prefix", "deep prefix", "failed then",
        "unreached then", "only creates"])
def test_a_replay_writes_nothing_in_a_live_subtree(bench, server, live, rows, words):
    live.assert_refused(run(bench, server, None, *log_words(bench, rows), *words))


def test_a_replay_counts_the_existing_nodes_that_it_would_change(bench, server, kazoo):
    OtherData(kazoo, "/app", is_stopped=True)
    rows = [overwriting("/app/tables/t/metadata"), row("Set", "/app/absent"),
            row("Set", "/app/tables", error="ZBADVERSION", version=9),
            row("Set", "/app/tables/t/replicas/r1"),
            row("RemoveRecursive", "/app/tables/t/replicas")]
    result = run(bench, server, None, *log_words(bench, rows)).expect(0)
    assert "The replay may overwrite or remove 4 existing nodes" in result.stderr


def test_only_the_subtree_below_the_prefix_counts(bench, server, kazoo, live):
    kazoo.create("/clickhouse/copy/r/a", makepath=True)
    words = *log_words(bench, overwriting("/r/a")), "--prefix", "/clickhouse/copy"
    run(bench, server, None, *words).expect(0)
    assert kazoo.get("/clickhouse/copy/r/a")[0] == b"replayed"


def test_a_log_of_reads_may_run_on_live_data(bench, server, live):
    rows = [row("Get", live.metadata), row("Exists", live.ephemeral)]
    run(bench, server, None, *log_words(bench, rows)).expect(0)
    live.assert_unharmed()


def test_a_log_changes_neither_its_prefix_nor_what_lies_beside_it(bench, server, kazoo, live):
    rows = [row("Set", "/", data="x"), row("RemoveRecursive", "/"), row("Get", "/r")]
    run(bench, server, None, *log_words(bench, rows), "--prefix", "/clickhouse").expect(0)
    rows = [row("Create", "/", is_sequential=1)]
    run(bench, server, None, *log_words(bench, rows), "--prefix", "/clickhouse/p").expect(0)
    live.assert_unharmed()


def test_the_sessions_that_our_snapshot_carries_are_waited_out(bench, tmp_path):
    # The session's time runs during the rest of the server's start, and the run must still see it.
    settings = {"forceSync": "no", "tickTime": 250, "maxSessionTimeout": 12000}
    with ZooKeeper(tmp_path / "zookeeper", settings) as server:
        client = connect(server)
        OtherData(client, "/app")
        server.kill()
        client.stop()
        server.start()  # writes a snapshot that holds the session
        server.kill()
        log = log_words(bench, overwriting("/app/tables/t/new"))
        bench.run(None, *log, "--setup-nodes-snapshot-path", server.folder / "version-2").expect(0)
        server.start()
        result = run(bench, server, {"connections": PATIENT}, *log, "--output", "-").expect(0)
    assert "is_active to expire" in result.stderr and result.json["replay"]["unexpected"] == 0


# ---- The plan ----

def listed_outside(result):
    lines = result.expect(0).stderr.partition("the run may write:\n")[2].splitlines()
    return [line.strip() for line in lines if line.startswith("  /") and ": " in line]


def test_a_dry_run_names_every_place_outside_the_roots(bench):
    many = [f"/many/{index:02}" for index in range(30)]
    requests = {"get": {"path": "/read"},
                "set": [{"path": ["/own/a", *many], "data": "x"},
                        {"path": {"children_of": "/theirs"}, "data": "x"}],
                "multi": {"create": [{"path": {"children_of": "/own"}}, {"path": "/queue"},
                                     {"path": {"children_of": "/tables"}}]}}
    result = bench.run(config(requests, {"name": "own"}), "--dry-run",
                       "-h", "127.0.0.1:1", "127.0.0.1:2")
    assert listed_outside(result) == [
        "/keeper-bench-probe-*: an ephemeral node, for a moment",
        *(f"{path}: overwritten" for path in many),
        "/queue: new nodes below it", "/tables: new nodes below its children",
        "/theirs: its children are overwritten"]


def test_a_dry_run_names_every_subtree_that_a_log_writes(bench):
    rows = [row("Get", "/read/a"), row("Exists", "/none", error="ZNONODE"), row("Set", "/set/a/b"),
            row("Create", "/made")]
    result = bench.run(None, *log_words(bench, rows), "--prefix", "/p/q", "--dry-run")
    assert {line.partition(": ")[0] for line in listed_outside(result)} == {
        "/p", "/p/q", "/p/q/read", "/p/q/set", "/p/q/made"}
