"""A member may answer a Sync before it has applied what another has already acknowledged."""

import pytest
from keeper_double import Op, RaftKeeperDouble
from log_files import row
from replaying import assert_faithful, at

HANDOVER = [row("Create", "/r/a", session=1, **at(0, 1)), row("Get", "/r/a", session=2, **at(2, 3))]
PREPARING_SYNCS = 2
SYNCS_AFTER_THE_LOAD = 2


def both_names(double):
    """One server as two endpoints."""
    return "--output", "-", "-h", double.host, f"localhost:{double.port}"


def test_a_read_syncs_until_its_member_has_the_write(bench, double, log_flag):
    double.inject("stale_zxid", opcode=Op.SYNC, after=PREPARING_SYNCS, times=3)
    result = bench.run(None, *log_flag(HANDOVER), *both_names(double)).expect(0)
    assert_faithful(result, 2)
    assert result.json["replay"]["syncs"] == 4


def test_a_member_that_never_catches_up_does_not_hang_the_replay(bench, double, log_flag):
    double.inject("stale_zxid", opcode=Op.SYNC, after=PREPARING_SYNCS)
    result = bench.run(None, *log_flag(HANDOVER), *both_names(double)).expect(0)
    assert result.json["replay"]["syncs"] == 200


@pytest.mark.parametrize("ahead", [0, 1], ids=["the writer's", "the reader's"])
def test_where_zxids_drift_a_read_syncs_once_whichever_count_is_ahead(bench, log_flag, ahead):
    log = [*HANDOVER, row("Get", "/r/a", session=2, **at(4, 5)),
           row("Get", "/r/a", session=3, **at(6, 7))]  # on the writer's member
    with RaftKeeperDouble(members=2) as raft:
        raft.members[ahead].raised_after += [0] * 1000
        result = bench.run(None, *log_flag(log), "--output", "-", "-h", *raft.hosts).expect(0)
    assert_faithful(result, 4)
    assert result.json["replay"]["syncs"] == 1


def test_the_load_starts_only_once_every_member_has_the_setup(bench, double):
    double.inject("stale_zxid", opcode=Op.SYNC, times=1)
    config = {"iterations": 1, "setup": {"node": {"name": "r", "node": {"name": "a"}}},
              "generator": {"requests": {"get": {"path": "/r/a"}}}}
    bench.run(config, "--no-cleanup", *both_names(double)).expect(0)
    assert double.opcodes[Op.SYNC] == 2 * PREPARING_SYNCS + SYNCS_AFTER_THE_LOAD
