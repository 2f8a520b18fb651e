"""Whole recordings give the results that they recorded."""

import contextlib

import pytest
from harness import connect, steady_reads
from keeper_double import Op
from log_files import read_rows
from recorder import record
from replaying import (
    EXAMPLE, RAW_SAMPLE, SAMPLE, SAMPLE_CHECKED, assert_faithful, fidelity, top_level,
)
from servers import running_ensemble


@pytest.mark.threaded
def test_the_sample_from_15_columns(replay, server, kazoo):
    result = replay(server, SAMPLE)
    assert result.json["replay"]["checked"] == SAMPLE_CHECKED
    assert fidelity(result) >= 0.995
    assert result.json["replay"]["repairs"] <= 10
    assert top_level(kazoo) == set()


def test_the_sample_from_the_raw_export(replay, server, kazoo):
    assert_faithful(replay(server, RAW_SAMPLE), SAMPLE_CHECKED)
    assert top_level(kazoo) == set()


def test_keeper_gets_the_opcodes_of_the_sample(bench, replay, double):
    own = {"FilteredList": Op.FILTERED_LIST, "MultiRead": Op.MULTI_READ,
           "CheckNotExists": Op.CHECK_NOT_EXISTS, "CreateIfNotExists": Op.CREATE_IF_NOT_EXISTS,
           "RemoveRecursive": Op.REMOVE_RECURSIVE}
    recorded = [each["op_num"] for each in read_rows(bench, SAMPLE)]
    replay(double, SAMPLE, "--no-cleanup")
    sent = double.opcodes + double.sub_opcodes
    counts = {opcode: recorded.count(name) + recorded.count(opcode) for name, opcode in own.items()}
    assert sum(counts.values()) > 0
    assert {opcode: count for opcode, count in counts.items() if sent[opcode] < count} == {}


def test_a_fresh_recording_with_races_and_crashes(replay, zookeeper, tmp_path):
    log = tmp_path / "fresh.tsv"
    record(zookeeper, log, seed=7, seconds=3)
    result = replay(zookeeper, log)
    summary = result.json["replay"]
    assert summary["checked"] > 200 and not summary["in_place"]
    assert fidelity(result) >= 0.995, summary["mismatch_examples"]
    assert summary["repairs"] <= 12  # three crashes, each with up to four ephemeral nodes


def test_the_sample_across_an_ensemble(replay, tmp_path):
    ensemble = running_ensemble(tmp_path / "ensemble", settings={"forceSync": "no"})
    with ensemble as members, steady_reads(members), contextlib.ExitStack() as running:
        result = replay(members[0], SAMPLE, "-h", members[1].host, "-h", members[2].host)
        assert result.json["replay"]["checked"] == SAMPLE_CHECKED
        assert fidelity(result) >= 0.995
        assert [each["total_requests"] > 0 for each in result.json["endpoints"]] == [True] * 3
        client = connect(members[0])
        running.callback(client.stop)
        client.sync("/")
        assert top_level(client) == set()


def test_the_example(replay, server, kazoo):
    assert fidelity(replay(server, EXAMPLE)) == 1
    assert top_level(kazoo) == set()
