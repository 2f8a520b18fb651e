"""--verify passes on services that keep their guarantees, beside every kind of load."""

import json
import signal

import pytest
from harness import CHECKOUT, connected, wait_until
from keeper_double import Error, KeeperDouble, Op, RaftKeeperDouble, ZetcdDouble, ZooKeeperDouble
from verifying import LOAD, ROOT_PREFIX, assert_passed, await_writes, start_verifying

QUICK_TIMEOUTS = {"connections": {"operation_timeout_ms": 500}}


def stop(process):
    process.send_signal(signal.SIGINT)
    return process.finish()


@pytest.mark.parametrize("personality",
                         [KeeperDouble, ZooKeeperDouble, RaftKeeperDouble, ZetcdDouble])
def test_broken_connections_and_expired_sessions_are_no_violation(bench, personality):
    with personality(members=3) as double:
        process, root = start_verifying(bench, double.hosts, QUICK_TIMEOUTS)
        nodes = [double.tree.nodes[f"{root}/first-{probe}"] for probe in range(3)]

        def await_all():
            await_writes(lambda: min(node.version for node in nodes), 2)

        await_all()
        if personality is RaftKeeperDouble:  # its members' zxids drift apart
            for member, drift in zip(double.members, (0, 1000, 30)):
                double.call(member.raised_after.extend, [double.tree.zxid] * drift)
        for fail in (double.hang_up, lambda: double.hang_up(double.members[1]),
                     double.expire_sessions):
            fail()
            await_all()
        for kind in ("never_answer", "hang_up"):  # the first write is applied, and the second not
            fault = double.inject(kind, Op.MULTI, times=3, path=f"{root}/second-0")
            wait_until(lambda: fault.hits == 3, "writes in doubt")
        verification = assert_passed(stop(process))
        assert double.paths() == []
    assert double.violations == []
    assert verification["members_compared"] == 3
    assert 0 < verification["doubtful_applied"] < verification["doubtful_writes"]
    assert verification["acknowledged_writes"] + verification["doubtful_applied"] == sum(
        node.version for node in nodes)


def test_a_pause_of_the_client_is_no_violation_and_sessions_are_seen_to_expire(bench):
    # Only a first session that lasts a second is left to expire, so a stall must not end it.
    with ZooKeeperDouble(members=2, session_timeout_ms=(2500, 2500)) as double:
        process, root = start_verifying(bench, double.hosts)
        node = double.tree.nodes[f"{root}/first-0"]
        await_writes(lambda: node.version, 20)
        process.send_signal(signal.SIGSTOP)
        wait_until(lambda: not double.sessions.entries, "all sessions to expire")
        process.send_signal(signal.SIGCONT)
        await_writes(lambda: node.version, 3)
        assert assert_passed(stop(process))["expiries_seen"] > 0
        assert double.paths() == []


def test_a_service_that_is_not_back_is_undecided(bench):
    with ZooKeeperDouble() as double:
        process, root = start_verifying(bench, double.hosts, QUICK_TIMEOUTS, "--html", "page.html")
        await_writes(lambda: double.tree.nodes[f"{root}/first-0"].version, 5)
        double.stop_serving(double.members[0])
        result = stop(process).expect(3)
    assert result.json["verification"]["verdict"] == "undecided"
    assert "Verification is undecided: the service did not serve" in result.stderr
    assert f"the probes' tree {root} is left on the server" in result.stderr
    assert "<h3>Undecided</h3>" in (bench.folder / "page.html").read_text()


def test_a_member_that_is_down_is_named_and_not_compared(bench):
    with ZooKeeperDouble(members=3) as double:
        double.stop_serving(double.members[0])
        process, _ = start_verifying(bench, double.hosts, None, "--allow-down", "-t", "0.5")
        result = process.finish()
        assert double.paths() == []
    verification = assert_passed(result)
    assert verification["members_compared"] == 2
    assert verification["unreachable_members"] == double.host
    assert f"not compared: {double.host}" in result.stderr


@pytest.mark.parametrize("opcode, check, feature", [(Op.SYNC, "read_after_sync", "Sync"),
                                                    (Op.CREATE, "ephemerals", "ephemeral nodes")])
def test_a_check_whose_feature_is_missing_is_skipped(bench, opcode, check, feature):
    with KeeperDouble() as double:
        double.inject("error", opcode, path=ROOT_PREFIX, value=Error.UNIMPLEMENTED)
        result = bench.measure(double, None, "--verify", "-t", "0.3")
    assert result.json["verification"]["checks"][check] == {
        "checked": 0, "violations": 0, "skipped": f"the server has no {feature}"}
    assert f"the server has no {feature}" in result.stderr


def test_a_check_that_is_never_answered_is_undecided(bench):
    with KeeperDouble() as double:
        double.inject("error", Op.CREATE, path=ROOT_PREFIX, value=Error.NO_AUTH)
        result = bench.run(QUICK_TIMEOUTS, "--verify", "-t", "0.1", "-h", double.host).expect(3)
    assert "answered no probe that checks ephemerals" in result.stderr
    assert f"{double.host}: ZNOAUTH" in result.stderr


@pytest.mark.threaded
def test_the_probes_are_in_no_figure_and_their_tree_goes_despite_no_cleanup(bench, server, kazoo):
    result = bench.measure(server, {**LOAD, "verify": True}, "-i", 20, "--no-cleanup")
    assert_passed(result)
    assert (result.json["ops"], set(result.json["per_op_results"])) == (20, {"Set"})
    assert kazoo.exists("/load").version == 20
    assert set(kazoo.get_children("/")) - {"keeper", "zookeeper"} == {"load"}


def test_beside_a_replay(bench, zookeeper):
    log = CHECKOUT / "tests/data/logs/excerpt.native.zst"
    result = bench.measure(zookeeper, None, "--verify", "--input-request-log", log)
    assert_passed(result)
    assert result.json["replay"]["unexpected"] == 0


def test_beside_a_rate_search(bench, zookeeper):
    result = bench.run(LOAD, "--verify", "--find-max-rate", "-t", 0.1,
                       "--threshold", "p50<=0.001ms", "--output", "-", "-h", zookeeper.host)
    assert "no rate passed" in result.expect(3).stderr
    assert result.json["verification"]["verdict"] == "pass"


def test_shards_below_a_chroot_merge_their_verdicts_and_leave_nothing(bench):
    with ZooKeeperDouble(members=2) as double, connected(double) as client:
        client.create("/app")
        bench.write("config.yaml", LOAD)
        shards = [bench.start(bench.folder / "config.yaml", "--verify", "--shard", f"{index}/2",
                              "--run-id", "v", "-t", 0.5, "--output", "r.json",
                              "-h", ",".join(double.hosts) + "/app") for index in range(2)]
        for shard in shards:
            shard.finish().expect(0)
        assert double.paths() == ["/app"]
        assert not any(path.startswith(ROOT_PREFIX) for path in double.acls)
    names = ["r.shard-0.json", "r.shard-1.json"]
    parts = [json.loads((bench.folder / name).read_text()) for name in names]

    def merge():
        return bench.run(None, "merge", *names, "--output", "-")

    assert assert_passed(merge())["acknowledged_writes"] == sum(
        part["verification"]["acknowledged_writes"] for part in parts)
    parts[1]["verification"]["verdict"] = "fail"
    parts[1]["verification"]["checks"]["watches"]["violations"] = 1
    bench.write(names[1], json.dumps(parts[1]))
    assert "broke its guarantees (watches)" in merge().expect(3).stderr
    del parts[1]["verification"]
    bench.write(names[1], json.dumps(parts[1]))
    assert merge().expect(3).json["verification"]["verdict"] == "undecided"


def test_compare_takes_it_for_the_same_workload_and_gates_on_its_verdict(bench, zookeeper):
    bench.write("base.json", bench.measure(zookeeper, LOAD, "-i", 5).stdout)
    document = bench.measure(zookeeper, LOAD, "-i", 5, "--verify").json
    bench.write("new.json", json.dumps(document))
    words = ("compare", "base.json", "--to", "new.json", "--max-regression", 99)
    compared = bench.run(None, *words)
    assert "verif" not in compared.stdout + compared.stderr
    document["verification"]["verdict"] = "fail"
    bench.write("new.json", json.dumps(document))
    compared = bench.run(None, *words).expect(3)
    assert "new.json did not pass its verification" in compared.stdout + compared.stderr


def test_a_dry_run_names_the_root_and_connects_to_nothing(bench):
    with KeeperDouble() as double:
        result = bench.run(None, "--verify", "--dry-run", "-h", double.host).expect(0)
    assert f"{ROOT_PREFIX}*" in result.stderr and "Verification: alone" in result.stderr
    assert double.connections == []


@pytest.mark.parametrize("words", [("-i", 5), ("--rate", 5), ("--threshold", "p99<=1ms"),
                                   ("--find-max-rate",), ("--warmup", 1)])
def test_alone_it_refuses_what_only_a_load_could_obey(bench, closed_host, words):
    result = bench.run(None, "--verify", *words, "-h", closed_host).expect(2)
    assert "--verify runs alone" in result.stderr


def test_separate_services_are_refused_even_by_force(bench):
    with KeeperDouble() as one, KeeperDouble() as other:
        for words in ((), ("--force",)):
            result = bench.run(None, "--verify", *words, "-h", one.host, other.host).expect(1)
            assert "one service" in result.stderr.splitlines()[-1]
        assert not any(path.startswith(ROOT_PREFIX) for path in (*one.acls, *other.acls))


def test_a_tree_that_cannot_be_finished_is_removed(bench):
    with KeeperDouble() as double:
        double.inject("error", Op.MULTI, after=1, times=1, value=Error.NO_AUTH)
        result = bench.run(None, "--verify", "--output", "-", "-h", double.host).expect(1)
        assert any(path.startswith(ROOT_PREFIX) for path in double.acls) and double.paths() == []
    assert "--verify needs a root of its own" in result.stderr
    assert "verification" not in result.json


def test_a_late_endpoint_of_another_service_raises_no_alarm_even_by_force(bench):
    with ZooKeeperDouble() as ours, ZooKeeperDouble() as foreign:
        foreign.stop_serving(foreign.members[0])
        process, _ = start_verifying(bench, [ours.host, foreign.host], LOAD, "--allow-down",
                                     "--force")
        foreign.start_serving(foreign.members[0])
        wait_until(lambda: foreign.opcodes[Op.SYNC] > 8, "several looks at the other service")
        verification = assert_passed(stop(process))
    assert verification["unreachable_members"] == foreign.host
    assert foreign.opcodes[Op.SET] == foreign.opcodes[Op.MULTI] == 0 and not ours.paths()


@pytest.mark.parametrize("config, meant", [
    ({**LOAD, "verfy": True}, "verify"), ({"verify": True, "generater": LOAD["generator"]},
                                          "generator")])
def test_a_misspelt_key_cannot_switch_off_the_checks_or_the_load(bench, closed_host, config, meant):
    result = bench.run(config, "-t", 1, "-h", closed_host).expect(2)
    assert f"did you mean '{meant}'?" in result.stderr.splitlines()[-1]
