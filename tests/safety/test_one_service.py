"""Before a run writes, its endpoints must be one service."""

import shutil
import signal

import pytest
from harness import connect, find_member, steady_reads, wait_until
from keeper_double import KeeperDouble, Op
from log_files import START_US, row
from other_data import OtherData, config, log_words, overwriting, top_level, tree_of
from servers import ZooKeeper, running_ensemble

QUICK = {"forceSync": "no"}


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    with ZooKeeper(tmp_path_factory.mktemp("empty"), QUICK) as server:
        yield server


def assert_named(result, *servers):
    last_line = result.expect(1).stderr.splitlines()[-1]
    assert "not one service" in last_line and "--force" in last_line
    assert all(server.host in last_line for server in servers)


@pytest.mark.parametrize("source", ["replay", "setup", "requests"])
def test_two_services_are_refused(bench, empty, server, live, source):
    settings, words = {
        "replay": (None, log_words(bench, overwriting(live.metadata))),
        "setup": (config(setup={"name": "clickhouse"}), ()),
        "requests": (config({"multi": {"set": {"path": live.metadata, "data": "x"}}}), ()),
    }[source]
    assert_named(bench.run(settings, *words, "-i", 9, "-h", f"{empty.host},{server.host}"),
                 empty, server)
    live.assert_unharmed()
    client = connect(empty)
    assert top_level(client) == set()
    client.stop()


def test_reading_two_services_writes_nothing_and_needs_nothing(bench):
    with KeeperDouble() as first, KeeperDouble() as second:
        bench.run(config(), "-i", 9, "-h", first.host, second.host).expect(0)
    assert first.opcodes[Op.CREATE] == second.opcodes[Op.CREATE] == 0


def test_forced_only_the_first_service_is_cleaned_up(bench, server, live):
    with KeeperDouble(delay_seconds=0.05) as slow:
        result = bench.run(config(setup={"name": "clickhouse"}), "-i", 9, "--force",
                           "-h", slow.host, server.host).expect(0)
    assert f"is not on {server.host}" in result.stderr and not slow.paths()
    live.assert_unharmed()


def test_a_copy_of_a_service_is_another_service(bench, tmp_path):
    with ZooKeeper(tmp_path / "original") as original:
        client = connect(original)
        client.create("/app")
        client.stop()
        shutil.copytree(original.folder / "version-2", tmp_path / "copy/version-2")
        with ZooKeeper(tmp_path / "copy") as copy:
            assert_named(bench.run(config(setup={"name": "r"}), "-i", 1,
                                   "-h", original.host, copy.host), original, copy)


def test_where_the_top_level_is_closed_its_nodes_tell(bench):
    settings = config(setup={"name": "open/r"}, iterations=1)
    with KeeperDouble(members=2) as service, KeeperDouble() as other:
        for double in (service, other):
            client = connect(double)
            client.create("/open")
            client.stop()
        service.inject("error", opcode=Op.CREATE, path="/keeper-bench-probe", value=-102)
        bench.run(settings, "-h", *service.hosts).expect(0)
        assert_named(bench.run(settings, "-h", *service.hosts, other.host), other)


def test_an_empty_service_with_a_closed_top_level_is_not_a_live_one(bench, server, live):
    with KeeperDouble() as closed:
        closed.inject("error", opcode=Op.CREATE, value=-102)
        settings = config({"set": {"path": live.metadata, "data": "x"}}, iterations=20)
        assert_named(bench.run(settings, "-h", closed.host, server.host), server)
    live.assert_unharmed()


@pytest.mark.parametrize("source", ["generated", "replay"])
def test_an_ensemble_loses_a_member_and_none_of_its_other_data(bench, tmp_path, source):
    with running_ensemble(tmp_path / "ensemble", settings=QUICK) as members:
        leader = find_member(members, "leader")
        members.sort(key=lambda member: member is leader)
        client = connect(leader)
        live = OtherData(client, "/clickhouse")
        if source == "generated":
            marker = "/clickhouse/bench"
            settings, words = config({"create": {"path": marker}}, {"name": "clickhouse/bench"},
                                     rate=300), ()
        else:
            marker = f"/clickhouse/replay{live.root}/tables"
            rows = [overwriting(live.metadata), *(
                row("Create", f"{live.root}/tables/n{index}", 1 + index % 6,
                    request_event_time=START_US + 10_000 * (index + 1)) for index in range(6000))]
            settings = {"report_delay": 0}
            words = *log_words(bench, rows), "--prefix", "/clickhouse/replay", "--speed", 1
        with steady_reads(members):
            process = bench.start(settings, *words, "--continue_on_errors", "-t", 120,
                                  "--output", "-", "-h", *(member.host for member in members))
            process.wait_for("Prepared")
        wait_until(lambda: len(client.get_children(marker)) > 20, "the first creates")
        members[0].send_signal(signal.SIGKILL)  # the one that has checked and set up
        goal = len(client.get_children(marker)) + 60
        wait_until(lambda: len(client.get_children(marker)) > goal, "creates after the loss")
        process.send_signal(signal.SIGINT)
        result = process.finish()
        client.set("/", b"")  # unlike a Sync, it makes the leader apply what it has committed
        assert result.json["ops"] > 20 and "Left on the server" not in result.stderr
        assert tree_of(client, "/clickhouse") == live.before and top_level(client) == {"clickhouse"}
        client.stop()
