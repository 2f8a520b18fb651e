"""The clean-up removes only what its own run has made."""

import signal

import pytest
from harness import wait_until
from log_files import START_US, row
from other_data import OtherData, config, log_words, top_level, tree_of

MUCH_LATER = {"request_event_time": START_US + 600_000_000}


def start_replay(bench, server, rows, *words):
    """It plays the rows, and then waits for a signal."""
    log = log_words(bench, [rows, row("Sync", "/", **MUCH_LATER)])
    process = bench.start(None, *log, "--speed", 1, "--output", "-", *words, "-h", server.host)
    process.wait_for("Prepared")
    return process


def stop(process):
    process.send_signal(signal.SIGINT)
    return process.finish()


@pytest.mark.parametrize("theirs, left", [
    ("/replay/b", ["/replay"]),
    ("/replay/a/b", ["/replay", "/replay/a"]),
    ("/replay/a/r/old/b", ["/replay", "/replay/a", "/replay/a/r", "/replay/a/r/old"]),
])
def test_a_colleagues_node_in_or_beside_the_prefix_stays(bench, server, kazoo, theirs, left):
    rows = [row("Get", "/r/old"), row("Create", "/r/queue-", is_sequential=1),
            row("Create", "/r/new")]
    process = start_replay(bench, server, rows, "--prefix", "/replay/a")
    wait_until(lambda: kazoo.exists("/replay/a/r/new"), "the log's last create")
    kazoo.create(theirs, b"theirs")
    assert "did not make" in stop(process).expect(0).stderr
    assert set(tree_of(kazoo, "/replay")) == {*left, theirs}


def test_a_root_that_another_client_made_before_the_log_could_stays(bench, server, kazoo):
    process = start_replay(bench, server, [row("Sync", "/"), row("Create", "/late", **MUCH_LATER)])
    kazoo.create("/late")
    stop(process).expect(0)
    assert top_level(kazoo) == {"late"}


@pytest.mark.parametrize("removes, code", [(True, 0), (False, 1)], ids=["removed", "replaced"])
def test_a_name_that_the_log_has_used_is_not_its_own(bench, server, kazoo, removes, code):
    rows = [row("Create", "/n"), removes * [row("Remove", "/n")], row("Create", "/played")]
    process = start_replay(bench, server, rows)
    wait_until(lambda: kazoo.exists("/played"), "the log's last create")
    if not removes:
        kazoo.delete("/n")
    kazoo.create("/n")
    stop(process).expect(code)
    assert top_level(kazoo) == {"n"}


@pytest.mark.parametrize("words", [(), ("--force",)])
def test_a_system_that_moves_in_during_the_run_is_left_alone(bench, server, kazoo, words):
    settings = config(setup={"name": "clickhouse", "node": {"name": "bench"}}, rate=100)
    process = bench.start(settings, "-t", 50, *words, "-h", server.host)
    process.wait_for("Prepared")
    arrived = OtherData(kazoo, "/clickhouse/new")
    result = stop(process).expect(0)
    if words:
        assert top_level(kazoo) == set()
    else:
        assert arrived.ephemeral in result.stderr and "in part: /clickhouse" in result.stderr
        arrived.assert_unharmed()


def test_roots_that_the_log_makes_or_makes_anew_are_removed(bench, server, kazoo):
    rows = [row("Remove", "/again"), row("Create", "/again"), row("Create", "/again/a"),
            row("Create", "/late"), row("Create", "/late/q-", is_sequential=1),
            row("Remove", "/gone")]
    for words in ((), ("--prefix", "/p"), ("--no-prepare",)):
        bench.run(None, *log_words(bench, rows), *words, "-h", server.host).expect(0)
        assert top_level(kazoo) == set()


def test_a_replay_whose_tree_is_replaced_fails_and_leaves_the_new_one(bench, server, kazoo):
    process = start_replay(bench, server, [row("Get", "/r/a")], "--prefix", "/p")
    kazoo.delete("/p", recursive=True)
    kazoo.create("/p/r/a", makepath=True)
    assert "/p was wiped and made anew" in stop(process).expect(1).json["failure"]
    assert kazoo.exists("/p/r/a")


def test_a_root_that_the_log_only_sets_must_last_too(bench, server, kazoo):
    process = start_replay(bench, server, [row("Set", "/t", data="x")])
    wait_until(lambda: kazoo.get("/t")[0] == b"x" and kazoo.exists("/t").version, "the set")
    kazoo.delete("/t")
    assert "/t was removed" in stop(process).expect(1).json["failure"]


@pytest.mark.parametrize("path", ["/", "/shared/a"], ids=["unnoticed", "with errors"])
def test_a_run_whose_root_another_has_wiped_fails_and_says_why(bench, server, kazoo, path):
    settings = config({"get": {"path": path}}, {"name": "shared", "node": {"name": "a"}},
                      rate=200, timelimit=50, continue_on_error=True, output={"stdout": True})
    first = bench.start(settings, "-h", server.host)
    first.wait_for("Prepared")
    second = bench.start(settings, "-h", server.host)
    second.wait_for("Prepared")
    report = stop(first).expect(1).json
    assert report["status"] == "failed" and "another run uses the same root" in report["failure"]
    assert kazoo.exists("/shared/a")
    assert stop(second).expect(0).json["errors"] == 0 and top_level(kazoo) == set()


def test_a_removed_root_explains_the_failed_request(bench, server, kazoo):
    settings = config({"get": {"path": "/r/a"}}, {"name": "r", "node": {"name": "a"}}, timelimit=50)
    process = bench.start(settings, "--output", "-", "-h", server.host)
    process.wait_for("Prepared")
    transaction = kazoo.transaction()
    transaction.delete("/r/a")
    transaction.delete("/r")
    transaction.commit()
    assert "the root /r was removed" in process.finish().expect(1).json["failure"]


def test_a_root_that_the_load_itself_removes_is_no_failure(bench, server, kazoo):
    setup = {"repeat": 5, "name": {"random_string": {"size": 8}}, "tag": "t"}
    settings = config({"create": {"path": "/own", "tag": "t", "remove_factor": 0.9}},
                      [{"name": "own"}, setup], iterations=200)
    report = bench.measure(server, settings).json
    assert report["per_op_results"]["Remove"]["total_requests"] > 5 and top_level(kazoo) == set()
