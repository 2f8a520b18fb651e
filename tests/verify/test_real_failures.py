"""Real ZooKeeper: lost data is caught, and the failures that it survives raise no alarm.

FAILURE_ROUNDS=30 in the environment makes the ensemble's test a long one.
"""

import itertools
import os
import random
import shutil
import signal
import time

from harness import connected, find_member, steady_reads, wait_for_roles
from servers import ZooKeeper, running_ensemble
from verifying import LOAD, assert_passed, await_writes, start_verifying, violated

FAILURE_ROUNDS = int(os.environ.get("FAILURE_ROUNDS", 3))
SEED = 14


def await_probes(server, root, count):
    with connected(server) as client:
        await_writes(lambda: client.exists(f"{root}/first-0").version, count)


def test_a_server_restarted_from_an_older_copy_and_then_from_nothing(bench, tmp_path):
    with ZooKeeper(tmp_path / "server", {"preAllocSize": 64}) as server:
        data, copy = server.folder / "version-2", tmp_path / "copy"
        process, root = start_verifying(bench, [server.host], LOAD)
        await_probes(server, root, 1)
        server.send_signal(signal.SIGSTOP)
        shutil.copytree(data, copy)
        server.send_signal(signal.SIGCONT)
        await_probes(server, root, 3)
        server.kill()
        shutil.rmtree(data)
        copy.rename(data)
        server.start()
        process.wait_for("went back from version", 2)
        process.send_signal(signal.SIGINT)
        result = process.finish().expect(3)
        verification = result.json["verification"]
        assert "durability" in violated(result)
        assert 3 <= verification["lost_writes"] < verification["acknowledged_writes"]
        with connected(server) as client:
            assert client.get_children("/") == ["zookeeper"]

        process, root = start_verifying(bench, [server.host])
        await_probes(server, root, 3)
        server.kill()
        shutil.rmtree(data)
        server.start()
        process.wait_for("is gone, after it had reached", 2)
        process.send_signal(signal.SIGINT)
        verification = process.finish().expect(3).json["verification"]
        assert verification["lost_writes"] == verification["acknowledged_writes"] > 0


def kill_and_await_election(victim, others, chance):
    victim.kill()
    find_member(others, "leader")
    time.sleep(chance.uniform(0, 1))
    victim.launch()


def restart_at_once(victim, others, chance):
    victim.kill()
    victim.launch()


def freeze(victim, others, chance):
    """The longer ones pass syncLimit, so a leader wakes up deposed."""
    victim.send_signal(signal.SIGSTOP)
    time.sleep(chance.uniform(1, 5))
    victim.send_signal(signal.SIGCONT)


def test_an_ensemble_whose_members_are_killed_and_frozen_passes(bench, tmp_path):
    chance = random.Random(SEED)
    failures = itertools.cycle([
        (kill_and_await_election, "leader"), (freeze, "leader"), (restart_at_once, "follower"),
        (freeze, "follower"), (restart_at_once, "leader"), (kill_and_await_election, "follower")])
    with running_ensemble(tmp_path / "ensemble", settings={"syncLimit": 4}) as members:
        hosts = [each.host for each in members]
        with steady_reads(members):
            beside, _ = start_verifying(bench, hosts, LOAD)
            alone, root = start_verifying(bench, hosts)
        for fail, role in itertools.islice(failures, FAILURE_ROUNDS):
            leader = find_member(members, "leader")
            await_probes(leader, root, chance.randint(2, 10))
            followers = [each for each in members if each is not leader]
            victim = leader if role == "leader" else chance.choice(followers)
            fail(victim, [each for each in members if each is not victim], chance)
            wait_for_roles(members)
        # A member has 3 s to be compared, so its first session since a restart must be behind it.
        with steady_reads(members):
            for process in (beside, alone):
                process.send_signal(signal.SIGINT)
            results = [process.finish() for process in (beside, alone)]
    for result in results:
        verification = assert_passed(result)
        print(verification)
        assert verification["members_compared"] == 3
    assert results[0].json["sessions"]["disconnected"] > 0
