"""The time from a write's send to the notifications that it causes."""

import contextlib
import queue
import re
import signal
import socket
import string
import threading
import time

import pytest
from harness import wait_until
from keeper_double import KeeperDouble
from workloads import assert_healthy, node, percentiles, random_nodes, workload

SET = {"set": {"path": "/r", "data": "x"}}
WATCH_DATA = {"get": {"path": "/r", "watch_probability": 1}}
WATCH_CHILDREN = {"list": {"path": "/r", "watch_probability": 1}}
CHURN = {"create": {"path": "/r", "keep_count": 8, "tag": "made"}}
SOME_CHILD = {"path": {"children_of": "/r"}}
DELAY_MS = 200

hot_node = pytest.mark.parametrize(
    "requests", [{**WATCH_DATA, **SET}, {**WATCH_CHILDREN, **CHURN}], ids=["data", "children"]
)


def run(bench, server, requests, *words, tree=node("r"), **settings):
    result = bench.measure(server, workload(requests, tree=tree, **settings), *words)
    assert_healthy(result)
    return result.json


def assert_all_timed(report):
    """Or nearly: a session of an earlier test may expire meanwhile, which takes a zxid."""
    fired = report["watches_fired"]
    assert fired > 20 and 0.97 * fired <= report["watch_delay"]["total_requests"] <= fired


@pytest.mark.threaded
@pytest.mark.parametrize("requests", [
    {**WATCH_DATA, **SET},
    {**WATCH_CHILDREN, **CHURN},
    {"get": {"path": {"tagged": "made"}, "watch_probability": 1}, **CHURN},
    {"list": {"path": {"tagged": "made"}, "watch_probability": 1}, **CHURN},
    {"multi": {"size": 3, "get": {**SOME_CHILD, "watch_probability": 0.7}, **WATCH_CHILDREN},
     "multi_2": {"size": 3, "set": {**SOME_CHILD, "data": "x"}, "create": {"path": "/r"}}},
    {"exists": {"path": [f"/r/{name}" for name in string.ascii_letters], "watch_probability": 1},
     "create": {"path": "/r", "name_length": 1, "keep_count": 20}, "sync": {"path": "/r"}},
    {**WATCH_CHILDREN, "exists": {"path": {"tagged": "made"}, "watch_probability": 1},
     "create": {**CHURN["create"], "sequential": True, "ephemeral": True}},
], ids=["data", "children", "removed", "removed_parent", "multis", "missing", "sequential"])
def test_every_notification_is_timed(bench, server, requests):
    tree = node("r", random_nodes(4))
    assert_all_timed(run(bench, server, requests, tree=tree, iterations=2000,
                         sessions=4, concurrency=4, pipeline_depth=4, threads=2))


@pytest.mark.threaded
def test_refused_writes_hide_no_notification(bench, server):
    requests = {**WATCH_CHILDREN, **CHURN, "create_2": {"path": {"tagged": "made"}},
                "set": {"path": {"tagged": "made"}, "data": "x"}}
    report = run(bench, server, requests, iterations=2000,
                 sessions=4, concurrency=2, pipeline_depth=8, threads=2)
    assert report["ignored_errors"] > 20
    assert_all_timed(report)


def test_there_is_no_figure_without_watches(bench, zookeeper):
    assert "watch_delay" not in run(bench, zookeeper, {"get": {"path": "/r"}, **SET}, iterations=50)


def test_writes_of_the_warm_up_are_not_timed(bench):
    with KeeperDouble(delay_seconds=DELAY_MS / 1000) as double:
        report = run(bench, double, {**WATCH_DATA, **SET}, warmup_seconds=1, iterations=200,
                     rate=500)
    # What was in flight when the warm-up ended still fires afterwards.
    assert 0 < report["watch_delay"]["total_requests"] < report["watches_fired"]


@pytest.mark.parametrize("watching", [WATCH_DATA, WATCH_CHILDREN], ids=["data", "children"])
def test_changes_by_another_client_are_not_timed(bench, server, kazoo, watching):
    kazoo.create("/r")
    requests = {**watching, "set": {"path": "/own", "data": "x"}, "create": {"path": "/own"}}
    config = workload(requests, tree=node("own"), rate=500)
    process = bench.start(config, "-t", 120, "-d", 0.05, "--output", "-", "-h", server.host)

    def change_and_count_notifications():
        kazoo.set("/r", b"x")
        kazoo.delete(kazoo.create("/r/child"))
        return max(map(int, re.findall(r"Watches fired: (\d+)", process.stderr)), default=0)

    wait_until(lambda: change_and_count_notifications() >= 50, "watches to fire")
    process.send_signal(signal.SIGINT)
    report = process.finish().expect(0).json
    assert report["watches_fired"] > 0 and "watch_delay" not in report


@hot_node
def test_the_delay_runs_from_the_write_that_fired_the_watch(bench, requests):
    """Some fifty later writes have been sent by then, and as many earlier ones answered."""
    with KeeperDouble(delay_seconds=DELAY_MS / 1000) as double:
        report = run(bench, double, requests, iterations=500, rate=500)
    assert_all_timed(report)
    assert percentiles(report["watch_delay"])["0.00"] >= DELAY_MS
    # On one session, a notification comes before the reply to its cause.
    assert report["watch_delay"]["max"] <= report["write_results"]["max"]


def relay(source, sink, delay_seconds):
    """Passes on each piece that much later, however many are under way."""
    held = queue.SimpleQueue()

    def receive():
        with contextlib.suppress(OSError):
            while piece := source.recv(1 << 16):
                held.put((time.monotonic() + delay_seconds, piece))
        held.put(None)

    threading.Thread(target=receive, daemon=True).start()
    with contextlib.suppress(OSError):
        for due, piece in iter(held.get, None):
            time.sleep(max(due - time.monotonic(), 0))
            sink.sendall(piece)
        sink.shutdown(socket.SHUT_WR)


@pytest.fixture
def lagging_host(zookeeper):
    """Another way to the same ZooKeeper, on which all that it sends is late."""

    def accept():
        with contextlib.suppress(OSError):
            while True:
                client = sockets.enter_context(listener.accept()[0])
                far = sockets.enter_context(socket.create_connection(("127.0.0.1", zookeeper.port)))
                for way in ((client, far, 0), (far, client, DELAY_MS / 1000)):
                    threading.Thread(target=relay, args=way, daemon=True).start()

    with contextlib.ExitStack() as sockets:
        listener = sockets.enter_context(socket.create_server(("127.0.0.1", 0)))
        threading.Thread(target=accept, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"
        listener.shutdown(socket.SHUT_RDWR)


@pytest.mark.threaded
@hot_node
@pytest.mark.punctual
def test_a_late_notification_is_not_put_down_to_a_later_write(
    bench, zookeeper, lagging_host, requests
):
    """About half of them come late, long after the other session's later writes were answered."""
    report = run(bench, zookeeper, requests, "-h", lagging_host, iterations=2000, rate=2000,
                 concurrency=2, threads=2)
    assert_all_timed(report)
    assert percentiles(report["watch_delay"])["80.00"] >= DELAY_MS


def test_it_says_so_when_watches_fired_but_none_could_be_timed(bench, server, kazoo):
    kazoo.create("/theirs")
    config = {"report_delay": 0.05, "rate": 200,
              "generator": {"requests": {"get": {"path": "/theirs", "watch_probability": 1}}}}
    process = bench.start(config, "-t", 120, "--output", "-", "-h", server.host)
    wait_until(lambda: kazoo.set("/theirs", b"x") and "Watches fired" in process.stderr,
               "a watch to fire")
    process.send_signal(signal.SIGINT)
    result = process.finish().expect(0)
    assert "watch_delay" not in result.json
    assert f"none of the {result.json['watches_fired']} could be timed" in result.stderr
