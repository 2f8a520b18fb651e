"""Endpoints, their settings, and the life of a session."""

import contextlib
import re
import signal
import time

import pytest
from harness import wait_until
from keeper_double import KeeperDouble, Op
from servers import ZooKeeper, reserved_port
from workloads import assert_healthy, workload, workload_gets


def run_with(bench, connections, *words, **settings):
    return bench.run(workload(connections=connections, **settings), "--output", "-", *words)


def session_ids(zookeeper, timeout_ms):
    """The sessions that were granted this timeout, by the server's own account."""
    return set(re.findall(rf"sid=(\w+),[^)]*\bto={timeout_ms}\b", zookeeper.ask("cons")))


def test_built_in_defaults_apply_without_a_connections_section(plan):
    assert ("sessions 1; timeouts: connection 1000 ms, operation 10000 ms, session 30000 ms"
            in plan("generator: {requests: {get: {path: /}}}"))


def test_a_host_without_a_port_gets_keepers(bench):
    result = bench.run(workload(), "--dry-run", "-h", "localhost", "[::1]").expect(0)
    assert "Endpoint localhost:9181:" in result.stderr and "Endpoint [::1]:9181:" in result.stderr


@pytest.mark.threaded
def test_sessions_is_a_default_that_a_connection_overrides(bench, null_server):
    servers = [null_server() for _ in range(3)]
    connections = {
        "host": servers[0].host,
        "connection": [{"host": servers[1].host, "sessions": 5}, {"host": servers[2].host}],
    }
    run_with(bench, connections, "--threads", 2, sessions=2, concurrency=4, iterations=9).expect(0)
    counters = [server.finish() for server in servers]
    for key in "sessions", "closes":
        assert [counter[key] for counter in counters] == [2, 5, 2]
    assert [counter["ops"]["sync"] for counter in counters] == [2, 5, 2]


@pytest.mark.parametrize("concurrency, depth", [(1, 1), (1, 8), (4, 64)])
def test_requests_spread_evenly_over_sessions(bench, null_server, concurrency, depth):
    small, large = null_server(), null_server()
    connections = {"host": small.host, "connection": {"host": large.host, "sessions": 3}}
    quarter = 1000 * depth
    run_with(bench, connections, iterations=4 * quarter, concurrency=concurrency,
             pipeline_depth=depth, threads=1).expect(0)
    gets = [workload_gets(server.finish()) for server in (small, large)]
    assert gets == pytest.approx([quarter, 3 * quarter], abs=quarter / 5)


def test_a_slow_endpoint_gets_as_many_requests_of_a_deep_pipeline_as_a_quick_one(bench,
                                                                                 null_server):
    servers = [null_server(), null_server("-d", 2000)]
    connections = {"host": [server.host for server in servers]}
    run_with(bench, connections, sessions=2, iterations=20000, concurrency=4, pipeline_depth=8,
             threads=1).expect(0)
    gets = [workload_gets(server.finish()) for server in servers]
    assert gets == pytest.approx([10000, 10000], rel=0.04)


def test_a_lone_worker_with_a_deep_pipeline_uses_many_sessions_at_once(bench):
    with KeeperDouble() as double:
        double.inject("never_answer", opcode=Op.SET)
        config = workload({"set": {"path": "/held", "data": "x"}}, sessions=16, pipeline_depth=64)
        bench.start(config, "--seed", 1, "-t", 60, "-h", double.host)
        wait_until(lambda: double.opcodes[Op.SET] == 64, "a full pipeline")
        assert sum(bool(connection.times[Op.SET]) for connection in double.connections) >= 8


@pytest.mark.punctual
def test_sessions_that_open_together_do_not_ping_together(bench):
    with KeeperDouble(session_timeout_ms=(6000, 6000)) as double:
        bench.measure(double, workload(sessions=20, rate=10, timelimit=3))
    first_pings = sorted(connection.times[Op.PING][0] for connection in double.connections)
    assert first_pings[-3] - first_pings[2] > 1  # of a period of 2 s


def test_the_hosts_flag_replaces_endpoints_and_keeps_defaults(bench, null_server, unused_host):
    server = null_server()
    connections = {"host": unused_host, "connection": {"host": unused_host, "sessions": 9}}
    bench.measure(server, workload(sessions=3, connections=connections, iterations=1))
    assert server.finish()["sessions"] == 3


def test_the_server_is_asked_for_each_endpoints_session_timeout(bench, zookeeper):
    connections = {
        "host": zookeeper.host,
        "connection": {"host": zookeeper.host, "sessions": 2, "session_timeout_ms": 22000},
        "session_timeout_ms": 21000,
    }
    process = bench.start(workload(connections=connections, timelimit=60))
    process.wait_for("Prepared")
    wait_until(lambda: len(session_ids(zookeeper, 21000)) == 1, "the default timeout", 10)
    wait_until(lambda: len(session_ids(zookeeper, 22000)) == 2, "the overridden timeout", 10)


def test_sessions_open_in_parallel(bench, null_server):
    server = null_server("-d", 100_000)
    result = bench.measure(server, workload(sessions=200, iterations=1))
    assert server.finish()["sessions"] == 200
    assert result.wall_seconds < 20  # the handshakes alone, one after another


def test_pings_keep_an_idle_session_alive(bench, zookeeper, null_server):
    other = null_server()
    connections = {
        "host": other.host, "connection": {"host": zookeeper.host, "session_timeout_ms": 2000}
    }
    process = bench.start(workload(connections=connections, timelimit=60), "--output", "-")
    process.wait_for("Prepared")
    other.send_signal(signal.SIGSTOP)  # the only worker is soon stuck there
    before = wait_until(lambda: session_ids(zookeeper, 2000), "the session")
    time.sleep(3.5)
    assert wait_until(lambda: session_ids(zookeeper, 2000), "the session", 5) == before
    other.send_signal(signal.SIGCONT)
    process.send_signal(signal.SIGINT)
    assert process.finish().expect(0).json["errors"] == 0


def test_localhost_reaches_a_server_on_ipv4_only(bench, null_server):
    result = run_with(bench, {"host": f"localhost:{null_server().port}"}, iterations=5).expect(0)
    assert result.json["ops"] == 5


def test_an_ipv6_address_in_brackets_works(bench, tmp_path):
    with contextlib.ExitStack() as held:
        try:
            port = held.enter_context(reserved_port("::1"))
        except OSError:
            pytest.skip("this machine has no IPv6 loopback")
        held.enter_context(ZooKeeper(tmp_path / "zookeeper", {"clientPortAddress": "::1"}, port))
        assert_healthy(run_with(bench, {"host": f"[::1]:{port}"}, iterations=5).expect(0))


def test_a_refused_connection_fails_the_run_and_names_the_host(bench, closed_host):
    result = run_with(bench, {"host": closed_host}, iterations=1).expect(1)
    assert f"cannot connect to {closed_host}" in result.stderr
    assert (result.json["status"], result.json["ops"]) == ("failed", 0)


def test_the_connection_timeout_ends_an_unanswered_handshake(bench, null_server):
    server = null_server("-d", 50_000_000)
    connections = {"host": server.host, "connection_timeout_ms": 100}
    result = run_with(bench, connections, iterations=1).expect(1)
    assert "within 100 ms (connection_timeout_ms)" in result.stderr
    assert result.wall_seconds < 20


def test_the_operation_timeout_ends_an_unanswered_request(bench, null_server):
    server = null_server()
    config = workload(connections={"operation_timeout_ms": 1000}, timelimit=60)
    process = bench.start(config, "--output", "-", "-h", server.host)
    process.wait_for("Prepared")
    server.send_signal(signal.SIGSTOP)
    assert process.finish(deadline=20).expect(1).json["errors_by_code"] == {"ZOPERATIONTIMEOUT": 1}
