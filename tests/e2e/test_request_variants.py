"""What the server sees of exists, sync, ephemeral and sequential nodes, and zipf."""

import re
import signal

import pytest
from harness import connect, wait_until
from keeper_double import Error, KeeperDouble, Op
from workloads import assert_healthy, children, counts, node, random_nodes, workload

ROOT = node("r")
HERE, ABSENT = {"path": "/r"}, {"path": "/r/absent"}
EXISTS_NOTE = "takes no Exists inside a MultiRead"


@pytest.fixture
def load(bench, server, kazoo):
    """Runs requests that must all succeed without a race, and leaves the tree."""

    def run(requests, iterations, tree=ROOT, seed=1, **settings):
        config = workload(requests, tree=tree, iterations=iterations, **settings)
        result = bench.measure(server, config, "--no-cleanup", "--seed", seed)
        assert_healthy(result)
        assert result.json["ops"] == iterations and "ignored_errors" not in result.json
        return result

    return run


@pytest.fixture
def double():
    with KeeperDouble(session_timeout_ms=(500, 100000)) as running:
        yield running
    assert running.violations == []


def versions(kazoo, parent="/r"):
    """How often each child was set, in the order of their names."""
    return [stat.version for _, (_, stat) in sorted(children(kazoo, parent).items())]


# ---- exists and sync ----

def test_a_missing_node_is_an_ordinary_answer_to_exists(load):
    assert counts(load({"exists": [HERE, ABSENT]}, 60, pipeline_depth=4).json) == {"Exists": 60}


def test_exists_sets_a_watch_only_when_asked_to(load):
    write = {"set": {**HERE, "data": "x"}}
    watched = load({"exists": {**HERE, "watch_probability": 1}, **write}, 200)
    assert watched.json["watches_fired"] > 20
    assert "watches_fired" not in load({"exists": HERE, **write}, 200).json


def test_any_other_error_of_an_exists_counts(bench, double):
    double.inject("error", opcode=Op.EXISTS, path="/r/absent", value=Error.NO_AUTH)
    config = workload({"exists": ABSENT}, iterations=5, continue_on_error=True)
    assert bench.measure(double, config).json["errors_by_code"] == {"ZNOAUTH": 5}


def test_exists_works_inside_a_multi(load, server):
    result = load({"multi": {"exists": [ABSENT, HERE, ABSENT], "get": HERE}}, 20, pipeline_depth=4)
    assert counts(result.json) == {"MultiRead": 20}
    assert (EXISTS_NOTE in result.stderr) != isinstance(server, KeeperDouble)


def test_a_missing_node_hides_no_later_error_of_its_multi(bench, server, kazoo):
    multi = {"exists": ABSENT, "get": {"path": "/r/needed"}, "exists2": ABSENT}
    config = workload({"multi": multi}, tree=ROOT, iterations=5)
    error = bench.run(config, "-h", server.host).expect(1).stderr.splitlines()[-1]
    assert "MultiRead of 3 with Get /r/needed" in error and "ZNONODE" in error


def test_keeper_gets_exists_inside_a_multi_read(bench, double):
    requests = {"exists": ABSENT, "multi": {"size": 3, "exists": ABSENT}}
    done = counts(bench.measure(double, workload(requests, iterations=40)).json)
    assert double.opcodes[Op.EXISTS] == done["Exists"]
    assert double.opcodes[Op.MULTI_READ] == done["MultiRead"]
    assert double.sub_opcodes[Op.EXISTS] == 3 * done["MultiRead"]


@pytest.mark.parametrize("sync", [None, ABSENT], ids=["default", "absent"])
def test_sync_succeeds(load, sync):
    assert counts(load({"sync": sync}, 30, pipeline_depth=4).json) == {"Sync": 30}


def test_sync_carries_its_path_or_the_root(bench, double):
    def sent(sync):
        opcodes, size = double.opcodes[Op.SYNC], double.bytes_in[Op.SYNC]
        bench.measure(double, workload({"sync": sync}, iterations=30))
        return double.opcodes[Op.SYNC] - opcodes, double.bytes_in[Op.SYNC] - size

    bare_bytes, before_the_load = 16, 1
    count = 30 + before_the_load
    assert sent({}) == (count, count * (bare_bytes + len("/")))
    assert sent({"path": "/abc"}) == (count, count * (bare_bytes + len("/")) + 30 * len("abc"))


# ---- sequential and ephemeral nodes ----

def test_the_server_numbers_sequential_nodes(load, kazoo):
    load({"create": {**HERE, "sequential": True, "name_length": 1}}, 100, pipeline_depth=4)
    made = children(kazoo, "/r")
    assert sorted(name[1:] for name in made) == [f"{number:010}" for number in range(100)]
    assert {stat.ephemeralOwner for _, stat in made.values()} == {0}


@pytest.mark.parametrize("in_multi", [False, True], ids=["alone", "in_multi"])
def test_a_tag_holds_the_real_paths_of_sequential_nodes(load, kazoo, in_multi):
    create = {"create": {**HERE, "sequential": True, "tag": "log"}}
    if in_multi:
        create = {"multi": {"set": {**HERE, "data": "x"}, **create, "create2": create["create"]}}
    result = load({**create, "set": {"path": {"tagged": "log"}, "data": "x"}}, 200)
    assert sum(versions(kazoo)) == counts(result.json)["Set"] > 50


def test_remove_factor_removes_sequential_nodes(load, kazoo):
    create = {**HERE, "sequential": True, "remove_factor": 0.4}
    done = counts(load({"create": create}, 500, concurrency=2, pipeline_depth=4).json)
    assert done["Remove"] > 100
    assert len(kazoo.get_children("/r")) == done["Create"] - done["Remove"]


@pytest.mark.threaded
def test_keep_count_holds_sequential_nodes_made_by_a_multi(load, kazoo):
    multi = {"size": 3, "create": {**HERE, "sequential": True, "keep_count": 40}}
    # Each worker starts with its share, as one thread may take nearly all the iterations.
    load({"multi": multi}, 400, node("r", random_nodes(40)), sessions=2, concurrency=2, threads=2)
    left = kazoo.get_children("/r")
    assert len(left) == pytest.approx(40, abs=8)
    assert sum(bool(re.fullmatch(r"\w{5}\d{10}", name)) for name in left) >= 16


@pytest.mark.parametrize("sequential, name", [(False, r"\w{5}"), (True, r"\w{5}\d{10}")])
def test_ephemeral_nodes_belong_to_the_sessions_and_go_with_them(
        bench, server, kazoo, sequential, name):
    creates = [{"path": "/r/gone", "ephemeral": True, "sequential": sequential},
               {"path": "/r/kept", "ephemeral": False}]
    config = workload({"create": creates}, tree=node("r", node("gone"), node("kept")),
                      sessions=2, threads=1, rate=200, timelimit=60)
    process = bench.start(config, "--no-cleanup", "--seed", 1, "-h", server.host)
    process.wait_for("Prepared")

    def owners():
        return {stat.ephemeralOwner for _, stat in children(kazoo, "/r/gone").values()}

    wait_until(lambda: len(owners()) == 2 and kazoo.get_children("/r/kept"), "two owners")
    assert 0 not in owners()
    assert all(re.fullmatch(name, made) for made in kazoo.get_children("/r/gone"))
    process.send_signal(signal.SIGINT)
    process.finish().expect(0)
    wait_until(lambda: not kazoo.get_children("/r/gone"), "the nodes to go")
    assert kazoo.get_children("/r/kept")


def test_the_load_replaces_the_ephemerals_of_a_lost_session(bench, double):
    requests = {"create": {**HERE, "ephemeral": True, "keep_count": 20, "tag": "locks"},
                "get": {"path": {"tagged": "locks"}, "weight": 10}}
    config = workload(requests, tree=ROOT, continue_on_error=True, timelimit=60)
    process = bench.start(config, "--output", "-", "-h", double.host)
    kazoo = connect(double)

    def locks():
        return set(kazoo.get_children("/r"))

    process.wait_for("Prepared")
    wait_until(lambda: len(locks()) >= 19, "the nodes")
    expiry = double.inject("error", opcode=Op.GET, path="/r/", times=1, value=Error.SESSION_EXPIRED)
    wait_until(lambda: expiry.hits and len(double.connections) == 3, "a new session")
    wait_until(lambda: len(locks()) >= 19, "new nodes")
    kazoo.stop()
    kazoo.close()
    process.send_signal(signal.SIGINT)
    report = process.finish().expect(0).json
    assert set(report["errors_by_code"]) <= {"ZSESSIONEXPIRED", "ZCONNECTIONLOSS"}
    assert 17 <= report["ignored_errors"] <= 21  # each lost node is missed once


# ---- zipf ----

@pytest.mark.threaded
@pytest.mark.parametrize("exponent", [0, 0.7, 1, 2])
def test_all_workers_rank_children_by_name(load, kazoo, exponent):
    write = {"path": {"children_of": "/r"}, "zipf": exponent, "data": "x"}
    load({"multi": {"size": 10, "set": write}}, 400, node("r", random_nodes(8)),
         sessions=2, concurrency=4, threads=2)
    weights = [rank ** -exponent for rank in range(1, 9)]
    for hits, weight in zip(versions(kazoo), weights, strict=True):
        expected = 4000 * weight / sum(weights)
        assert hits == pytest.approx(expected, abs=5 * expected ** 0.5)


def test_zipf_0_sends_the_same_requests_as_no_zipf(load, kazoo):
    def hits(**keys):
        write = {"path": {"children_of": "/r"}, "data": "x", **keys}
        load({"set": write}, 100, node("r", random_nodes(20)))
        return versions(kazoo)

    assert hits(zipf=0) == hits()
    assert hits(zipf=1) == hits(zipf=1) != hits()


def test_zipf_ranks_the_parents_of_a_create_as_they_are_written(load, kazoo):
    create = {"path": ["/r/b", "/r/a"], "zipf": 2}
    load({"create": create}, 500, node("r", node("a"), node("b")), pipeline_depth=8)
    assert len(kazoo.get_children("/r/b")) == pytest.approx(400, abs=45)


def test_zipf_follows_a_set_that_grows(load, kazoo):
    requests = {"create": {**HERE, "sequential": True, "tag": "new"},
                "set": {"path": {"tagged": "new"}, "zipf": 2, "data": "x", "weight": 9}}
    assert "each worker has its own hot nodes" in load(requests, 1000).stderr
    by_age = [stat.version for _, stat in
              sorted(children(kazoo, "/r").values(), key=lambda child: child[1].czxid)]
    assert by_age[0] / sum(by_age) == pytest.approx(0.62, abs=0.08)
    assert sum(by_age[10:]) > 10


def test_a_dry_run_shows_the_new_keys(plan):
    text = plan(workload({"create": {**HERE, "ephemeral": True, "sequential": True},
                          "exists": {**HERE, "zipf": 1.5}, "sync": {}}))
    assert "Create under /r, names of 5, ephemeral, sequential\n" in text
    assert "Exists of /r, zipf 1.5\n" in text and "Sync of /\n" in text
