"""Where a session goes after a failure, on doubles that show each handshake."""

import signal

import pytest
from harness import wait_until
from keeper_double import KeeperDouble, Op, RaftKeeperDouble, ZooKeeperDouble
from loads import last_placement, lasting, session_counts, start, stop
from small_load import wait_for_service


def open_on(double, member):
    """Those that have had load, because the client takes a session as back only after a Sync."""
    return [each for each in double.connections
            if each.open and each.times[Op.SET] and each.member is member]


def wait_for_sessions(double, *counts):
    wait_until(lambda: tuple(len(open_on(double, member)) for member in double.members) == counts,
               f"sessions to sit as {counts}")


@pytest.mark.parametrize("threads", [1, pytest.param(3, marks=pytest.mark.threaded)])
@pytest.mark.parametrize("kind, resumed", [
    (ZooKeeperDouble, 4), (RaftKeeperDouble, 4), (KeeperDouble, 0)])
def test_the_sessions_of_a_lost_member_go_to_the_others(bench, kind, resumed, threads):
    with kind(members=3) as double:
        process = start(bench, lasting(connections={"sessions": 4}, threads=threads), double.hosts)
        double.stop_serving(double.members[0])
        wait_until(lambda: sum(len(open_on(double, each)) for each in double.members[1:]) == 12,
                   "all sessions")
        document = stop(process).json
    assert double.violations == [] and not double.paths()
    assert session_counts(document) == (4, resumed, 4 - resumed)
    assert sum(each.resumed for each in double.connections) == resumed
    assert last_placement(document)[0] == 0 and sum(last_placement(document)) == 12
    assert threads > 1 or last_placement(document) == [0, 6, 6]
    assert document["outages"] == [] and "data_loss_suspected" not in document


@pytest.mark.parametrize("depth", [1, 8])
def test_a_killed_member_fails_only_the_requests_that_were_sent_to_it(bench, null_server, depth):
    staying, killed = null_server(), null_server()
    config = lasting({"set": {"path": "/a", "data": "x"}}, {"sessions": 8}, concurrency=16,
                     pipeline_depth=depth, threads=1)
    del config["setup"]
    process = start(bench, config, [staying.host, killed.host], "--force")
    killed.send_signal(signal.SIGSTOP)
    process.wait_for_more("Requests executed", 4)  # by then all are stuck
    process.send_signal(signal.SIGSTOP)  # so that it finds all sessions closed in one turn
    killed.kill()
    process.send_signal(signal.SIGCONT)
    assert 0 < stop(process).json["errors"] <= 16 * depth


def test_with_reconnect_same_a_session_waits_for_its_own_member(bench):
    with ZooKeeperDouble(members=2) as double:
        process = start(bench, lasting(connections={"reconnect": "same"}), double.hosts)
        double.stop_serving(double.members[0])
        process.wait_for("cannot reconnect")
        wait_for_service(process)
        wait_for_sessions(double, 0, 2)
        double.start_serving(double.members[0])
        wait_for_sessions(double, 2, 2)
        document = stop(process).json
    assert session_counts(document) == (2, 2, 0)
    assert [[step["sessions"] for step in each["open_sessions"] if step["sessions"] != 1]
            for each in document["endpoints"]] == [[2, 0, 2], [2]]


def test_an_expired_session_is_lost_and_is_no_sign_of_lost_data(bench):
    with ZooKeeperDouble(members=2) as double:
        process = start(bench, lasting(), double.hosts)
        double.expire_sessions()
        wait_until(lambda: sum(len(open_on(double, each)) for each in double.members) == 4, "all")
        document = stop(process).json
    assert session_counts(document) == (4, 0, 4) and "data_loss_suspected" not in document


def test_zxids_that_drift_between_members_cost_no_session(bench):
    with RaftKeeperDouble(members=2) as double:
        double.members[0].raised_after += [0] * 100_000
        process = start(bench, lasting(), double.hosts)
        double.stop_serving(double.members[0])
        wait_for_sessions(double, 0, 4)
        result = stop(process)
    assert session_counts(result.json) == (2, 2, 0) and "lost data" not in result.stderr


def test_a_session_never_moves_to_an_endpoint_with_another_identity(bench):
    with ZooKeeperDouble(members=2) as double:
        config = lasting({"get": {"path": "/"}}, {
            "connection1": {"host": double.hosts[0], "identity": "a:a"},
            "connection2": {"host": double.hosts[1], "identity": "b:b"}})
        del config["setup"]
        process = bench.start(config, "-t", 120)
        wait_for_service(process)
        double.stop_serving(double.members[0])
        process.wait_for("cannot reconnect")
        document = stop(process).json
    assert last_placement(document) == [0, 2] and session_counts(document) == (2, 0, 2)


def test_a_late_endpoint_of_another_service_gets_no_load(bench):
    with ZooKeeperDouble() as ours, ZooKeeperDouble() as foreign:
        foreign.stop_serving(foreign.members[0])
        process = start(bench, lasting(), [ours.host, foreign.host], "--allow-down")
        foreign.start_serving(foreign.members[0])
        wait_until(lambda: foreign.opcodes[Op.EXISTS] > 4, "several looks at the other service")
        document = stop(process).json
    assert foreign.opcodes[Op.SET] == foreign.opcodes[Op.CREATE] == 0 and not ours.paths()
    assert document["endpoints"][1]["total_requests"] == 0


def test_allow_down_needs_one_endpoint_and_forgives_no_wrong_identity(bench, closed_host):
    result = bench.run(lasting(), "--allow-down", "-i", 1, "-h", closed_host).expect(1)
    assert f"cannot connect to {closed_host}" in result.stderr
    with KeeperDouble() as good, KeeperDouble() as strict:
        strict.inject("error", opcode=Op.AUTH, value=-115)
        result = bench.run(lasting(connections={"identity": "u:p", "allow_down": True}), "-i", 1,
                           "-h", good.host, strict.host).expect(1)
    assert "authentication failed" in result.stderr


def test_the_thresholds_of_a_failover(bench):
    limits = {"outage<=100ms": "fail", "outage<=30s": "pass", "sessions_lost<=1": "fail",
              "sessions_lost<=2": "pass", "unsent<=0": "pass"}
    with KeeperDouble() as double:
        process = bench.start(lasting(threshold=list(limits)), "-t", 4, "-h", double.host)
        wait_for_service(process)
        double.stop_serving(double.members[0])
        wait_until(lambda: len(double.connections) > 2 + 2 * 8, "several refused handshakes")
        double.start_serving(double.members[0])
        document = process.finish().expect(3).json
    assert [each["verdict"] for each in document["thresholds"]] == list(limits.values())
    assert document["thresholds"][0]["value"] == pytest.approx(
        1000 * document["outages"][0]["duration_seconds"], abs=0.01)
