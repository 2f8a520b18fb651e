"""The time series in a result: the client's side, and the servers'."""

import pytest
from harness import steady_reads, wait_for_roles, wait_until
from keeper_double import KeeperDouble
from servers import ZooKeeper, running_ensemble

PATIENT = {"connection_timeout_ms": 30000, "operation_timeout_ms": 30000}
MIX = {"get": {"path": "/", "weight": 3}, "set": {"path": "/", "data": "x"}}


def config(sessions=2, requests=MIX, **settings):
    return {"report_delay": 0, "concurrency": 2, **settings,
            "connections": {**PATIENT, "sessions": sessions}, "generator": {"requests": requests}}


def samples(report, endpoint=0):
    return [sample for interval in report["intervals"] for sample in interval.get("servers", [])
            if sample["endpoint"] == endpoint]


def wait_for_figure(server, name, value):
    """Also spares the run a cold JVM's first `mntr`, which can take longer than a poll waits."""
    wait_until(lambda: f"{name}\t{value}\n" in server.ask("mntr"), f"{name} to be {value}")


def wait_for_polls(process):
    process.wait_for_more("Last ", 4)


@pytest.mark.threaded
@pytest.mark.parametrize("settings", [{}, {"report_delay": 0.3, "warmup_seconds": 1.2}], ids=str)
@pytest.mark.punctual
def test_there_is_one_interval_a_second_and_they_add_up(bench, null_server, settings):
    report = bench.measure(null_server("-d", 2000), config(timelimit=2, **settings)).json
    intervals = report["intervals"]
    assert [interval["start_seconds"] for interval in intervals][:2] == [0, 1]
    assert len(intervals) == 2 or report["duration_seconds"] > 2.2
    assert sum(interval["requests"] for interval in intervals) == report["ops"]
    assert sum(interval["duration_seconds"] for interval in intervals) == pytest.approx(
        report["duration_seconds"])
    for name in ("read", "write"):
        whole = report[f"{name}_results"]
        assert sum(interval[name]["requests"] for interval in intervals) == whole["total_requests"]
        assert max(interval[name]["max"] for interval in intervals) == whole["max"]
    for interval in intervals:
        assert 2 <= interval["p50"] <= interval["p99"] <= interval["max"]
        assert interval["requests_per_second"] == pytest.approx(
            interval["requests"] / interval["duration_seconds"], abs=0.01)


@pytest.mark.punctual
def test_a_stall_shows_in_its_second_and_a_ramp_in_what_is_offered(bench, null_server):
    stages = [{"seconds": 3, "from": 0, "to": 600}]
    server = null_server("-s", 500, "-p", 1700)
    report = bench.measure(server, config(rate_stage=stages)).json
    offered = [interval["offered"] for interval in report["intervals"]]
    assert sum(offered) == pytest.approx(900) and offered[0] < offered[1]
    assert max(interval["p99"] for interval in report["intervals"]) > 400


def test_errors_are_counted_in_their_interval(bench, zookeeper):
    missing = {"get": {"path": "/no-such-node"}}
    report = bench.measure(
        zookeeper, config(requests=missing, continue_on_error=True, iterations=7)).json
    assert sum(interval["read"]["errors"] for interval in report["intervals"]) == 7
    assert "p50" not in report["intervals"][0]
    assert report["failed_operations"]["Get"]["errors"] == 7


def test_mntr_gives_the_figures_that_the_load_caused(bench, tmp_path):
    tree = {"node": {"name": "n", "node": {"repeat": 50, "name": {"random_string": {"size": 9}},
                                           "data": "x" * 1000}}}
    watch = {"get": {"path": {"children_of": "/n"}, "watch_probability": 1}}
    with ZooKeeper(tmp_path / "server") as server:
        nodes_before = int(wait_until(lambda: server.ask("srvr"), "an answer")
                           .partition("Node count: ")[2].split()[0])
        process = bench.start(config(1, watch, report_delay=1, setup=tree),
                              "-t", 120, "--output", "-", "-h", server.host)
        wait_for_figure(server, "zk_watch_count", 50)
        wait_for_polls(process)
        process.send_signal(2)
        result = process.finish().expect(0)
    last = samples(result.json)[-1]
    assert (last["role"], last["nodes"], last["watches"]) == ("standalone", nodes_before + 51, 50)
    assert 50_000 < last["data_bytes"] < 55_000
    assert last["outstanding"] <= 2 and last["mean_latency"] <= last["max_latency"]
    assert "Note:" not in result.stderr


def test_a_default_zookeeper_is_asked_with_srvr(bench, tmp_path):
    with ZooKeeper(tmp_path / "server", {"4lw.commands.whitelist": "srvr"}) as server:
        result = bench.measure(server, config(timelimit=3))
    assert result.stderr.count("Note:") == 1 and "refuses 'mntr'" in result.stderr
    assert set(samples(result.json)[-1]) == {
        "endpoint", "role", "outstanding", "mean_latency", "max_latency", "nodes"}


def test_a_server_that_refuses_both_gets_one_note_and_is_left_alone(bench):
    with KeeperDouble(refused_words=("mntr", "srvr")) as server:
        result = bench.measure(server, config(timelimit=3, rate=50))
    assert result.stderr.count("Note:") == 1 and "none of its metrics" in result.stderr
    assert (samples(result.json), server.words["mntr"], result.json["ops"]) == ([], 1, 150)


def test_polling_can_be_turned_off(bench):
    with KeeperDouble() as server:
        bench.measure(server, config(timelimit=1, rate=50, server_metrics=False))
    assert server.words["mntr"] == 0


def test_a_failover_shows_in_the_roles(bench, tmp_path):
    with running_ensemble(tmp_path / "ensemble") as members:
        roles = wait_for_roles(members)
        for member, role in zip(members, roles):
            wait_for_figure(member, "zk_server_state", role)
        with steady_reads(members):
            process = bench.start(config(rate=100, continue_on_error=True, report_delay=1),
                                  "-t", 120, "--output", "-",
                                  "-h", *(member.host for member in members))
            wait_for_polls(process)
        leader = roles.index("leader")
        members[leader].kill()
        survivors = [index for index in range(3) if index != leader]
        wait_for_roles([members[index] for index in survivors])
        wait_for_polls(process)
        process.send_signal(2)
        report = process.finish().expect(0).json
    assert {sample["role"] for sample in samples(report, leader)} == {"leader"}
    assert {samples(report, index)[0]["role"] for index in survivors} == {"follower"}
    assert {samples(report, index)[-1]["role"] for index in survivors} == {"leader", "follower"}
