"""Plain exports of system.zookeeper_log, whose requests and responses keeper-bench joins."""

import gzip
import random
import re

import pytest

from log_files import DATA, OUTSIDE_SAMPLES, START_US, read_rows, skips, summarise, time_text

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


def without(rows, *columns):
    return [{name: value for name, value in each.items() if name not in columns} for each in rows]


def exchange(server, xid, moment_ms, error="ZOK"):
    """The two rows of a Get in session 5. Its path is the server's letter."""
    sent_us = START_US + 1000 * moment_ms
    request = {"hostname": "host", "type": "Request", "event_time": time_text(sent_us),
               "address": f"fd00::{server}", "port": "9181", "session_id": "5", "xid": str(xid),
               "duration_microseconds": "0", "op_num": "Get", "path": f"/{server}",
               "request_idx": "0", "error": "\\N"}
    return [request, {**request, "type": "Response", "event_time": time_text(sent_us + 900),
                      "duration_microseconds": "900", "error": error}]


def counts(summary):
    found = re.search(r"Requests: (\d+), and (\d+) sub-requests.*\nSessions: (\d+)", summary)
    return [int(count) for count in found.groups()]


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
    rows = without(ROWS, column)
    assert f"column {column};" in bench.run(None, "inspect", export(bench, rows)).expect(2).stderr


def test_an_unknown_type_of_row_is_refused(bench):
    log = export(bench, [ROWS[0], {**ROWS[1], "type": "Reply"}])
    assert "row 2, column type: " in bench.run(None, "inspect", log).expect(2).stderr


def test_exports_that_overlap_in_different_formats_give_each_request_once(bench, joined):
    bare = export(bench, without(ROWS, "address", "port"), "bare")
    assert read_rows(bench, export(bench, ROWS), LOGS / "raw-excerpt.parquet", bare) == joined
    assert read_rows(bench, export(bench, ROWS), LOGS / "raw.native.zst") == read_rows(
        bench, LOGS / "full.native.zst")


def test_an_export_in_another_zone_repeats_its_requests(bench):
    shifted = [{**each, "event_time": each["event_time"] + "-01:00"} for each in ROWS]
    summary = summarise(bench, export(bench, ROWS), export(bench, shifted, "shifted"))
    assert skips(summary) == {"repeated": (count_heads(requests_in(ROWS)), len(requests_in(ROWS)))}


@pytest.mark.parametrize("column", ["port", "duration_microseconds"])
def test_a_bad_port_or_duration_matters_only_in_a_raw_export(bench, column):
    log = export(bench, [ROWS[0], {**ROWS[1], column: "9E+2"}])
    assert f"row 2, column {column}: " in bench.run(None, "inspect", log).expect(2).stderr
    other = export(bench, [{"session_id": "1", "op_num": "Get", "path": "/a", column: "9E+2"}])
    assert "Requests: 1," in summarise(bench, other)


# ---- Responses alone ----

RESPONSES = [each for each in ROWS if each["type"] != "Request"]


def test_a_response_holds_its_request(bench):
    rows = read_rows(bench, LOGS / "pasted/responses-only.tsv")
    assert [(each["op_num"], each["data_hex"], each["error"]) for each in rows] == [
        ("Create", "616263", "ZOK"), ("Get", "", "ZOK"), ("Set", "6465", "ZOK"),
        ("Remove", "", "ZOK")]
    assert time_text(rows[0]["request_event_time_us"]) == "2026-03-02 10:00:00.001000"
    assert time_text(rows[0]["response_event_time_us"]) == "2026-03-02 10:00:00.001900"


def test_real_responses_give_the_requests_but_for_failed_multis(bench, joined):
    failed = {request_of(each) for each in RESPONSES if each["op_num"] == "Error"}

    def comparable(rows):
        kept = [each for each in rows if each["error"] and request_of(each) not in failed]
        return sorted(without(kept, "request_event_time_us"), key=request_of)

    log = export(bench, RESPONSES)
    assert comparable(read_rows(bench, log)) == comparable(joined) != []
    assert skips(summarise(bench, log)) == {
        "unsupported": (len(failed), sum(request_of(each) in failed for each in RESPONSES))}


def test_overlapping_responses_give_each_request_once(bench):
    files = export(bench, RESPONSES, "a"), export(bench, RESPONSES[100:], "b")
    assert read_rows(bench, *files) == read_rows(bench, files[0])


@pytest.mark.parametrize("duration, times", [
    ({"duration_ms": "2"}, (START_US - 2000, START_US)), ({}, (START_US, 0))], ids=["ms", "none"])
def test_other_durations(bench, duration, times):
    [response] = without(exchange("a", 1, 0)[1:], "duration_microseconds")
    [read] = read_rows(bench, export(
        bench, [{**response, "event_time": time_text(START_US), **duration}]))
    assert (read["request_event_time_us"], read["response_event_time_us"]) == times


def test_a_host_of_responses_alone_is_kept_beside_whole_ones(bench):
    rows = [*exchange("a", 1, 0), {**exchange("a", 1, 5)[1], "hostname": "other"}]
    assert "Requests: 2, and 0 sub-requests in multis\nSessions: 2\n" in summarise(
        bench, export(bench, rows))


# ---- One session id, several sessions ----


def test_one_id_from_two_services(bench):
    summary = summarise(bench, LOGS / "pasted/two-keepers.tsv")
    assert "Requests: 4, and 0 sub-requests in multis\nSessions: 2\n" in summary
    assert skips(summary) == {}


@pytest.mark.parametrize("requests, sessions", [
    ("a1 a2 b3 b4", ["aabb"]), ("a1 b2 a3 c4", ["abac"]), ("a1 b1 a2 b2", ["aa", "bb"]),
    ("a1 b500 a2 b501", ["aa", "bb"]), ("a1 a2 b1 b2", ["aa", "bb"]),
    ("a1 c1 a2 b3 c2 b4 c3", ["aabb", "ccc"]), ("a1 b1 c1", ["a", "b", "c"]),
])
def test_a_session_that_moves_stays_one_and_two_services_stay_two(bench, requests, sessions):
    """A request is its server's letter and its xid, and they are in the order of time."""
    rows = [each for moment, word in enumerate(requests.split())
            for each in exchange(word[0], int(word[1:]), moment)]
    log = export(bench, random.Random(2).sample(rows, len(rows)))
    servers = {}
    for each in read_rows(bench, log):
        servers.setdefault(each.get("service_index"), []).append(each["path"][1])
        assert each["response_event_time_us"] - each["request_event_time_us"] == 900
    assert sorted(map("".join, servers.values())) == sessions
    assert f"Sessions: {len(sessions)}\n" in summarise(bench, log)


@pytest.mark.parametrize("column", ["port", "address", "hostname"])
def test_a_whole_second_service_with_the_same_ids_and_times(bench, column):
    alone = summarise(bench, export(bench, ROWS, "alone"))
    copies = [{**each, column: "1" + each[column][1:]} for each in ROWS]
    both = summarise(bench, export(bench, ROWS + copies))
    assert counts(both) == [2 * count for count in counts(alone)] and skips(both) == {}


def test_without_the_servers_no_request_is_taken_for_a_repeat(bench):
    rows = without([*exchange("a", 1, 0), *exchange("b", 1, 1, "ZNONODE")], "address", "port")
    assert [(each["path"], each["error"]) for each in read_rows(bench, export(bench, rows))] == [
        ("/a", "ZOK"), ("/b", "ZNONODE")]
