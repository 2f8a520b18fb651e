"""The starting tree: what is made, where, and what is removed again."""

import pytest
from log_files import multi, row
from replaying import assert_faithful, at, subtree, top_level

LOG = [row("Get", "/r/a"), row("Get", "/r/b"), row("Create", "/r/new", data="v")]


def raw_export(bench, *reads):
    """Reads that succeed, each given as operation, path, value size and number of children."""
    lines = ["type\tevent_time\tsession_id\txid\top_num\tpath\tdata\tis_ephemeral\tis_sequential\t"
             "has_watch\tversion\trequests_size\trequest_idx\tzxid\terror\tstat_dataLength\t"
             "stat_numChildren"]
    for xid, (op, path, size, children) in enumerate(reads, 1):
        shared = f"1\t{xid}\t{op}\t{path}\t\t0\t0\t0\t\\N\t0\t0"
        lines.append(f"Request\t2026-01-01 00:00:{xid:02}.000000\t{shared}\t0\t\\N\t0\t0")
        lines.append(f"Response\t2026-01-01 00:00:{xid:02}.001000\t{shared}\t9\tZOK\t{size}\t"
                     f"{children}")
    return bench.write("raw.tsv", "\n".join(lines) + "\n")


def test_only_nodes_that_the_outcomes_imply_are_made(replay, server, kazoo):
    result = replay(server, [
        row("Get", "/r/deep/a"), row("Get", "/r/none", error="ZNONODE"),
        row("Create", "/r/taken", error="ZNODEEXISTS"),
        multi(row("Check", "/r/gone", error="ZNONODE"),
              row("Remove", "/r/unreached", error="ZRUNTIMEINCONSISTENCY")),
    ], "--no-cleanup")
    assert_faithful(result, 4)
    assert set(subtree(kazoo, "/r")) == {"/r", "/r/deep", "/r/deep/a", "/r/taken"}
    assert result.json["replay"]["prepared_nodes"] == 4


def test_a_node_that_was_not_empty_gets_a_child(replay, server, kazoo):
    assert_faithful(replay(server, [row("Remove", "/r", error="ZNOTEMPTY")], "--no-cleanup"), 1)
    assert len(kazoo.get_children("/r")) == 1


def test_value_sizes_come_from_writes_to_like_nodes(replay, server, kazoo):
    replay(server, [row("Get", "/r/p1/columns"), row("Create", "/r/p2/columns", data="x" * 300),
                    row("Get", "/r/part-1"), row("Create", "/r/part-22", data="x" * 70)],
           "--no-cleanup")
    assert [len(kazoo.get(path)[0]) for path in ("/r/p1/columns", "/r/part-1")] == [300, 70]


def test_a_raw_export_gives_exact_sizes_and_children(bench, replay, server, kazoo):
    log = raw_export(bench, ("Get", "/r/dir/a", 1234, 0), ("List", "/r/dir", 5, 7))
    assert_faithful(replay(server, log, "--no-cleanup"), 2)
    assert [(stat.dataLength, stat.numChildren)
            for stat in map(kazoo.exists, ("/r/dir/a", "/r/dir"))] == [(1234, 0), (5, 7)]


def test_a_prefix_moves_the_whole_replay(replay, server, kazoo):
    assert_faithful(replay(server, LOG, "--prefix", "/p/q", "--no-cleanup"), 3)
    assert top_level(kazoo) == {"p"}
    assert set(kazoo.get_children("/p/q/r")) == {"a", "b", "new"}


@pytest.mark.parametrize("prefix", ["/theirs", "/theirs/p/q", "/new/p"])
def test_only_what_was_made_below_a_prefix_is_removed(replay, server, kazoo, prefix):
    kazoo.create("/theirs/node", b"kept", makepath=True)
    kazoo.create("/r/a", b"kept", makepath=True, ephemeral=True)
    before = {**subtree(kazoo, "/theirs"), **subtree(kazoo, "/r")}
    assert_faithful(replay(server, LOG, "--prefix", prefix), 3)
    assert top_level(kazoo) == {"theirs", "r"}
    assert {**subtree(kazoo, "/theirs"), **subtree(kazoo, "/r")} == before


def test_a_root_from_setup_is_completed_and_removed(replay, server, kazoo):
    setup = {"node": {"name": "r", "node": {"name": "a", "data": "from setup"}}}
    result = replay(server, LOG, setup=setup)
    assert_faithful(result, 3)
    assert (result.json["replay"]["in_place"], result.json["replay"]["prepared_nodes"]) == (
        False, 1)
    assert top_level(kazoo) == set()
    replay(server, LOG, "--no-cleanup", setup=setup)
    assert kazoo.get("/r/a")[0] == b"from setup"


def test_in_place_nothing_is_prepared_or_cleaned(replay, server, kazoo):
    kazoo.create("/r/a", b"kept", makepath=True)
    result = replay(server, LOG)
    summary = result.json["replay"]
    assert summary["in_place"]
    assert (summary["missing_nodes"], summary["prepared_nodes"], summary["unexpected"]) == (1, 0, 1)
    assert "1 of the 3 nodes" in result.stderr
    assert subtree(kazoo, "/r") == {"/r": b"", "/r/a": b"kept", "/r/new": b"v"}


@pytest.mark.parametrize("live", ["/r/a", "/r/new"])
def test_a_live_server_is_refused_unless_forced(bench, log_flag, replay, server, kazoo, live):
    log = [LOG, row("Remove", live, **at(10))]
    kazoo.create(live, makepath=True, ephemeral=True)
    message = bench.run(None, *log_flag(log), "-h", server.host).expect(1).stderr
    assert all(word in message for word in (live, "--prefix", "--force"))
    assert set(subtree(kazoo, "/r")) == {"/r", live}
    replay(server, log, "--force")
    assert kazoo.exists("/r") and not kazoo.exists(live)


def test_no_prepare_makes_no_tree(replay, server, kazoo):
    summary = replay(server, LOG, "--no-prepare", "--no-cleanup").json["replay"]
    assert (summary["prepared_nodes"], summary["unexpected"], summary["repairs"]) == (0, 3, 0)
    assert top_level(kazoo) == set()
