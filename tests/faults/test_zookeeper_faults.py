"""Real ZooKeepers that die, freeze, restart and enforce their limits."""

import resource
import signal
import subprocess

import pytest

from harness import connected, find_member, wait_until
from servers import ZooKeeper, running_ensemble
from small_load import ROOT, sets_of, wait_for_loaded_sessions, wait_for_service, workload


@pytest.fixture
def own_server(tmp_path):
    with ZooKeeper(tmp_path / "server", {"tickTime": 250, "maxSessionTimeout": 60000}) as server:
        yield server


@pytest.fixture
def ensemble(tmp_path):
    with running_ensemble(tmp_path / "ensemble") as members:
        yield members


def read_tree(server, ask):
    with connected(server) as client:
        client.sync("/")
        return ask(client)


def start_under_load(bench, config, *servers):
    process = bench.start(config, "-t", 120, "-h", *(server.host for server in servers))
    wait_for_service(process)
    return process


def wait_through_silence(process, seconds):
    """By the run's own reports, because a pause of the client is no part of an outage."""
    process.wait_for_more("no replies", round(10 * seconds) + 1)


def interrupt(process):
    process.send_signal(signal.SIGINT)
    return process.finish().expect(0)


@pytest.mark.threaded
def test_a_killed_leader_is_an_outage_that_ends_while_it_stays_down(bench, ensemble):
    config = workload({"create": {"path": ROOT}}, continue_on_error=True, concurrency=8, threads=2)
    leader = find_member(ensemble, "leader")
    survivors = [member for member in ensemble if member is not leader]
    process = bench.start(
        config, "--no-cleanup", "-t", 120, "-h", *(member.host for member in ensemble))
    wait_for_service(process)
    leader.kill()
    wait_for_loaded_sessions(survivors, 6)
    wait_for_service(process)
    result = interrupt(process)

    document = result.json
    outages = document["outages"]
    assert sum(outage["sessions_resumed"] for outage in outages) >= 6
    assert document["sessions"]["lost"] == 0
    assert outages[-1]["recovered"]
    assert 0.05 < sum(outage["duration_seconds"] for outage in outages)
    assert outages[-1]["start_seconds"] + outages[-1]["duration_seconds"] < (
        document["duration_seconds"])
    assert "Outages:" in result.stderr
    unknown = sum(outage["unknown_writes"] for outage in outages)
    assert 0 < unknown <= document["errors"] == sum(document["errors_by_code"].values())
    created = len(read_tree(survivors[0], lambda client: client.get_children(ROOT))) - 1
    assert document["ops"] <= created <= document["ops"] + unknown


def test_without_continue_on_error_a_lost_member_fails_the_run_and_another_cleans_up(
    bench, ensemble
):
    victim = ensemble[0]
    process = start_under_load(bench, workload(), *ensemble)
    victim.kill()
    result = process.finish().expect(1)

    assert result.json["status"] == "failed" and result.json["ops"] > 0
    assert "127.0.0.1:" in result.json["failure"] and result.json["failure"] in result.stderr
    assert read_tree(ensemble[1], lambda client: client.exists(ROOT)) is None


def test_a_frozen_server_gives_timeouts_that_stand_beside_the_percentiles(bench, own_server):
    connections = {"sessions": 2, "operation_timeout_ms": 1500}
    process = start_under_load(
        bench, workload(connections=connections, continue_on_error=True), own_server)
    own_server.send_signal(signal.SIGSTOP)
    wait_through_silence(process, 1.5)
    process.wait_for("ZOPERATIONTIMEOUT")
    own_server.send_signal(signal.SIGCONT)
    wait_for_service(process)
    result = interrupt(process)

    document = result.json
    timeouts = document["errors_by_code"]["ZOPERATIONTIMEOUT"]
    assert document["read_results"]["timeouts"] + document["write_results"]["timeouts"] == timeouts
    assert "Not in these percentiles:" in result.stderr and "no replies" in result.stderr
    assert max(outage["duration_seconds"] for outage in document["outages"]) >= 1.5


def test_a_freeze_shorter_than_the_timeout_is_an_outage_with_no_session_lost(bench, own_server):
    process = start_under_load(bench, workload(), own_server)
    own_server.send_signal(signal.SIGSTOP)
    wait_through_silence(process, 1.3)
    own_server.send_signal(signal.SIGCONT)
    wait_for_service(process)
    document = interrupt(process).json

    longest = max(document["outages"], key=lambda outage: outage["duration_seconds"])
    assert longest["duration_seconds"] >= 1.2 and longest["sessions_lost"] == 0
    assert document["errors"] == 0
    assert max(document[key]["max"] for key in ("read_results", "write_results")) >= 1200


def test_the_time_limit_holds_on_a_frozen_server_and_leftovers_are_named(bench, own_server):
    config = workload(connections={"operation_timeout_ms": 1000}, continue_on_error=True)
    process = bench.start(config, "-t", 3, "-h", own_server.host)
    wait_for_service(process)
    own_server.send_signal(signal.SIGSTOP)
    result = process.finish().expect(0)

    assert result.json["status"] == "completed"
    assert not result.json["outages"][-1]["recovered"]
    assert f"Left on the server, whole or in part: {ROOT}" in result.stderr


def test_load_resumes_after_a_restart_with_a_few_messages(bench, own_server):
    config = workload(connections={"sessions": 8}, continue_on_error=True, concurrency=64)
    process = start_under_load(bench, config, own_server)
    own_server.kill()
    own_server.start()
    wait_for_service(process)
    result = interrupt(process)

    assert result.json["sessions"]["disconnected"] >= 8
    assert result.json["errors_by_code"]["ZCONNECTIONLOSS"] >= 64
    assert 0 < result.stderr.count("Error: ") <= 10
    assert read_tree(own_server, lambda client: client.exists(ROOT)) is None


def test_expired_sessions_are_replaced(bench, own_server):
    connections = {"sessions": 2, "session_timeout_ms": 1500}
    process = start_under_load(
        bench, workload(connections=connections, continue_on_error=True), own_server)
    process.send_signal(signal.SIGSTOP)
    wait_until(lambda: "zk_global_sessions\t0" in own_server.ask("mntr"), "the sessions to expire")
    process.send_signal(signal.SIGCONT)
    process.wait_for("Error: ")
    wait_for_service(process)
    outages = interrupt(process).json["outages"]

    assert sum(outage["sessions_lost"] for outage in outages) >= 2 and outages[-1]["recovered"]


def test_nobody_listening_fails_with_the_endpoint_and_a_result(bench, closed_host):
    result = bench.run(workload(continue_on_error=True), "-i", 1, "-h", closed_host).expect(1)
    assert f"cannot connect to {closed_host}: Connection refused" in result.stderr
    assert (result.json["status"], result.json["ops"]) == ("failed", 0)
    assert result.json["endpoints"][0]["server_kind"] is None


def test_the_sixty_first_connection_names_the_limit(bench, tmp_path):
    with ZooKeeper(tmp_path / "server", {"maxClientCnxns": 60}) as server:
        bench.measure(server, workload(connections={"sessions": 60}), "-i", 100)
        # ZooKeeper counts a connection a moment after accepting it, so a burst can pass its limit.
        ours = bench.run(workload(connections={"sessions": 100}), "-i", 1, "-h", server.host)
        holder = start_under_load(bench, workload(connections={"sessions": 60}), server)
        others = bench.run(workload(connections={"sessions": 1}), "-i", 1, "-h", server.host)
        interrupt(holder)
    assert "of 100 sessions" in ours.expect(1).stderr and "maxClientCnxns" in ours.stderr
    assert "maxClientCnxns" in others.expect(1).stderr


def test_a_value_over_the_servers_limit_names_it(bench, zookeeper):
    assert bench.measure(zookeeper, workload(sets_of(1_000_000)), "-i", 5).json["ops"] == 5
    result = bench.run(workload(sets_of(1_100_000)), "-i", 5, "-h", zookeeper.host).expect(1)
    assert f"Set {ROOT}/item on {zookeeper.host}" in result.stderr
    assert "jute.maxbuffer" in result.stderr
    assert read_tree(zookeeper, lambda client: client.exists(ROOT)) is None


def test_a_setup_value_over_the_servers_limit_names_it(bench, zookeeper):
    config = workload()
    config["setup"]["node"]["data"] = {"random_string": {"size": 1_100_000}}
    result = bench.run(config, "-i", 5, "-h", zookeeper.host).expect(1)
    assert f"cannot create {ROOT}" in result.stderr and "jute.maxbuffer" in result.stderr


@pytest.mark.parametrize("hard_limit, code", [(1000, 0), (100, 2)])
def test_the_soft_limit_on_descriptors_is_raised_and_the_hard_one_is_named(
    bench, zookeeper, hard_limit, code
):
    config = bench.write("many.yaml", workload(connections={"sessions": 200}))
    run = subprocess.run(
        [bench.binary, "--config", config, "-i", "200", "-h", zookeeper.host],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, hard_limit)),
        capture_output=True, text=True, timeout=60,
    )
    assert run.returncode == code, run.stderr
    assert ("ulimit -n" in run.stderr) == (code != 0)
