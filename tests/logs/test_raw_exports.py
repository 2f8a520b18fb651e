"""Plain exports of system.zookeeper_log, whose requests and responses keeper-bench joins."""

import gzip
import random

import pytest

from log_files import DATA, OUTSIDE_SAMPLES, read_rows, skips, summarise

LOGS = DATA / "logs"
HEADER, *LINES = gzip.decompress((LOGS / "raw-excerpt.names.tsv.gz").read_bytes()).split(b"\n")[:-1]
ROWS = [dict(zip(HEADER.decode().split("\t"), line.decode("latin-1").split("\t")))
        for line in LINES]


def export(bench, rows, name="raw.tsv"):
    lines = [rows[0].keys(), *(each.values() for each in rows)]
    return bench.write(name, "".join("\t".join(line) + "\n" for line in lines).encode("latin-1"))


def requests_in(rows):
    return [each for each in rows if each["type"] == "Request"]


def request_of(each):
    return int(each["session_id"]), int(each["xid"])


def count_heads(rows):
    return sum(each["request_idx"] == "0" for each in rows)


def in_time_order(rows):
    return sorted(rows, key=lambda each: each["event_time"])


@pytest.fixture
def joined(bench):
    rows = read_rows(bench, export(bench, ROWS, "whole.tsv"))
    assert len(rows) == len(requests_in(ROWS))
    return rows


def test_the_join_equals_the_one_that_clickhouse_made(bench):
    rows = read_rows(bench, LOGS / "raw.native.zst")
    assert len(rows) == 6554 + 4238
    assert rows == read_rows(bench, LOGS / "full.native.zst")


def test_the_summary_is_that_of_the_joined_log(bench):
    raw, full = (summarise(bench, LOGS / f"{name}.native.zst") for name in ("raw", "full"))
    assert "raw export" in raw and "raw export" not in full
    assert raw.partition("Requests:")[2] == full.partition("Requests:")[2] != ""


@pytest.mark.parametrize("sample", [
    LOGS / "raw-excerpt.parquet",
    *(OUTSIDE_SAMPLES / f"raw-excerpt.{form}" for form in ("jsonl", "native", "names.tsv")),
], ids=lambda path: path.name)
def test_every_format_joins_alike(bench, joined, sample):
    if sample.parent == OUTSIDE_SAMPLES and not sample.exists():
        pytest.skip("the full set of samples is not here")
    assert read_rows(bench, sample) == joined


def test_one_file_for_each_host(bench, joined):
    hosts = sorted({each["hostname"] for each in ROWS}, reverse=True)
    files = [export(bench, [each for each in ROWS if each["hostname"] == host], host)
             for host in hosts]
    assert len(files) > 1
    assert read_rows(bench, *files) == joined


def test_the_order_of_rows_and_files_does_not_matter(bench, joined):
    rows = random.Random(1).sample(ROWS, len(ROWS))
    files = [export(bench, rows[index::3], f"part-{index}") for index in range(3)]
    assert read_rows(bench, *files) == joined


def test_overlapping_exports_give_each_request_once(bench, joined):
    rows = in_time_order(ROWS)
    start, end = len(rows) // 3, 2 * len(rows) // 3
    files = export(bench, rows[:end], "early"), export(bench, rows[start:], "late")
    twice = requests_in(rows[start:end])
    assert read_rows(bench, *files) == joined
    assert skips(summarise(bench, *files)) == {"repeated": (count_heads(twice), len(twice))}


def split_inside_a_multi():
    """The rows up to the moment at which a multi in the middle was sent, and those after it."""
    multis = [each for each in requests_in(in_time_order(ROWS)) if each["op_num"] == "Multi"]
    moment = multis[len(multis) // 2]["event_time"]
    return ([each for each in ROWS if each["event_time"] <= moment],
            [each for each in ROWS if each["event_time"] > moment])


def test_responses_to_requests_before_the_window_are_skipped(bench, joined):
    before, window = split_inside_a_multi()
    earlier = set(map(request_of, requests_in(before)))
    orphans = [each for each in window if request_of(each) in earlier]
    log = export(bench, window)
    assert read_rows(bench, log) == [each for each in joined if request_of(each) not in earlier]
    assert skips(summarise(bench, log)) == {"cut": (count_heads(orphans), len(orphans))}


def test_requests_answered_after_the_window_have_no_result(bench, joined):
    window, after = split_inside_a_multi()
    sent, later = set(map(request_of, requests_in(window))), set(map(request_of, after))
    assert sent & later
    unanswered = {"error": None, "response_event_time_us": 0}
    log = export(bench, window)
    assert read_rows(bench, log) == [{**each, **unanswered} if request_of(each) in later else each
                                     for each in joined if request_of(each) in sent]
    assert skips(summarise(bench, log)) == {}


def test_a_multi_that_lacks_a_row_is_skipped_whole(bench):
    head = next(each for each in ROWS if int(each["requests_size"]) > 2)
    rows = [each for each in ROWS
            if (request_of(each), each["request_idx"]) != (request_of(head), "2")]
    assert skips(summarise(bench, export(bench, rows))) == {
        "damaged": (1, int(head["requests_size"]))}


@pytest.mark.parametrize("column", ["xid", "event_time", "request_idx"])
def test_a_column_that_the_join_needs_is_named(bench, column):
    rows = [{name: value for name, value in each.items() if name != column} for each in ROWS]
    assert f"column {column};" in bench.run(None, "inspect", export(bench, rows)).expect(2).stderr


def test_an_unknown_type_of_row_is_refused(bench):
    log = export(bench, [ROWS[0], {**ROWS[1], "type": "Reply"}])
    assert "row 2, column type: " in bench.run(None, "inspect", log).expect(2).stderr
