"""Partial and re-spelled exports replay as the requests that they hold."""

import pytest
from log_files import DATA
from replaying import SAMPLE, SAMPLE_CHECKED, assert_faithful, fidelity

PASTED = DATA / "logs/pasted"


@pytest.mark.parametrize("name, sessions", [("two-keepers.tsv", 2), ("responses-only.tsv", 1)])
def test_a_small_raw_export(replay, zookeeper, name, sessions):
    result = replay(zookeeper, PASTED / name)
    assert_faithful(result, 4)
    assert result.json["replay"]["log_sessions"] == sessions


def test_the_printed_rows_of_the_sample(bench, replay, zookeeper):
    printed = bench.run(None, "inspect", "--rows", SAMPLE).expect(0).stdout
    result = replay(zookeeper, bench.write("rows.jsonl", printed))
    assert result.json["replay"]["checked"] == SAMPLE_CHECKED
    assert fidelity(result) >= 0.995
