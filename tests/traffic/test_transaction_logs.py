"""The data folder of a real ZooKeeper as a log, with its own tools as witnesses."""

import collections
import gzip
import re
import shutil
import struct
from types import SimpleNamespace

import pytest
from harness import connected, wait_until
from log_files import DATA, read_rows, skips, summarise
from recording import CuratorRecipes, KazooRecipes, java_tool, tree_of, zookeeper_with_ttl

QUICK_EXPIRY = "-Dznode.container.checkIntervalMs=100"
UNUSED_EXPIRY = "-Dznode.container.maxNeverUsedIntervalMs=10000"  # a closing latch can leave one
SNAPSHOT_END = b"\0\0\0\1/"


def zxid_of(path):
    return int(path.suffix[1:], 16)


def by_zxid(paths):
    return sorted(paths, key=zxid_of)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """A stopped server's files, and the tree that it ended with."""
    folder = tmp_path_factory.mktemp("origin")
    with zookeeper_with_ttl(folder, QUICK_EXPIRY, UNUSED_EXPIRY, snapCount=700) as server:
        with KazooRecipes(server) as kazoo, CuratorRecipes(server, folder) as curator:
            curator.await_rounds(60)
            kazoo.await_rounds(30)
        with connected(server) as client:
            wait_until(lambda: set(client.get_children("/curator")).isdisjoint({"locks", "latch"}),
                       "the server to remove its empty containers")
            tree = tree_of(client)
    files = folder / "version-2"
    # The last transactions may have started a snapshot that the kill cut short.
    whole = [path for path in files.glob("snapshot.*") if path.read_bytes().endswith(SNAPSHOT_END)]
    return SimpleNamespace(folder=folder, tree=tree, logs=by_zxid(files.glob("log.*")),
                           snapshots=by_zxid(whole))


def record_offsets(content):
    offsets = [16]
    while length := struct.unpack_from(">i", content, offsets[-1] + 8)[0]:
        offsets.append(offsets[-1] + 13 + length)
    return offsets


def test_the_rows_are_those_that_zookeepers_toolkit_lists(bench, recorded):
    log = recorded.logs[1]
    listed = re.findall(r"session 0x(\w+) cxid 0x\w+ zxid 0x\w+ (\w+)",
                        java_tool("persistence.TxnLogToolkit", log))
    names = {"create": "Create", "create2": "Create2", "createContainer": "CreateContainer",
             "createTtl": "CreateTTL", "delete": "Remove", "deleteContainer": "Remove",
             "setData": "Set", "error": "Error", "createSession": "OpenSession",
             "closeSession": "Close", "multi": "Multi"}
    heads, parts_left = [], 0
    for row in read_rows(bench, log):
        if not parts_left:
            heads.append(row)
        parts_left = parts_left - 1 if parts_left else row["requests_size"]
    assert len(heads) == len(listed) > 300
    for row, (session, kind) in zip(heads, listed):
        assert row["session_id"] == int(session, 16)
        assert row["op_num"] == names[kind] or (kind, row["op_num"]) == ("multi", "Error")
    summary = summarise(bench, log)
    failed = collections.Counter(row["op_num"] for row in heads)["Error"]
    assert skips(summary) == {"failed": (failed, failed)}
    assert "holds only writes" in summary


@pytest.mark.parametrize("words", [(), ("--speed", 20)])
def test_after_a_replay_the_tree_equals_the_real_servers(recorded, replay, zookeeper, words):
    assert len(recorded.logs) > 2
    result = replay(zookeeper, recorded.folder, "--no-cleanup", *words)
    played = result.json["replay"]
    assert played["checked"] > 1000 and played["mismatches"] == []
    assert [each["name"] for each in played["inputs"]] == [str(log) for log in recorded.logs]
    assert "holds only writes" in result.stderr
    with connected(zookeeper) as client:
        assert tree_of(client) == recorded.tree


@pytest.mark.parametrize("snapshot, first_log", [(1, 1), (2, 1), (-1, 0)])
def test_a_snapshot_and_the_later_logs_give_the_same_tree(bench, recorded, zookeeper, snapshot,
                                                          first_log):
    # The last writes of a log may have come after the snapshot that ended it.
    if zxid_of(recorded.logs[first_log]) > zxid_of(recorded.snapshots[snapshot]) + 1:
        first_log -= 1
    logs = [word for log in reversed(recorded.logs[first_log:])
            for word in ("--input-request-log", log)]
    result = bench.measure(zookeeper, None, *logs, "--start-tree", recorded.snapshots[snapshot],
                           "--prefix", "/copy", "--no-cleanup")
    assert result.json["replay"]["mismatches"] == []
    with connected(zookeeper) as client:
        assert tree_of(client, "/copy") == recorded.tree


def test_each_recorded_session_opens_and_closes(bench, recorded, replay, tmp_path):
    def count_sessions(folder):
        counts = collections.Counter(row["op_num"] for row in read_rows(bench, folder))
        return counts["OpenSession"], counts["Close"]
    with zookeeper_with_ttl(tmp_path / "target") as target:
        replay(target, recorded.folder, "--no-cleanup")
    opened, closed = count_sessions(recorded.folder)
    # One more does what the server did by itself, and one looks at the roots afterwards.
    assert count_sessions(target.folder) == (opened + 2, closed + 2) and opened == closed > 6


def test_inspect_counts_a_snapshots_nodes_as_zookeeper_does(bench, recorded):
    listing = java_tool("SnapshotFormatter", recorded.snapshots[2])
    found = re.findall(r"^(/.*)\n(?:  .*\n)*?  (?:dataLength = (\d+)|no data)", listing,
                       re.MULTILINE)
    sizes = {path: int(size or 0) for path, size in found
             if path != "/" and not path.startswith("/zookeeper")}
    summary = summarise(bench, recorded.snapshots[2])
    assert f"Nodes: {len(sizes)}," in summary
    assert f"Bytes: {sum(sizes.values())} in values" in summary
    assert f"Depth: {max(path.count('/') for path in sizes)}\n" in summary
    below = [size for path, size in sizes.items() if path.startswith("/kazoo")]
    assert re.search(rf"^ +{len(below)} +{sum(below)}  /kazoo$", summary, re.MULTILINE)


def test_the_logs_of_two_members_count_once(bench, recorded):
    copy = bench.write("other-member.gz", gzip.compress(recorded.logs[1].read_bytes()))
    both = read_rows(bench, copy, recorded.folder / "version-2")
    assert both == read_rows(bench, recorded.folder)


def test_a_missing_file_is_named(bench, recorded):
    first_missing = recorded.logs[1].suffix[1:]
    summary = summarise(bench, recorded.logs[0], recorded.logs[2])
    assert f"transactions are missing, the first with zxid 0x{first_missing}" in summary


@pytest.mark.parametrize("place, fault", [(30, "a bad checksum"), (3, "a bad checksum"),
                                          (10, "a wrong length|a bad checksum"),
                                          (9, "a wrong length"), (8, "an impossible length")])
def test_damage_names_file_and_offset(bench, recorded, place, fault):
    content = bytearray(recorded.logs[0].read_bytes())
    offset = record_offsets(content)[40]
    content[offset + place] ^= 0x10
    result = bench.run(None, "inspect", bench.write("log.1", bytes(content))).expect(2)
    assert re.search(rf"log.1: the record at offset {offset} has ({fault})", result.stderr)


@pytest.mark.parametrize("kept_bytes", [6, 12, 25])
@pytest.mark.parametrize("padding", [0, 70000])
def test_a_cut_last_record_is_only_a_note(bench, recorded, kept_bytes, padding):
    content = recorded.logs[0].read_bytes()
    offset = record_offsets(content)[40]
    bench.write("cut", content[:offset + kept_bytes] + bytes(padding))
    bench.write("whole", content[:offset] + bytes(padding))
    assert read_rows(bench, "cut") == read_rows(bench, "whole")
    assert "cut: the last record is cut short" in summarise(bench, "cut")
    assert "cut short" not in summarise(bench, "whole")


def test_inputs_that_do_not_belong_together_are_refused(bench, recorded):
    def refusal(*paths):
        return bench.run(None, "inspect", *paths).expect(2).stderr
    assert "give one kind" in refusal(recorded.logs[0], DATA / "captures/kazoo.pcap.zst")
    assert "give it to --start-tree" in refusal(recorded.logs[0], recorded.snapshots[0])
    assert "logs of one service" in refusal(recorded.logs[0], DATA / "logs/transactions.zst")
    shutil.copy(recorded.snapshots[0], bench.folder)
    assert "without transaction logs" in refusal(bench.folder)


def test_a_container_that_the_server_removes_early_is_created_again(bench, tmp_path):
    lines = ["session_id\top_num\tpath\terror\trequest_event_time_us",
             "1\tCreateContainer\t/locks\tZOK\t1000000",
             "1\tCreateContainer\t/locks/a\tZOK\t1000000"]

    def visits(time_us, names):
        return [f"1\t{op}\t/locks/a/{name}\tZOK\t{time_us}"
                for name in names for op in ("Create", "Remove")]

    # The server may remove them right after a visit, so only one comes before the pause.
    # Row 9 must await a reply to the four before it, and keeps the new containers from emptying.
    lines += [*visits(1_000_000, "x"), *visits(4_000_000, "xy"),
              "1\tCreate\t/locks/a/kept\tZOK\t4100000", *visits(4_100_000, "xy")]
    bench.write("log.tsv", "\n".join(lines) + "\n")
    with zookeeper_with_ttl(tmp_path / "target", QUICK_EXPIRY) as target:
        played = bench.measure(target, {"max_in_flight": 4}, "--input-request-log", "log.tsv",
                               "--speed", 1).json["replay"]
        with connected(target) as client:
            assert tree_of(client) == {}
    assert played["repairs"] >= 2
    assert [each["row"] for each in played["mismatch_examples"]] == [5, 6, 7, 8]
