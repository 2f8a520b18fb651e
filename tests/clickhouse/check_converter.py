"""Proves the converter's arguments, and the log readers, with the real ClickHouse.

It needs npm's chdb, a large download, so it is no test_* file: `make test-clickhouse` runs it.
"""

import gzip
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness import CHECKOUT

SHIM = Path(__file__).with_name("clickhouse_shim.py")
SAMPLES = CHECKOUT / "tests/data/logs"
CONVERTED = ["excerpt.arrow", "excerpt.arrows", "excerpt.orc", "excerpt.avro",
             "excerpt.columns.json.gz"]
EXPECTED = gzip.decompress((SAMPLES / "excerpt.expected.jsonl.gz").read_bytes()).decode()
NATIVE = gzip.decompress((SAMPLES / "excerpt.native.gz").read_bytes())
BINARY_FORMATS = ["Native", "RowBinaryWithNamesAndTypes"]
CONFIG = ("<clickhouse><send_crash_reports><enabled>false</enabled></send_crash_reports>"
          "</clickhouse>")

EXTRAS = [
    "toDate(xid % 99)", "toDate32('2020-01-01')", "generateUUIDv4()", "toIPv4('127.0.0.1')",
    "toIPv6('::1')", "toDecimal32(1, 2)", "toDecimal64(1, 2)", "toDecimal128(1, 2)",
    "toDecimal256(1, 2)", "toInt128(xid)", "toUInt256(xid)", "xid / 3", "toBFloat16(1)", "NULL",
    "CAST('01:02:03', 'Time')", "CAST('01:02:03', 'Time64(3)')", "[]", "[[path], [], [data, '']]",
    "[version, NULL]", "CAST([], 'Array(LowCardinality(String))')",
    "CAST((xid, path), 'Tuple(`a, (b` Int64, c LowCardinality(String))')",
    "CAST(map(path, data), 'Map(LowCardinality(String), String)')",
    "CAST(map(path, [hostname, NULL]), "
    "'Map(LowCardinality(String), Array(LowCardinality(Nullable(String))))')",
    "CAST([(1, path)], 'Nested(a UInt8, b String)')",
    "CAST(xid, 'SimpleAggregateFunction(max, Int64)')",
    "CAST(1, 'Enum8(''it\\\\''s, (odd'' = 1)')",
]
RETYPED = [
    "CAST(hostname, 'LowCardinality(Nullable(FixedString(9)))') AS hostname",
    "toDateTime64(request_event_time, 9, 'Asia/Tokyo') AS request_event_time",
    "toFloat64(thread_id) AS thread_id", "toUInt256(session_id) AS session_id",
    "toInt128(xid) AS xid", "toBool(has_watch) AS has_watch",
    "toLowCardinality(toString(op_num)) AS op_num", "toLowCardinality(path) AS path",
    "toNullable(data) AS data", "toInt16(error) AS error",
    "toLowCardinality(requests_size) AS requests_size", "toLowCardinality(version) AS version",
]


@pytest.fixture
def environment(bench):
    """Has the shim on PATH as `clickhouse`, and a zone that would show in a guessed time."""
    (library,) = Path(os.environ["NODE_PATH"]).glob("@chdb/*/libchdb.so")
    words = [sys.executable, SHIM, library, bench.write("settings/quiet.xml", CONFIG)]
    program = bench.write("programs/clickhouse",
                          f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n')
    program.chmod(0o755)
    return {**os.environ, "PATH": f"{program.parent}:{os.environ['PATH']}", "TZ": "Asia/Kolkata"}


@pytest.fixture
def export(bench, environment):
    """Writes the result of a query, in which `table` is the excerpt."""
    def run(query, output_format, *settings):
        done = subprocess.run(
            ["clickhouse", "local", "--input-format", "Native", "--output-format", output_format,
             "--max_threads=1", *settings, "--query", query],
            input=NATIVE, env=environment, cwd=bench.folder, capture_output=True, timeout=120)
        assert done.returncode == 0, done.stderr.decode()
        return bench.write("exported", done.stdout)
    return run


def rows(bench, path, environment):
    return bench.run(None, "inspect", "--rows", path, env=environment).expect(0).stdout


@pytest.mark.parametrize("name", CONVERTED)
def test_the_child_converts(bench, environment, name):
    assert rows(bench, SAMPLES / name, environment) == EXPECTED


@pytest.mark.parametrize("name", CONVERTED)
def test_the_advised_command_converts(bench, environment, name):
    shutil.copy(SAMPLES / name, bench.folder / "it's a log")
    message = bench.run(None, "inspect", "it's a log", env={"PATH": ""}).expect(2).stderr
    subprocess.run(message.partition(" with: ")[2], shell=True, check=True, cwd=bench.folder,
                   env=environment, stdin=subprocess.DEVNULL, timeout=120)
    assert rows(bench, "it's a log.native", {"PATH": ""}) == EXPECTED


@pytest.mark.parametrize("output_format", ["Arrow", "ArrowStream", "ORC", "Avro", "JSONColumns"])
def test_many_blocks_keep_their_order(bench, environment, export, output_format):
    count = 150_000
    path = export(
        f"SELECT log.* REPLACE (number AS xid) FROM numbers({count}) AS n "
        "CROSS JOIN (SELECT * FROM table LIMIT 1 OFFSET 1) AS log ORDER BY number",
        output_format, "--max_block_size=1000")
    xids = [json.loads(line)["xid"] for line in rows(bench, path, environment).splitlines()]
    assert xids == list(range(count))


@pytest.mark.parametrize("name", CONVERTED)
def test_a_cut_file_is_an_error(bench, environment, name):
    whole = (SAMPLES / name).read_bytes()
    whole = gzip.decompress(whole) if name.endswith(".gz") else whole
    result = bench.run(None, "inspect", bench.write("cut", whole[:-2000]), env=environment)
    assert "could not convert" in result.expect(2).stderr
    assert "it said: Code: " in result.stderr


@pytest.mark.parametrize("output_format", BINARY_FORMATS)
def test_extra_columns_are_skipped(bench, export, output_format):
    extras = ", ".join(f"{value} AS extra{i}" for i, value in enumerate(EXTRAS))
    path = export(f"SELECT {extras}, * FROM table", output_format, "--enable_time_time64_type=1")
    assert rows(bench, path, {}) == EXPECTED


@pytest.mark.parametrize("output_format", BINARY_FORMATS)
def test_known_columns_may_have_other_types(bench, export, output_format):
    path = export(f"SELECT * REPLACE ({', '.join(RETYPED)}) FROM table", output_format)
    assert rows(bench, path, {}) == EXPECTED


@pytest.mark.parametrize("output_format", BINARY_FORMATS)
def test_a_type_that_cannot_be_skipped_is_named(bench, export, output_format):
    path = export("SELECT CAST(xid, 'Dynamic') AS extra, * FROM table", output_format)
    stderr = bench.run(None, "inspect", path).expect(2).stderr
    assert "column extra: cannot read or skip the type Dynamic" in stderr


@pytest.mark.parametrize("output_format", [
    "JSONStringsEachRow", "JSONCompactStringsEachRowWithNamesAndTypes"])
def test_the_strings_formats(bench, export, output_format):
    path = export("SELECT * FROM table", output_format, "--date_time_output_format=iso")
    assert rows(bench, path, {}) == EXPECTED


@pytest.mark.parametrize("output_format", ["Pretty", "PrettySpace", "Vertical", "Markdown"])
def test_a_display_format_is_named(bench, export, output_format):
    path = export("SELECT * FROM table", output_format)
    assert f" {output_format} format" in bench.run(None, "inspect", path).expect(2).stderr
