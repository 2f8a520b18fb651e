"""`keeper-bench inspect` on logs that ClickHouse wrote, and on logs written here."""

import bz2
import gzip
import lzma
import math
import os
import pty
import re
import select
import struct
import subprocess
import zlib
from collections import Counter

import pytest

from harness import CHECKOUT, DEADLINE_SECONDS, sanitizer_environment, wait_until
from log_files import (COLUMNS, DATA, OUTSIDE_SAMPLES, START_US, multi, parse_rows, read_rows, row,
                       skips, summarise, time_text, write_log)

LOGS = DATA / "logs"
EXPECTED = parse_rows(gzip.decompress((LOGS / "excerpt.expected.jsonl.gz").read_bytes()))
NATIVE = gzip.decompress((LOGS / "excerpt.native.gz").read_bytes())
TSV = gzip.decompress((LOGS / "excerpt.names.tsv.gz").read_bytes())

NOT_READ_DIRECTLY = re.compile(r"\.(expected|arrows?|orc|avro|columns)\b")
LOSSY = re.compile(r"excerpt(\.compact)?\.json\b")
BY_CONTENT, BY_SUFFIX = ("gz", "zst", "xz", "bz2", "lz4", "snappy"), ("br", "deflate")
ABSENT = pytest.param(None, marks=pytest.mark.skip("the full set of samples is not here"))


def excerpts(folder):
    return [pytest.param(path, id=f"{folder.parent.name}/{path.name}")
            for path in sorted(folder.glob("excerpt.*")) if not NOT_READ_DIRECTLY.search(path.name)]


SAMPLES = [*excerpts(LOGS), *excerpts(DATA / "parquet"), *(excerpts(OUTSIDE_SAMPLES) or [ABSENT])]
GOOD = row("Get", "/good")


def start_piped(bench, *words, stderr=subprocess.PIPE):
    return subprocess.Popen([bench.binary, "inspect", *words, "-"], stdin=subprocess.PIPE,
                            stdout=subprocess.PIPE, stderr=stderr,
                            env={**os.environ, **sanitizer_environment(), "TERM": "xterm"})


def pipe_in(bench, content, *words):
    """The exit code, stdout and stderr."""
    process = start_piped(bench, *words)
    try:
        stdout, stderr = process.communicate(content, DEADLINE_SECONDS)
    finally:
        process.kill()
    return process.returncode, stdout.decode(), stderr.decode()


def write(bench, rows, columns=COLUMNS):
    return write_log(bench.folder / "log.tsv", rows, columns)


def refusal(bench, *paths):
    """The message. No summary of the part before the fault may be printed."""
    result = bench.run(None, "inspect", *paths).expect(2)
    assert result.stdout == ""
    return result.stderr


def compressed(suffix):
    return (LOGS / f"excerpt.native.{suffix}").read_bytes()


# ---- Formats and compression ----


def without_binary_values(rows):
    def is_text(expected):
        return "\ufffd" not in bytes.fromhex(expected["data_hex"]).decode(errors="replace")
    assert len(rows) == len(EXPECTED)
    return [each if is_text(expected) else {**each, "data_hex": None}
            for each, expected in zip(rows, EXPECTED)]


def assert_is_excerpt(sample, stdout, stderr):
    if LOSSY.match(sample.name):
        assert "binary values may be damaged" in stderr
        assert without_binary_values(parse_rows(stdout)) == without_binary_values(EXPECTED)
    else:
        assert stderr == ""
        assert parse_rows(stdout) == EXPECTED


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_sample_gives_the_expected_rows(bench, sample):
    result = bench.run(None, "inspect", "--rows", sample).expect(0)
    assert_is_excerpt(sample, result.stdout, result.stderr)


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_sample_on_standard_input_is_known_by_its_content(bench, sample):
    code, stdout, stderr = pipe_in(bench, sample.read_bytes(), "--rows")
    if sample.suffix[1:] in BY_SUFFIX:
        assert code == 2 and stdout == ""
    else:
        assert code == 0, stderr
        assert_is_excerpt(sample, stdout, stderr)


def snappy_literal(text):
    """One block of up to 127 bytes, stored as they are."""
    chunk = bytes([len(text), 60 << 2, len(text) - 1]) + text
    return struct.pack(">II", len(text), len(chunk)) + chunk


def test_snappy_that_shows_its_header_in_the_clear_is_not_taken_for_text(bench):
    blocks = (snappy_literal(TSV[start:start + 127]) for start in range(0, len(TSV), 127))
    code, stdout, stderr = pipe_in(bench, b"".join(blocks), "--rows")
    assert code == 0, stderr
    assert parse_rows(stdout) == EXPECTED


@pytest.mark.parametrize("suffix", BY_SUFFIX)
def test_a_stream_without_a_magic_number_asks_for_its_suffix(bench, suffix):
    assert f".{suffix}" in refusal(bench, bench.write("log", compressed(suffix)))


@pytest.mark.parametrize("name", ["log", "log.csv", "log.parquet", "log.zst"])
def test_a_wrong_name_does_not_mislead(bench, name):
    assert read_rows(bench, bench.write(name, compressed("gz"))) == EXPECTED


@pytest.mark.parametrize("suffix", BY_CONTENT + BY_SUFFIX)
def test_joined_streams_are_read_whole(bench, suffix):
    assert read_rows(bench, bench.write(f"log.{suffix}", compressed(suffix) * 3)) == EXPECTED * 3


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_a_row_may_straddle_joined_streams(bench, compress):
    content = b"".join(map(compress, (TSV[:5], b"", TSV[5:40001], TSV[40001:])))
    assert read_rows(bench, bench.write("log", content)) == EXPECTED


@pytest.mark.parametrize("suffix", BY_CONTENT + BY_SUFFIX)
def test_a_cut_stream_is_an_error(bench, suffix):
    whole = compressed(suffix)
    size = len(whole)
    for kept in (12, size // 2, size - 4, size - 1, size + 1, size + 12, 2 * size - 1):
        assert f"cut-{kept}" in refusal(bench,
                                        bench.write(f"cut-{kept}.{suffix}", (whole * 2)[:kept]))


def flipped(content, position):
    changed = bytearray(content)
    changed[position] ^= 0xFF
    return bytes(changed)


@pytest.mark.parametrize("suffix", BY_CONTENT + BY_SUFFIX)
def test_a_corrupt_stream_is_an_error(bench, suffix):
    """A run of bytes is overwritten, as some of these streams have no checksum."""
    whole = compressed(suffix)
    middle = len(whole) // 2
    for content in (whole[:middle] + b"\xff" * 200 + whole[middle + 200:], whole + b"\xff" * 200):
        assert "corrupt-log" in refusal(bench, bench.write(f"corrupt-log.{suffix}", content))


@pytest.mark.parametrize("suffix, compress, position", [
    ("gz", gzip.compress, -6), ("deflate", zlib.compress, -2), ("bz2", bz2.compress, -3),
    ("xz", lzma.compress, -26),
])
@pytest.mark.parametrize("content", [NATIVE, TSV, (LOGS / "excerpt.parquet").read_bytes()],
                         ids=["native", "tsv", "parquet"])
def test_a_wrong_checksum_is_an_error(bench, content, suffix, compress, position):
    refusal(bench, bench.write(f"log.{suffix}", flipped(compress(content), position)))


def test_files_are_read_in_turn(bench):
    rows = read_rows(bench, write(bench, [GOOD]), LOGS / "excerpt.parquet")
    assert rows[0]["path"] == "/good" and rows[1:] == EXPECTED


def test_what_is_no_log_is_refused(bench):
    assert "absent.tsv" in refusal(bench, "absent.tsv")
    assert "empty" in refusal(bench, bench.write("log", b""))
    assert "known format" in refusal(bench, bench.write("log", bytes(range(256))))
    assert "twice" in refusal(bench, write(bench, [GOOD]), "./log.tsv")


# ---- The summary ----


def percentile(values, level):
    return sorted(values)[math.ceil(len(values) * level / 100) - 1]


def split_requests(rows):
    heads, parts, rest = [], [], iter(rows)
    for head in rest:
        heads.append(head)
        parts += [next(rest) for _ in range(head["requests_size"])]
    return heads, parts


@pytest.fixture(params=["excerpt.native.zst", "full.native.zst"])
def summary_and_rows(bench, request):
    return summarise(bench, LOGS / request.param), read_rows(bench, LOGS / request.param)


def test_the_summary_counts(summary_and_rows):
    summary, rows = summary_and_rows
    heads, parts = split_requests(rows)
    times = [head["request_event_time_us"] for head in heads]
    seconds = (max(times) - min(times)) / 1e6
    sizes = [len(each["data_hex"]) // 2 for each in rows
             if each["op_num"] in ("Create", "CreateIfNotExists", "Set")]
    assert f": Native, zstd, {len(rows)} rows\n" in summary
    assert {
        f"Rows: {len(rows)}",
        f"Requests: {len(heads)}, and {len(parts)} sub-requests in multis",
        f"Sessions: {len({head['session_id'] for head in heads})}",
        f"Time span: {seconds:.3f} s, from {time_text(min(times))} to {time_text(max(times))}; "
        f"{len(heads) / seconds:.1f} requests/s",
        f"Without a recorded result: {sum(head['error'] is None for head in heads)}",
        f"Watches set: {sum(each['has_watch'] for each in rows)}",
        f"Value sizes of {len(sizes)} creates and sets, in bytes: "
        f"mean {sum(sizes) / len(sizes):.1f}, p50 {percentile(sizes, 50)}, "
        f"p99 {percentile(sizes, 99)}, max {max(sizes)}",
    } - set(summary.splitlines()) == set()
    errors = Counter(head["error"] for head in heads if head["error"] not in ("ZOK", None))
    assert {name: int(count) for name, count in re.findall(r"(Z[A-Z]+) (\d+)", summary)} == errors
    assert skips(summary) == {}


def test_the_table_of_operations(summary_and_rows):
    summary, rows = summary_and_rows
    heads, parts = split_requests(rows)
    table = {name: [float(cell.rstrip("%")) for cell in cells.split()]
             for name, cells in re.findall(r"^  (\w+) +(\d+ +[\d.]+%.*)", summary, re.MULTILINE)}
    assert set(table) == {"all", *(each["op_num"] for each in rows)}
    for name, (requests, share, in_multis, failed, *milliseconds) in table.items():
        own = [head for head in heads if name in ("all", head["op_num"])]
        assert requests == len(own)
        assert share == pytest.approx(100 * len(own) / len(heads), abs=0.051)
        assert in_multis == sum(name in ("all", part["op_num"]) for part in parts)
        assert failed == sum(head["error"] not in ("ZOK", None) for head in own)
        latencies = [(head["response_event_time_us"] - head["request_event_time_us"]) / 1000
                     for head in own if head["error"] is not None]
        assert milliseconds == pytest.approx(
            [percentile(latencies, level) for level in (50, 99, 100) if latencies], rel=0.002)


def test_the_busiest_prefixes(summary_and_rows):
    summary, rows = summary_and_rows
    paths = [each["path"].split("/") for each in rows if each["path"]]
    counts = Counter("/".join(levels[:max(2, min(5, len(levels) - 1))]) for levels in paths)
    shown = re.findall(r"^ +(\d+)  (/.*)", summary, re.MULTILINE)
    assert [int(count) for count, _ in shown] == [count for _, count in counts.most_common(10)]
    assert all(counts[prefix] == int(count) for count, prefix in shown)


def test_a_log_of_only_a_header_has_no_requests(bench):
    assert "Requests: 0," in summarise(bench, write(bench, []))


def test_the_example_has_nothing_to_skip(bench):
    assert skips(summarise(bench, CHECKOUT / "examples/requests.tsv")) == {}


PAIR = multi(row("Create", "/a"), row("Set", "/a"))


@pytest.mark.parametrize("rows, expected", [
    ([GOOD, PAIR[:2], GOOD], {"damaged": (1, 2)}),
    ([GOOD, PAIR, PAIR[2], GOOD], {"damaged": (1, 4)}),
    ([GOOD, multi(row("Set", "/a"), row("Get", "/a")), GOOD], {"damaged": (1, 3)}),
    ([GOOD, row("Set", "/a", error="ZRUNTIMEINCONSISTENCY"), GOOD], {"damaged": (1, 1)}),
    ([GOOD, GOOD, PAIR[:2]], {"cut": (1, 2)}),
    ([row("Create", "/a"), PAIR[2], GOOD, GOOD], {"cut": (1, 2)}),
    ([GOOD, row("SetACL", "/a"), row("NotYetInvented", "/a"), row(4242, "/a"), GOOD],
     {"unsupported": (3, 3)}),
    ([GOOD, multi(row("Set", "/a"), row("NotYetInvented", "/a")), GOOD], {"unsupported": (1, 3)}),
    ([GOOD, row("Get", "a"), row("Get", ""), multi(row("Set", "a")), GOOD], {"bad": (3, 4)}),
], ids=["short multi", "long multi", "mixed multi", "part alone", "last multi", "first multi",
        "operations", "operation in a multi", "paths"])
def test_skips_are_counted_by_reason_and_spare_their_neighbours(bench, rows, expected):
    summary = summarise(bench, write(bench, rows))
    assert skips(summary) == expected
    assert "Requests: 2, and 0 sub-requests" in summary


def test_control_characters_in_a_path_stay_text(bench):
    path = "/a\x1b[2J\x07\r\n\t\0\"\\b/child"
    log = write(bench, [row("Get", path), row("Get", b"/\x7f\x9b\xc2\x9b\xff/child")])
    summary = summarise(bench, log)
    assert re.search(r"1  /a\S+\[2J\S+b\n", summary)
    assert all(line.isprintable() for line in summary.split("\n")) and "\ufffd" not in summary
    assert read_rows(bench, log)[0]["path"] == path


# ---- Columns and values ----

VARIED = [row("Get", "/a", has_watch=1, error="ZNONODE"), PAIR, row("Close", error=None),
          row("Create", "/b", 2**63 - 1, data=bytes(range(256)), is_ephemeral=1, is_sequential=1)]


@pytest.mark.parametrize("missing", [["path"], ["op_num"], ["session_id", "path"]], ids=" ".join)
def test_missing_required_columns_are_named(bench, missing):
    log = write(bench, VARIED, [name for name in COLUMNS if name not in missing])
    assert f" {', '.join(missing)};" in refusal(bench, log)


def test_other_missing_columns_are_named_in_a_warning(bench):
    log = write(bench, [GOOD], [name for name in COLUMNS if name not in ("data", "version")])
    assert bench.run(None, "inspect", log).expect(0).stderr.endswith(": data, version\n")


def test_column_order_letter_case_and_extras_change_nothing(bench):
    plain = read_rows(bench, write(bench, VARIED))
    assert plain[-1]["session_id"] == 2**63 - 1 and plain[-1]["data_hex"] == bytes(range(256)).hex()
    header, *lines = write(bench, VARIED, COLUMNS[::-1]).read_bytes().splitlines()
    lines = [b"note\ttype\t" + header.upper(), *(b"x\ty\t" + line for line in lines)]
    assert read_rows(bench, bench.write("other", b"\n".join(lines))) == plain


@pytest.mark.parametrize("change", [
    lambda text: text.partition(b"\n")[2],
    lambda text: b"\xef\xbb\xbf" + text,
    lambda text: text.replace(b"\n", b"\r\n"),
    lambda text: text.replace(b"\n", b"\n\n"),
    lambda text: b"Requests of Friday\n\n" + text,
], ids=["no header", "BOM", "CRLF", "empty rows", "title"])
def test_the_way_a_file_was_saved_changes_nothing(bench, change):
    assert read_rows(bench, bench.write("log", change(TSV))) == EXPECTED


def test_operations_and_errors_may_be_numbers(bench):
    log = write(bench, [row(4, "/a", error=-101), row(-11, error=0), row(502, "/a", error=-110)])
    assert [(each["op_num"], each["error"]) for each in read_rows(bench, log)] == [
        ("Get", "ZNONODE"), ("Close", "ZOK"), ("CreateIfNotExists", "ZNODEEXISTS")]


def test_time_spellings(bench):
    spellings = [
        "2026-01-01 00:00:00.250000", "2026-01-01T00:00:00.25Z", "2026-01-01 00:00:00.250000999",
        "2026-01-01T05:30:00.250+05:30", "2025-12-31T19:00:00,25-0500", "20260101T000000.25Z",
        "1767225600.25", "1767225600250", "1767225600250000", "1767225600250000000",
    ]
    log = write(bench, [row("Get", "/a", request_event_time=text) for text in spellings])
    times = [each["request_event_time_us"] for each in read_rows(bench, log)]
    assert dict(zip(spellings, times)) == dict.fromkeys(spellings, START_US + 250_000)


@pytest.mark.parametrize("column, value", [
    ("session_id", "abc"), ("session_id", None), ("session_id", "7.20577E+16"),
    ("session_id", 2**64), ("xid", "1.5"), ("has_watch", 2), ("op_num", "?"), ("op_num", ""),
    ("error", "fine"), ("requests_size", -1), ("version", 2**31),
    ("request_event_time", "01/02/2026 00:00:00"), ("response_event_time", "2026-02-30 00:00:00"),
])
def test_a_malformed_value_is_refused_with_its_row_and_column(bench, column, value):
    log = write(bench, [GOOD, GOOD, {**GOOD, column: value}, GOOD])
    assert re.search(rf"log\.tsv: .*row 3\b.*column {column}: ", refusal(bench, log))
    bench.run(None, "inspect", "--rows", log).expect(2)


@pytest.mark.parametrize("line", [b"host\t0\t1\n", b"1\t" * 15 + b"1\n"], ids=["few", "many"])
def test_a_wrong_number_of_cells_is_refused_with_its_row(bench, line):
    assert "row 562" in refusal(bench, bench.write("log", TSV + line))


# ---- Progress ----


def test_progress_shows_on_a_terminal_only(bench):
    """Both read the same rows, the one without a terminal first, until the other has drawn."""
    header, _, rows = TSV.partition(b"\n")
    screen, terminal = pty.openpty()
    with start_piped(bench) as plain, start_piped(bench, stderr=terminal) as watched:
        def feed(content):
            for process in (plain, watched):
                process.stdin.write(content)
                process.stdin.flush()

        def drawn(ending):
            while select.select([screen], [], [], 0)[0]:
                shown.extend(os.read(screen, 4096))
            return re.search(ending, shown)

        shown = bytearray()
        feed(header + b"\n")
        wait_until(lambda: feed(rows) or drawn(rb"[\d,]+ rows  standard input"), "progress")
        feed(rows * 20)
        summary, messages = plain.communicate(timeout=DEADLINE_SECONDS)
        assert (plain.returncode, messages) == (0, b"")
        assert watched.communicate(timeout=DEADLINE_SECONDS)[0] == summary
        wait_until(lambda: drawn(rb"\r\x1b\[K\Z"), "the line to be erased")
    os.close(screen)
    os.close(terminal)
