"""The built-in scenarios: on both servers, through failures, and broken on purpose."""

import re
import signal
import time

import pytest
from harness import CHECKOUT, connected, find_member, steady_reads, wait_until
from keeper_double import KeeperDouble, Op, ZooKeeperDouble
from scripting import BUILTINS, run_script, settings, top_level
from servers import running_ensemble

TIMINGS = {"lock": {"wait", "hand-over"}, "election": {"without a leader"},
           "counter": {"increment"}, "queue": {"put to take"}, "registry": {"watcher knows"},
           "churn": {"open"}, "clickhouse-insert": {"commit", "replica follows"}}
QUICK = {"registry": {"life": 0.01}, "clickhouse-insert": {"keep": 5}, "queue": {"max_length": 5}}
WORKERS = 8


def builtin(name, connections=None, **more):
    params = {"scenario": {"params": QUICK[name]}} if name in QUICK else {}
    return settings(connections, workload=name, concurrency=WORKERS, **params, **more)


def source_of(name):
    return (CHECKOUT / f"examples/scenarios/{name}.lua").read_text()


def assert_sound(document):
    scenario = document["scenario"]
    assert scenario["check"] == "ran"
    assert scenario["violations"] == scenario["failed_iterations"] == 0


def test_workloads_lists_and_prints_them(bench):
    listed = bench.run(None, "workloads").expect(0).stdout
    assert set(BUILTINS) <= {line.split()[0] for line in listed.splitlines()}
    assert bench.run(None, "workloads", "lock").expect(0).stdout == source_of("lock")


@pytest.mark.threaded
@pytest.mark.parametrize("name", BUILTINS)
def test_each_runs_and_times_what_it_promises(bench, server, kazoo, name):
    document = bench.measure(server, builtin(name), "-i", 14 if name == "election" else 60,
                             "--threads", 2, "--strict").json
    assert_sound(document)
    assert set(document["scenario"]["timings"]) == TIMINGS[name] | {"iteration"}
    assert document["errors"] == 0 and top_level(kazoo) == set()


def test_the_registry_can_use_a_persistent_watch(bench, server):
    # 20 lives and then a pause, as the end of a run does not wait for events on their way.
    stages = [{"seconds": 0.25, "from": 80}, {"seconds": 100, "from": 0}]
    process = bench.start(builtin("registry", rate_stage=stages, report_delay=0.1), "-t", 100,
                          "--param", "watch=persistent", "--output", "-", "-h", server.host)
    process.wait_for(f"watcher knows: {20 * 6} times")
    process.send_signal(signal.SIGINT)
    document = process.finish().expect(0).json
    assert document["scenario"]["iterations"] == 20
    assert "List" not in document["per_op_results"]
    assert document["scenario"]["timings"]["watcher knows"]["total_requests"] == 20 * 6


def test_kazoos_lock_and_ours_exclude_each_other(bench, zookeeper):
    config = builtin("lock", setup={"node": {"name": "app", "node": {"name": "lock"}}})
    process = bench.start(config, "--param", "path=/app/lock", "-t", 100, "--output", "-",
                          "-h", zookeeper.host)
    process.wait_for("Prepared")
    with connected(zookeeper) as client:
        wait_until(lambda: client.exists("/app/lock").version, "our first holder")
        versions = []
        for _ in range(10):
            with client.Lock("/app/lock"):
                before = client.exists("/app/lock").version
                time.sleep(0.02)
                versions.append((before, client.exists("/app/lock").version))
    process.send_signal(signal.SIGINT)
    assert_sound(process.finish().expect(0).json)
    # Each of our holders raises the version.
    assert all(before == after for before, after in versions) and len(set(versions)) > 5


def test_contenders_that_a_step_of_a_search_cut_off_do_not_block_the_next(bench, double):
    config = settings({"operation_timeout_ms": 2000}, workload="lock", concurrency=50)
    document = bench.run(config, "--param", "hold=0.2", "--find-max-rate", "--rate", 50, "-t", 1,
                         "--output", "-", "-h", double.host).json
    overloaded, lighter = document["search"]["steps"]
    assert overloaded["verdict"] == "errors" and lighter["achieved_rate"] > 0
    assert document["scenario"]["violations"] == 0


@pytest.mark.parametrize("name, right, wrong", [
    ("lock", 'found and path .. "/" .. found', "nil"),
    ("lock", '{"set", path, own, version = version}', '{"check", path}'),
    ("election", 'found and path .. "/" .. found', "nil"),
    ("counter", ", {version = stat.version}", ""),
    ("queue", "if zk:remove(item) then", "if zk:remove(item) or true then"),
    ("registry", "bench.retry(zk.remove, zk, node)", "true"),
    ("churn", "{ephemeral = true}", "{}"),
    ("clickhouse-insert", '{"create", block, part}', '{"check", path}'),
], ids=lambda value: value if value in BUILTINS else "")
def test_a_broken_recipe_is_caught(bench, zookeeper, name, right, wrong):
    assert source_of(name).count(right) == 1
    result = run_script(bench, zookeeper, source_of(name).replace(right, wrong), "-c", 16,
                        "-i", 16 if name in ("election", "registry") else 50,
                        *(("--param", "patience=0.1") if name == "churn" else ()))
    assert result.expect(3).json["scenario"]["violations"] > 0


@pytest.mark.parametrize("kind", [KeeperDouble, ZooKeeperDouble])
@pytest.mark.parametrize("name", BUILTINS)
def test_each_stays_right_when_replies_are_lost(bench, name, kind):
    """Each fault applies a write, and breaks the connection in place of the reply."""
    with kind(members=2) as double:
        config = builtin(name, continue_on_error=True)
        process = bench.start(config, "-t", 100, "--output", "-", "-h", *double.hosts)
        process.wait_for("Prepared")
        for opcode in Op.CREATE, Op.MULTI, Op.SET, Op.REMOVE:
            double.inject("wrong_xid", opcode=opcode, after=3, times=3)
        served = sum(double.opcodes.values())
        wait_until(lambda: sum(double.opcodes.values()) > served + 150, "some load")
        double.hang_up()
        wait_until(lambda: sum(double.opcodes.values()) > served + 350, "more load")
        double.clear_faults()
        process.send_signal(signal.SIGINT)
        document = process.finish().expect(0).json
    assert_sound(document)
    assert document["errors"] > 0 and document["sessions"]["disconnected"] > 0
    assert double.violations == [] and not double.paths()


def wait_for_a_new_iteration(process):
    """One that begins after this call, and succeeds."""
    def counts():
        return [int(count) for count in re.findall(r"  iteration: (\d+) times", process.stderr)]

    fresh = len(counts()) + 1  # the very next report may have been counted already
    wait_until(lambda: process.has_ended() or counts()[fresh:], "a fresh report")
    wait_until(lambda: process.has_ended() or counts()[-1] > counts()[fresh] + WORKERS,
               "more iterations than can have been under way")
    assert not process.has_ended(), process.stderr[-4000:]


def test_all_go_on_through_the_loss_of_a_real_leader(bench, tmp_path):
    with running_ensemble(tmp_path / "ensemble", settings={"forceSync": "no"}) as members:
        leader = find_member(members, "leader")
        survivors = [member for member in members if member is not leader]
        with connected(survivors[0]) as client:
            client.create("/other/data", b"precious", makepath=True)
        processes = [
            bench.start(builtin(name, continue_on_error=True, report_delay=0.1), "--rate", 20,
                        "-t", 100, "--output", "-", "-h", *(member.host for member in members),
                        name=f"{name}.yaml") for name in BUILTINS]
        for process in processes:
            process.wait_for("ms, max ", 3)
        leader.kill()
        for process in processes:
            wait_for_a_new_iteration(process)  # each writes, which takes a new leader
        with steady_reads(survivors):
            for process in processes:
                process.send_signal(signal.SIGINT)
            documents = [process.finish().expect(0).json for process in processes]
        for document in documents:
            assert_sound(document)
            outages = document["endpoints"][members.index(leader)]["outages"]
            assert outages and not outages[-1]["recovered"]
        with connected(survivors[0]) as client:
            assert top_level(client) == {"other"} and client.get("/other/data")[0] == b"precious"
