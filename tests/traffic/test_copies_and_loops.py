"""One log as several times its load."""

import signal

import pytest
from harness import connected, find_member, steady_reads, wait_for_roles, wait_until
from log_files import DATA, START_US, row, write_log
from recording import tree_of
from servers import running_ensemble

SAMPLE, SAMPLE_CHECKED = DATA / "logs/full.native.zst", 6551
LIFE = [row("Get", "/app/old"), row("Create", "/app/lock", is_ephemeral=1),
        row("Exists", "/app/lock", session=2), row("Remove", "/app/old", session=2),
        row("Create", "/top"), row("Create", "/app/n-", is_sequential=1),
        row("Get", "/app/n-0000000007")]


@pytest.fixture
def life(tmp_path):
    """Each of its requests gets another result if the tree or the sessions are not made anew."""
    return write_log(tmp_path / "life.tsv", LIFE)


def assert_faithful(document, checked):
    played = document["replay"]
    assert (played["checked"], played["mismatches"]) == (checked, [])
    assert document["accounting"]["planned"] == played["requests"]


@pytest.mark.threaded
def test_copies_of_a_real_recording_on_two_threads(replay, server, kazoo):
    document = replay(server, SAMPLE, "--copies", 3, "--threads", 2).json
    assert_faithful(document, 3 * SAMPLE_CHECKED)
    assert (document["replay"]["copies"], document["client"]["threads"]) == (3, 2)
    assert document["replay"]["requests"] == document["replay"]["log_requests"]
    assert tree_of(kazoo) == {}


def test_each_copy_has_its_own_subtree_and_sessions(replay, server, kazoo, life):
    document = replay(server, life, "--copies", 12, "--prefix", "/p", "--no-cleanup").json
    assert_faithful(document, 12 * len(LIFE))
    assert document["endpoints"][0]["sessions"] == document["replay"]["log_sessions"] == 24
    assert set(kazoo.get_children("/p")) == {f"copy-{number}" for number in range(12)}
    assert set(tree_of(kazoo, "/p/copy-11")) == {"/app", "/top", "/app/n-0000000007"}


def test_paced_copies_are_staggered(bench, zookeeper, tmp_path):
    """They start 1.5 s apart, which a stall does not undo."""
    log = write_log(tmp_path / "log.tsv", [
        row("Create", "/first"), row("Get", "/first", request_event_time=START_US + 90_000_000)])
    process = bench.start(None, "--input-request-log", log, "--copies", 3, "--speed", 2,
                          "--no-cleanup", "-h", zookeeper.host)
    with connected(zookeeper) as client:
        made_ms = [wait_until(lambda: client.exists(f"/copy-{number}/first"), "a copy").ctime
                   for number in range(3)]
    process.send_signal(signal.SIGINT)
    process.finish().expect(0)
    assert made_ms == sorted(made_ms) and made_ms[2] - made_ms[0] > 1000


@pytest.mark.threaded
@pytest.mark.parametrize("words", [(), ("--prefix", "/a/b"), ("--copies", 3), ("--speed", 1)])
def test_every_loop_gets_the_recorded_results(replay, server, kazoo, life, words):
    document = replay(server, life, "--loop", 4, *words).json
    assert_faithful(document, 4 * len(LIFE) * document["replay"]["copies"])
    assert document["replay"]["loops"] == 4
    assert document["sessions"]["disconnected"] == 0 and document["outages"] == []
    assert tree_of(kazoo) == {}


@pytest.mark.punctual
def test_the_resetting_is_off_the_clock(bench, zookeeper):
    filled = bench.write("raw.tsv", "session_id\top_num\tpath\terror\tStat Num Children\n"
                                    "1\tCreate\t/app/new\tZOK\t\n1\tList\t/app\tZOK\t20000\n")
    result = bench.measure(zookeeper, None, "--input-request-log", filled, "--loop", 3)
    assert (result.json["replay"]["prepared_nodes"], result.json["ops"]) == (20000, 6)
    # Two of the three times that the tree is made and removed lie between the loops.
    assert result.json["duration_seconds"] < result.wall_seconds / 3


@pytest.mark.punctual
def test_limits_count_over_all_loops(bench, replay, zookeeper, life):
    counted = replay(zookeeper, life, "--loop", 0, "-i", 30).json
    assert (counted["ops"], counted["replay"]["loops"], counted["status"]) == (30, 5, "completed")
    timed = replay(zookeeper, life, "--loop", 0, "-t", 0.1, "--warmup", 0.3, "--speed", 1).json
    assert timed["duration_seconds"] >= 0.1 and timed["warmup_requests"] > 0
    assert_faithful(timed, timed["ops"])


def test_a_signal_ends_the_loops_and_leaves_nothing(bench, zookeeper, life):
    process = bench.start(None, "--input-request-log", life, "--loop", 0, "-t", 60, "-d", 0.02,
                          "--output", "-", "-h", zookeeper.host)
    process.wait_for("Requests executed", 3)
    process.send_signal(signal.SIGINT)
    assert process.finish().expect(0).json["status"] == "interrupted"
    with connected(zookeeper) as client:
        assert tree_of(client) == {}


def test_loops_do_not_reset_a_tree_that_is_not_theirs(bench, server, kazoo, life):
    kazoo.create("/app/old", b"precious", makepath=True)
    refused = bench.run(None, "--input-request-log", life, "--loop", 2, "--force",
                        "-h", server.host)
    assert "--prefix" in refused.expect(1).stderr
    assert tree_of(kazoo) == {"/app": b"", "/app/old": b"precious"}


def test_shards_divide_the_copies(bench, zookeeper, life):
    words = ["--input-request-log", life, "--loop", 2, "--no-cleanup", "--run-id", "copies",
             "--output", "r.json", "-h", zookeeper.host]
    shards = [bench.start(None, *words, "--copies", 5, "--shard", f"{index}/2")
              for index in range(2)]
    for shard in shards:
        shard.finish().expect(0)
    merged = bench.run(None, "merge", "r.shard-0.json", "r.shard-1.json", "--output", "-").expect(0)
    assert_faithful(merged.json, 2 * 5 * len(LIFE))
    assert merged.json["replay"]["copies"] == 5 and len(merged.json["replay"]["inputs"]) == 1
    with connected(zookeeper) as client:
        assert set(client.get_children("/shard-1")) == {"copy-1", "copy-3"}
    too_few = bench.run(None, *words, "--copies", 1, "--shard", "0/2").expect(2)
    assert "total of all 2 shards" in too_few.stderr


def wait_for_loops(client, path, count):
    """Until the node has been made anew that often."""
    creations = set()

    def has_seen_all():
        if stat := client.exists(path):
            creations.add(stat.czxid)
        return len(creations) > count

    wait_until(has_seen_all, "further loops")


@pytest.mark.threaded
@pytest.mark.parametrize("victim", ["follower", "leader"])
def test_loops_on_an_ensemble_with_other_data_that_loses_a_member(bench, life, tmp_path, victim):
    reads = write_log(tmp_path / "reads.tsv", [row("Exists", "/app", session=n) for n in range(9)])
    with running_ensemble(tmp_path / "ensemble", settings={"forceSync": "no"}) as members:
        lost = find_member(members, victim)
        others = [member for member in members if member is not lost]
        words = ["--prefix", "/p", "--output", "-", "-h", *(member.host for member in members)]
        with steady_reads(members), connected(others[0]) as client:
            client.create("/other/data", b"precious", makepath=True)
            healthy = bench.run(None, "--input-request-log", reads, "--loop", 30, *words).expect(0)
            assert_faithful(healthy.json, 30 * 9)

            process = bench.start(None, "--input-request-log", life, "--loop", 0, "--copies", 3,
                                  "-t", 60, "-d", 0.01, "--continue_on_errors", *words)
            process.wait_for("Requests executed", 3)
        lost.kill()
        wait_for_roles(others)
        with steady_reads(others), connected(others[0]) as client:
            wait_for_loops(client, "/p/copy-0/app", 2)
            process.send_signal(signal.SIGINT)
            document = process.finish().expect(0).json
            client.sync("/")
            assert tree_of(client) == {"/other": b"", "/other/data": b"precious"}
    assert document["replay"]["loops"] > 1 and document["status"] == "interrupted"
    assert len(document["outages"]) <= 2 and document["sessions"]["disconnected"] <= 12
