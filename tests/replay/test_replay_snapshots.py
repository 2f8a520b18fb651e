"""--setup-nodes-snapshot-path, from the command line to a server that boots from the file."""

import shutil

import pytest
from log_files import DATA, row
from replaying import SAMPLE, SAMPLE_CHECKED, fidelity
from servers import ZooKeeper
from snapshot_files import read_keeper

LOG = [
    row("Get", "/r/a"), row("Get", "/r/none", error="ZNONODE"),
    row("Create", "/r/queue/item-", is_sequential=1), row("Get", "/r/queue/item-0000000041"),
]
INFERRED = {"/r", "/r/a", "/r/queue"}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "snapshots").mkdir()
    return tmp_path / "snapshots"


@pytest.fixture
def write_snapshot(bench, log_flag):
    """Gives the new files, having checked that the others are as they were."""

    def run(folder, log, *words):
        before = contents(folder)
        bench.run(None, *log_flag(log), "--setup-nodes-snapshot-path", folder, *words).expect(0)
        after = contents(folder)
        assert before.items() <= after.items()
        return sorted(after.keys() - before.keys())

    return run


def test_a_new_keeper_snapshot(write_snapshot, folder):
    (path,) = write_snapshot(folder, LOG)
    file = read_keeper(path)
    assert file.version == 5
    assert {name for name in file.nodes if not name.startswith("/keeper")} == {"/", *INFERRED}
    assert (file.nodes["/r"].num_children, file.nodes["/r/queue"].seq_num) == (2, 41)


@pytest.mark.parametrize("version", [3, 5, 6, 7, 9])
def test_an_updated_keeper_snapshot_keeps_what_it_had(write_snapshot, folder, version):
    shutil.copytree(DATA / f"snapshots/synthetic-v{version}", folder, dirs_exist_ok=True)
    (old,) = map(read_keeper, folder.iterdir())
    (new,) = map(read_keeper, write_snapshot(folder, LOG))
    assert (new.version, new.acls, new.sessions) == (version, old.acls, old.sessions)
    assert new.index > old.index and new.cluster_config is None
    assert new.nodes.keys() - old.nodes.keys() == INFERRED
    kept = {path: node for path, node in old.nodes.items() if path != "/"}
    assert {path: new.nodes[path] for path in kept} == kept
    assert new.nodes["/r/queue"].seq_num == 41


@pytest.mark.parametrize("name", ["keeper", "zookeeper"])
def test_a_second_run_writes_nothing(write_snapshot, folder, name):
    assert len(write_snapshot(folder, LOG, "--snapshot-format", name)) == 1
    assert write_snapshot(folder, LOG) == []


def test_a_dry_run_writes_nothing(write_snapshot, folder):
    assert write_snapshot(folder, LOG, "--dry-run") == []


def test_zookeeper_boots_from_the_snapshot_and_replays_the_sample(write_snapshot, replay, tmp_path):
    folder = tmp_path / "zookeeper/version-2"
    folder.mkdir(parents=True)
    write_snapshot(folder, SAMPLE, "--snapshot-format", "zookeeper")
    with ZooKeeper(folder.parent, {"forceSync": "no"}) as booted:
        result = replay(booted, SAMPLE, "--no-prepare")
    summary = result.json["replay"]
    assert (summary["checked"], summary["prepared_nodes"], summary["missing_nodes"]) == (
        SAMPLE_CHECKED, 0, 0)
    assert fidelity(result) >= 0.99
