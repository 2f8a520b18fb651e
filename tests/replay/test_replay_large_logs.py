"""Logs that are large enough for planning to use a second thread and temporary files."""

import pytest
from replaying import assert_faithful

pytestmark = pytest.mark.threaded

HEADER = "session_id\top_num\tpath\tdata\terror\n"
NODES = 3000


def lives(value_bytes):
    """Each node is missed, created, read and removed, by sessions in turn."""
    steps = [("Get", "ZNONODE"), ("Create", "ZOK"), ("Get", "ZOK"), ("Remove", "ZOK")]
    return [f"{1 + (index + turn) % 3}\t{name}\t/r/node-{index}\t"
            f"{'v' * value_bytes if name == 'Create' else ''}\t{result}\n"
            for turn, (name, result) in enumerate(steps) for index in range(NODES)]


def test_a_log_larger_than_the_sorters_memory_replays_exactly(bench, zookeeper):
    log = bench.write("log.tsv", HEADER + "".join(lives(7000)))
    assert_faithful(bench.measure(zookeeper, None, "--input-request-log", log), 4 * NODES)


def test_of_two_faults_the_earlier_row_is_named(bench):
    rows = lives(100)
    rows[9000] = f"1\tGet\t{'/a' * 1025}\t\tZOK\n"
    rows[9010] = "many\tGet\t/r\t\tZOK\n"
    log = bench.write("log.tsv", HEADER + "".join(rows))
    stderr = bench.run(None, "--input-request-log", log, "--dry-run").expect(2).stderr
    assert "row 9001, column path" in stderr and "row 9011" not in stderr


@pytest.mark.parametrize("value_bytes", [1000, 7000], ids=["script", "sorter"])
def test_a_temporary_file_that_cannot_grow_is_named(bench, value_bytes):
    log = bench.write("log.tsv", HEADER + "".join(lives(value_bytes)))
    result = bench.run(None, "--input-request-log", log, "--dry-run",
                       launcher=("prlimit", f"--fsize={1 << 20}"))
    assert "File too large" in result.expect(2).stderr and "TMPDIR" in result.stderr
