"""Logs as other tools and formats spell them: read rightly, or refused with the cause."""

import json

import pytest

from log_files import COLUMNS, DATA, multi, read_rows, row, skips, summarise, write_log

PASTED = DATA / "logs/pasted"


def log_of(bench, *rows):
    return write_log(bench.folder / "log.tsv", rows)


def refusal(bench, log):
    return bench.run(None, "inspect", log).expect(2).stderr


def cells(rows, *columns):
    return [tuple(each[column] for column in columns) for each in rows]


# ---- Values ----


def test_null_as_the_strings_formats_write_it(bench):
    assert cells(read_rows(bench, PASTED / "strings.jsonl"), "path", "error", "version") == [
        ("/a", "ZOK", None), ("/b", None, None)]


def test_a_value_that_spells_null_is_data(bench):
    log = log_of(bench, row("Set", "/a", data="ᴺᵁᴸᴸ", response_event_time="ᴺᵁᴸᴸ"))
    assert cells(read_rows(bench, log), "data_hex", "response_event_time_us") == [
        ("ᴺᵁᴸᴸ".encode().hex(), 0)]


def test_a_log_with_zookeepers_names(bench):
    log = PASTED / "zookeeper-names.csv"
    assert cells(read_rows(bench, log), "session_id", "op_num") == [
        (0x1000004f2a70003, name) for name in ("Create", "Get", "Set", "SimpleList", "Remove")]
    summary = summarise(bench, log)
    assert "Requests: 5," in summary and skips(summary) == {}


def test_zookeepers_other_spellings(bench):
    log = log_of(bench, row("getChildren2", "/a", "0xFF00000000000001", "NoNode", xid="0x1a"),
                 row("closeSession", "", "0x1", "OK", xid="0xfffffffffffffffe"))
    assert cells(read_rows(bench, log), "op_num", "session_id", "xid", "error") == [
        ("List", 0xFF00000000000001 - 2**64, 26, "ZNONODE"), ("Close", 1, -2, "ZOK")]


@pytest.mark.parametrize("session, advice", [
    ("1000004f2a70003", "write 0x before"), ("7.20577E+16", "spreadsheet"), ("0x", None),
    ("0x1g", None), ("0x10000000000000000", None), ("0x1\0", None)])
def test_advice_on_a_bad_number_fits_it(bench, session, advice):
    message = refusal(bench, log_of(bench, row("Get", "/a", session)))
    assert "column session_id: expected a whole number" in message
    assert advice in message if advice else "';" not in message


@pytest.mark.parametrize("time", ["20261225163159", 20261225163159, "20261225163159000"])
def test_a_compact_time(bench, time):
    log = bench.write("log", json.dumps(
        {"session_id": 1, "op_num": "Get", "path": "/a", "request_event_time": time}))
    assert "from 2026-12-25 16:31:59.000000" in summarise(bench, log)


@pytest.mark.parametrize("time, cause", [
    ("46381.68888", "spreadsheet's count of days"), ("20261225", "without a time of day")])
def test_a_number_that_is_no_time_is_refused_with_the_cause(bench, time, cause):
    message = refusal(bench, log_of(bench, row("Get", "/a", request_event_time=time)))
    assert "column request_event_time" in message and cause in message


def test_a_damaged_first_json_row_is_not_blamed_on_missing_columns(bench):
    log = bench.write("log", '{"hostname":"a","session_id":1,"xid":Infinity,"op_num":4,"path":"/"}')
    assert "row 1, column xid" in refusal(bench, log)


def test_a_long_first_json_row_shows_its_last_columns(bench):
    log = bench.write("log", json.dumps(
        {"session_id": 1, "xid": 1, "data": "x" * 3_000_000, "op_num": "Set", "path": "/a"}))
    assert "max 3000000" in summarise(bench, log)


# ---- What `inspect --rows` prints ----


def assert_reads_back(bench, log):
    printed = bench.run(None, "inspect", "--rows", log).expect(0).stdout
    copy = bench.write("rows.jsonl", printed)
    again = bench.run(None, "inspect", "--rows", copy).expect(0)
    assert (again.stdout, again.stderr) == (printed, "")
    first, second = (summarise(bench, each).partition("Requests:")[2] for each in (log, copy))
    assert first == second != ""


@pytest.mark.parametrize("name", ["full.native.zst", "raw.native.zst", "pasted/two-keepers.tsv",
                                  "pasted/zookeeper-names.csv"])
def test_the_printed_rows_of_a_sample_read_back(bench, name):
    assert_reads_back(bench, DATA / "logs" / name)


@pytest.mark.parametrize("missing", [None, "requests_size"])
def test_odd_printed_rows_read_back(bench, missing):
    rows = [row("Create", b"/\xff\0\n/a", -2**63, data=bytes(range(256)), thread_id=2**64 - 1),
            row("NotYetInvented", "/a", error="ZNOTYET"), row(4242, "/é", error=-999),
            row("Get", "/a", request_event_time=46381, error=None),
            multi(row("Set", "/a", data="00"))]
    assert_reads_back(bench, write_log(bench.folder / "log.tsv", rows,
                                       [name for name in COLUMNS if name != missing]))


@pytest.mark.parametrize("digits", ["abc", "zz"])
def test_bad_hexadecimal_data_is_refused(bench, digits):
    log = bench.write("log", f"session_id,op_num,path,data_hex\n1,Set,/a,{digits}\n")
    assert "row 1, column data_hex: expected pairs" in refusal(bench, log)


# ---- Formats for display ----

PROMPT = ":) SELECT * FROM log\n\nSELECT *\nFROM log\n\nQuery id: 1\n\n"


@pytest.mark.parametrize("title", ["", PROMPT], ids=["alone", "after the query"])
@pytest.mark.parametrize("name, text", [
    ("Pretty", (PASTED / "pretty.txt").read_text()),
    ("Pretty", "┏━━━┳━━━┓\n┃ \x1b[1msession_id\x1b[0m ┃ \x1b[1mpath\x1b[0m ┃\n"),
    ("Pretty", "+---+---+---+\n| session_id | op_num | path |\n+---+---+---+\n| 5 | Get | /a |\n"),
    ("Pretty", "   +-session_id-+-op_num-+-path-+\n1. |          5 | Get    | /a   |\n"),
    ("PrettySpace", "    session_id   op_num   path\n\n1.           5   Get      /a\n"),
    ("Vertical", (PASTED / "vertical.txt").read_text()),
    ("Markdown", "| session_id | op_num | path |\n|-:|:-|:-|\n| 5 | Get | /a |\n"),
], ids=["compact", "colour", "ascii", "ascii compact", "space", "vertical", "markdown"])
def test_a_display_format_is_named_with_the_clause_to_use(bench, name, text, title):
    message = refusal(bench, bench.write("log", title + text))
    assert f" {name} format" in message and "FORMAT TSVWithNames" in message


@pytest.mark.parametrize("separator", "|,\t")
def test_a_drawn_table_within_a_value_is_data(bench, separator):
    value = "\n|-|\n┌─┐\nRow 1:\n"
    text = f'session_id,op_num,path,data\n5,Set,/a,"{value}"\n'.replace(",", separator)
    assert cells(read_rows(bench, bench.write("log", text)), "data_hex") == [
        (value.encode().hex(),)]
