"""Shards that are late, doubled, mismatched, stopped or dead."""

import signal

import pytest

from harness import CHECKOUT, wait_until
from keeper_double import KeeperDouble
from keeper_double.protocol import Op
from sharding import (
    CREATED, NODE_PREFIX, ROOT, WAITING, count_sets, finish, top_level, wait_for_arrivals, workload,
)
from small_load import wait_for_service

ZNOAUTH, ZSYSTEMERROR = -102, -1
ENDLESS = workload(timelimit=120, rate=200)

# The victim's session must end soon, and the survivor must not wait long after that.
SHORT_SESSION = workload(timelimit=120, rate=200, connections={"session_timeout_ms": 2000},
                         continue_on_error=True)
SHORT_WAIT = {**ENDLESS, "shard_timeout": 3}


def under_load(processes):
    for process in processes:
        wait_for_service(process)
    return processes


def test_a_shard_that_never_comes_is_named_to_all(shards, zookeeper, zk_client):
    follower = shards.start("1/4", zookeeper, ENDLESS)
    follower.wait_for(WAITING)
    for run in finish([shards.start("0/4", zookeeper, SHORT_WAIT), follower], 1):
        assert f"shards 2, 3 of run '{shards.run_id}' did not arrive within 3 s" in run.stderr
        assert CREATED not in run.stderr
    assert top_level(zk_client) == set()


def test_a_shard_gives_up_on_shard_0(shards, double):
    run = shards.start("1/2", double, ENDLESS, "--shard-timeout", 3).finish().expect(1)
    assert f"shard 0 of run '{shards.run_id}' did not arrive" in run.stderr
    assert shards.result(1)["status"] == "failed"


@pytest.mark.parametrize("victim", [0, 1])
def test_a_killed_shard_fails_the_other(shards, zookeeper, zk_client, victim):
    doomed = shards.start(f"{victim}/2", zookeeper, SHORT_SESSION)
    doomed.wait_for(WAITING)
    survivor, _ = under_load([shards.start(f"{1 - victim}/2", zookeeper, SHORT_WAIT), doomed])
    doomed.kill()

    assert f"shard {victim} has died" in survivor.finish().expect(1).stderr
    assert shards.result(1 - victim)["status"] == "failed"
    assert top_level(zk_client) == (set() if victim else {ROOT[1:]})
    assert f"shard {victim} is missing" in shards.merge().expect(2).stderr


def test_a_shard_that_freezes_before_the_load_fails_the_run(shards, zookeeper, zk_client):
    frozen = shards.start("1/3", zookeeper, SHORT_SESSION)
    late = shards.start("2/3", zookeeper, ENDLESS)
    for process in (frozen, late):
        process.wait_for(WAITING)
    late.send_signal(signal.SIGSTOP)
    leader = shards.start("0/3", zookeeper, SHORT_WAIT)
    wait_for_arrivals(zk_client, 2)
    frozen.send_signal(signal.SIGSTOP)
    late.send_signal(signal.SIGCONT)

    for run in finish([leader, late], 1):
        assert "shard 1 has died" in run.stderr
    assert (shards.result(0)["ops"], shards.result(2)["ops"]) == (0, 0)
    assert top_level(zk_client) == set()


def test_a_rerun_is_not_misled_by_the_nodes_of_a_killed_run(shards, zookeeper, zk_client):
    killed = [shards.start(f"{index}/3", zookeeper, SHORT_SESSION) for index in range(2)]
    wait_for_arrivals(zk_client, 2)
    for process in killed:
        process.kill()
    assert shards.run(3, zookeeper, workload(), "-i", 90, "--no-cleanup")["ops"] == 90
    assert count_sets(zk_client) == 90


def test_one_failure_stops_all_and_none_exits_before_the_clean_up(shards):
    with KeeperDouble(delay_seconds=0.05) as double:
        processes = under_load(shards.start_all(3, double, ENDLESS))
        double.inject("error", Op.SET, times=1, path=ROOT, value=ZNOAUTH)
        wait_until(lambda: any(process.has_ended() for process in processes), "a shard to end")
        assert ROOT not in double.paths()
        runs = finish(processes, 1)

    assert all("ZNOAUTH" in run.stderr.splitlines()[-1] for run in runs)
    assert sum(" failed: " in run.stderr.splitlines()[-1] for run in runs) == 2
    merged = shards.merge().expect(1).json
    assert (merged["status"], merged["errors"]) == ("failed", 1)


def test_a_failed_setup_stops_all(shards, double):
    double.inject("error", path=ROOT, value=ZNOAUTH)
    for run in finish(shards.start_all(2, double, ENDLESS), 1):
        assert "setup" in run.stderr and "ZNOAUTH" in run.stderr


@pytest.mark.threaded
@pytest.mark.parametrize("targets", [[0], [2], [0, 1, 2]], ids=str)
def test_a_signal_interrupts_all(shards, zookeeper, zk_client, targets):
    processes = under_load(shards.start_all(3, zookeeper, {**ENDLESS, "threshold": "rps>=1"}))
    for number in (signal.SIGSTOP, signal.SIGTERM, signal.SIGCONT):
        for index in targets:
            processes[index].send_signal(number)
    finish(processes)

    assert {shards.result(index)["status"] for index in range(3)} == {"interrupted"}
    assert top_level(zk_client) == set()
    assert shards.merge().expect(3).json["status"] == "interrupted"


def test_a_signal_to_a_shard_that_is_done_stops_the_rest(shards, double):
    config = workload(iterations=2, rate=0.01)  # shard 1's only request is due after 100 s
    done, busy = shards.start_all(2, double, config)
    done.wait_for("Storing output")
    done.send_signal(signal.SIGINT)
    finish([done, busy])
    assert [shards.result(index)["status"] for index in range(2)] == ["completed", "interrupted"]


def test_a_signal_while_waiting_stops_those_that_have_come(shards, zookeeper, zk_client):
    processes = [shards.start(f"{index}/3", zookeeper, ENDLESS) for index in range(2)]
    wait_for_arrivals(zk_client, 2)
    processes[1].send_signal(signal.SIGINT)
    finish(processes)
    assert shards.result(0)["status"] == "interrupted"
    assert top_level(zk_client) == set()


@pytest.mark.parametrize("index, message", [
    (0, "another process is shard 0"), (1, "shard 1 is given twice")])
def test_a_duplicate_shard_leaves_the_run_alone(shards, zookeeper, zk_client, index, message):
    processes = under_load(shards.start_all(2, zookeeper, ENDLESS))
    copy = shards.start(f"{index}/2", zookeeper, SHORT_WAIT)
    assert message in copy.finish().expect(1).stderr
    under_load(processes)[0].send_signal(signal.SIGINT)
    finish(processes)
    assert shards.merge().expect(0).json["errors"] == 0


@pytest.mark.parametrize("place, words, what", [
    ("1/3", (), "number of shards"),
    ("1/2", ("--rate", 300), "workload"),
    ("1/2", ("--threshold", "p99<=1s"), "workload"),
    ("1/2", ("--seed", 8), "seed"),
])
def test_other_run_parameters_fail_both_shards_before_the_setup(shards, double, place, words, what):
    processes = [shards.start("0/2", double, ENDLESS, "--seed", 7),
                 shards.start(place, double, ENDLESS, *words)]
    for run in finish(processes, 1):
        assert f"shard 1 has another {what}" in run.stderr and CREATED not in run.stderr


def test_a_shard_beyond_the_count_of_shard_0_fails_alone(shards, double):
    leader = shards.start("0/2", double, workload(iterations=9))
    stray = shards.start("2/3", double, workload(iterations=9)).finish().expect(1)
    assert "shard 2 has another number of shards" in stray.stderr
    finish([leader, shards.start("1/2", double, workload(iterations=9))])


def test_shards_must_replay_the_same_log(bench, shards, double):
    log = CHECKOUT / "examples/requests.tsv"
    shorter = bench.write("shorter.tsv", b"".join(log.read_bytes().splitlines(True)[:3]))
    processes = [shards.start(f"{index}/2", double, None, "--input-request-log", path)
                 for index, path in enumerate([log, shorter])]
    for run in finish(processes, 1):
        assert "shard 1 has another workload, log" in run.stderr


def test_a_root_that_refuses_the_status_nodes_is_explained(shards, double):
    double.inject("error", Op.CREATE, value=ZNOAUTH)
    run = shards.start("0/2", double, ENDLESS).finish().expect(1)
    assert "directly below /, and the server answers ZNOAUTH" in run.stderr


def test_a_read_of_a_status_node_that_fails_is_repeated(shards, double):
    config = workload(iterations=10, shard_timeout=20)
    leader = shards.start("0/2", double, config)
    node = wait_until(lambda: [path for path in double.paths() if NODE_PREFIX in path], "shard 0")
    fault = double.inject("error", Op.GET, times=1, path=node[0], value=ZSYSTEMERROR)
    finish([shards.start("1/2", double, config), leader])
    assert fault.hits == 1


def test_losing_all_servers_is_no_hang(shards, closed_host):
    config = workload(timelimit=120, rate=200, shard_timeout=3, continue_on_error=True)
    with KeeperDouble(port=int(closed_host.partition(":")[2])) as double:
        processes = under_load(shards.start_all(2, double, config, "--no-cleanup"))
    for process in processes:
        process.send_signal(signal.SIGINT)
    for run in finish(processes, 1):
        assert "cannot reach the other shards" in run.stderr
        assert "Connection refused" in run.stderr.splitlines()[-1]
