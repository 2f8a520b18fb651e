"""With a chroot, nothing outside it is touched, and paths are as the user wrote them."""

import pytest
from harness import CHECKOUT
from log_files import row, write_log
from small_load import ROOT, workload

MIXED = {
    "create": {"path": ROOT, "remove_factor": 0.3},
    "get": {"path": {"children_of": ROOT}, "watch_probability": 1},
    "list": {"path": "/", "watch_probability": 1},
    "set": {"path": f"{ROOT}/item", "data": "changed"},
    "multi": {"create": {"path": ROOT}, "set": {"path": f"{ROOT}/item", "data": "both"}},
}


@pytest.fixture
def app(server, kazoo):
    """The hosts with a chroot. A twin of the load's tree stands outside it, and must not change."""
    kazoo.create("/apps/one", makepath=True)
    kazoo.create(f"{ROOT}/item", b"precious", makepath=True, ephemeral=True)
    before = kazoo.get(ROOT), kazoo.get(f"{ROOT}/item"), kazoo.get("/apps")
    yield f"{server.host}/apps/one"
    assert (kazoo.get(ROOT), kazoo.get(f"{ROOT}/item"), kazoo.get("/apps")) == before
    assert kazoo.exists("/apps/one")


def test_a_generated_load_stays_below_its_chroot(bench, kazoo, app):
    document = bench.run(workload(MIXED), "-i", 400, "--no-cleanup", "-h", app).expect(0).json
    assert document["errors"] == 0 and document["watch_delay"]["total_requests"] > 0
    assert kazoo.get(f"/apps/one{ROOT}/item")[1].version > 50
    bench.run(workload(MIXED), "-i", 50, "-h", app).expect(0)
    assert kazoo.get_children("/apps/one") == []


def test_a_replay_stays_below_its_chroot_and_as_faithful(bench, kazoo, app):
    result = bench.run(None, "--input-request-log", CHECKOUT / "examples/requests.tsv",
                       "--output", "-", "-h", app).expect(0)
    assert result.json["replay"]["unexpected"] == 0 < result.json["replay"]["checked"]
    assert kazoo.get_children("/apps/one") == []


def test_no_recorded_request_removes_the_chroot_or_makes_a_sibling_of_it(bench, app):
    log = write_log(bench.folder / "log.tsv", [
        row("Remove", "/", error=None), row("Create", "/", is_sequential=1, error=None),
        row("Get", "/")])
    bench.run(None, "--input-request-log", log, "--no-prepare", "--force", "--continue_on_errors",
              "-h", app).expect(0)


def test_the_guard_sees_live_data_below_the_chroot(bench, kazoo, app):
    kazoo.create(f"/apps/one{ROOT}/theirs", ephemeral=True, makepath=True)
    assert f"{ROOT}/theirs" in bench.run(workload(), "-i", 1, "-h", app).expect(1).stderr
    assert kazoo.exists(f"/apps/one{ROOT}/theirs")


def test_the_guard_knows_a_stopped_system_below_a_chroot(bench, server, kazoo):
    kazoo.create("/kafka/brokers/ids", makepath=True)
    config = workload({"get": {"path": "/"}}, setup={"node": {"name": "brokers"}})
    result = bench.run(config, "-i", 1, "-h", f"{server.host}/kafka").expect(1)
    assert "--force" in result.stderr and kazoo.exists("/kafka/brokers/ids")


def test_a_missing_chroot_is_named_and_not_made(bench, server, kazoo):
    result = bench.run(workload(), "-i", 1, "-h", f"{server.host}/absent").expect(1)
    assert "the chroot /absent does not exist" in result.stderr and not kazoo.exists("/absent")


@pytest.mark.parametrize("settings, place", [
    ({"chroot": "/app"}, " chroot: "),
    ({"connections": {"chrot": "/app"}}, "connections.chrot"),
    ({"connections": {"root": "/app"}}, "connections.root"),
    ({"conections": {"chroot": "/app"}}, "conections.chroot"),
    ({"connections": {"@chroot": "/app"}}, "an attribute cannot give 'chroot'"),
])
def test_a_chroot_that_would_be_ignored_is_refused(bench, closed_host, settings, place):
    result = bench.run({**workload(), **settings}, "-i", 1, "-h", closed_host).expect(2)
    assert place in result.stderr.splitlines()[-1]


def test_a_key_named_root_may_still_be_a_variable_or_part_of_another_section(bench, closed_host):
    config = workload({"get": {"path": "${root}"}}, root=ROOT, auxiliary={"root": "/other"})
    assert "Chroot" not in bench.run(config, "--dry-run", "-h", closed_host).expect(0).stderr
