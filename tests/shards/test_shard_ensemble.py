"""Shards against three ZooKeepers, under Debian's mpirun where no shard needs a signal."""

import re
import signal

import pytest

from harness import connect, find_member, steady_reads, wait_until
from servers import running_ensemble
from sharding import CREATED, ROOT, count_sets, finish, top_level, workload
from small_load import wait_for_service

MPIRUN = (
    "mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--host",
    "localhost:3", "--mca", "btl", "self", "--mca", "oob_tcp_if_include", "lo", "-n", 3,
)


@pytest.fixture(scope="module")
def ensemble(tmp_path_factory):
    settings = {"forceSync": "no", "maxSessionTimeout": 60000}
    with running_ensemble(tmp_path_factory.mktemp("ensemble"), settings=settings) as members:
        yield members


def count_setting_sessions(members):
    """The load's sessions that have just sent a Set. The shards' extra ones have 10 s."""
    return sum(len(re.findall(r"lop=SETD,[^)]*\bto=30000\b", member.ask("cons")))
               for member in members)


@pytest.fixture
def follower_client(ensemble):
    client = connect(find_member(ensemble, "follower"))
    with steady_reads(ensemble):
        yield client
        client.retry(client.delete, ROOT, recursive=True)
        # mpirun may have killed a shard before it closed its session.
        wait_until(lambda: not top_level(client), "the status nodes to go")
    client.stop()
    client.close()


@pytest.fixture
def mpirun(bench, ensemble):
    hosts = ",".join(member.host for member in ensemble)
    return lambda config, *words: bench.run(
        config, *words, "--output", "r.json", "-h", hosts, launcher=MPIRUN)


def test_shards_share_one_tree_and_split_the_iterations(mpirun, shards, follower_client):
    run = mpirun(workload(), "-i", 1000, "--no-cleanup").expect(0)

    assert run.stderr.count(CREATED) == 1
    assert top_level(follower_client) == {ROOT[1:]}
    assert len(follower_client.get_children(ROOT)) == 5
    parts = [shards.result(index) for index in range(3)]
    assert [part["ops"] for part in parts] == [334, 333, 333]
    assert len({part["seed"] for part in parts}) == 3
    assert parts[0]["shard"]["run_id"] not in ("", "default")
    merged = shards.merge().expect(0).json
    assert (merged["ops"], merged["errors"], count_sets(follower_client)) == (1000, 0, 1000)
    assert [endpoint["sessions"] for endpoint in merged["endpoints"]] == [3, 3, 3]


def test_the_rate_is_a_total_and_the_loads_overlap(mpirun, shards, follower_client):
    mpirun(workload(), "--rate", 250, "-t", 2, "--no-cleanup").expect(0)

    merged = shards.merge().expect(0).json
    assert merged["ops"] == count_sets(follower_client)
    assert merged["ops"] + merged["pacing"]["unsent"] == 500
    assert merged["pacing"]["offered_rate"] == pytest.approx(250, rel=1e-3)
    assert sum(interval["offered"] for interval in merged["intervals"]) == pytest.approx(500, 1e-3)
    starts = [shards.result(index)["timestamp"] for index in range(3)]
    assert max(starts) < min(starts) + 2000


def test_nothing_is_left_on_the_server(mpirun, follower_client):
    run = mpirun(workload({"create": {"path": ROOT}}), "-i", 300).expect(0)
    assert run.stderr.count("---- Cleaning up test data ----") == 1
    assert top_level(follower_client) == set()


def test_a_failed_run_fails_mpirun_and_is_cleaned_up(mpirun, shards, follower_client):
    mpirun(workload({"get": {"path": f"{ROOT}/none"}}), "-i", 30).expect(1)
    assert ROOT[1:] not in top_level(follower_client)
    assert "ZNONODE" in shards.merge().expect(1).stderr


@pytest.mark.threaded
def test_the_barrier_survives_the_loss_of_the_leader(bench, shards, ensemble):
    config = workload(continue_on_error=True, threads=2)
    hosts = ",".join(member.host for member in ensemble)
    leader = find_member(ensemble, "leader")
    survivors = [member for member in ensemble if member is not leader]
    processes = [
        bench.start(config, "-t", 120, "--shard", f"{index}/3", "--output", "r.json", "-h", hosts,
                    name=f"{index}.yaml")
        for index in range(3)]
    for process in processes:
        wait_for_service(process)
    leader.kill()
    try:
        for process in processes:
            for member in ensemble:
                process.wait_for(f"lost the connection to {member.host}:")
        wait_until(lambda: count_setting_sessions(survivors) == 9, "all sessions to take load")
        with steady_reads(survivors):
            processes[2].send_signal(signal.SIGINT)
            finish(processes)
    finally:
        leader.start()

    merged = shards.merge().expect(0).json
    assert merged["status"] == "interrupted" and merged["outages"][-1]["recovered"]
    resumed = [sum(outage["sessions_resumed"] for outage in result["outages"])
               for result in (merged, *map(shards.result, range(3)))]
    assert resumed[0] == sum(resumed[1:]) >= 9
    assert merged["sessions"]["resumed"] >= 9 and merged["sessions"]["lost"] == 0
    client = connect(survivors[0])
    assert top_level(client) == set()
    client.stop()
    client.close()
