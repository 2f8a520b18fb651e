"""Writes request logs for tests, as ClickHouse's TSVWithNames, and reads logs back."""

import datetime
import json
import re

from harness import CHECKOUT

DATA = CHECKOUT / "tests/data"
OUTSIDE_SAMPLES = CHECKOUT.parent / "shared/samples/logs"  # optional

COLUMNS = (
    "hostname", "request_event_time", "thread_id", "session_id", "xid", "has_watch", "op_num",
    "path", "data", "is_ephemeral", "is_sequential", "response_event_time", "error",
    "requests_size", "version",
)
START_US = 1_767_225_600_000_000  # 2026-01-01 00:00:00 UTC
STEP_US = 1000
LATENCY_US = 500

VERSIONED = ("Set", "Remove", "Check", "CheckNotExists")
READS = ("Get", "Exists", "List", "SimpleList", "FilteredList")
ESCAPES = ((b"\\", b"\\\\"), (b"\t", b"\\t"), (b"\n", b"\\n"), (b"\r", b"\\r"), (b"\0", b"\\0"))


def row(op, path="", session=1, error="ZOK", **columns):
    """One row. None is NULL, and a time is text or microseconds since 1970."""
    return {
        "hostname": "host", "thread_id": 0, "session_id": session, "has_watch": 0, "op_num": op,
        "path": path, "data": "", "is_ephemeral": 0, "is_sequential": 0, "error": error,
        "requests_size": 0, "version": -1 if op in VERSIONED else None, **columns,
    }


def multi(*parts, session=1, error=None):
    """The head and the parts of a Multi, or of a MultiRead if the parts are reads."""
    failures = (part["error"] for part in parts
                if part["error"] not in ("ZOK", "ZRUNTIMEINCONSISTENCY"))
    op = "MultiRead" if parts and parts[0]["op_num"] in READS else "Multi"
    head = row(op, "", session, error or next(failures, "ZOK"), requests_size=len(parts))
    return [head, *({**part, "session_id": session, "is_part": True} for part in parts)]


def flatten(rows):
    for item in rows:
        if isinstance(item, dict):
            yield item
        else:
            yield from flatten(item)


def complete(rows):
    """The rows, flat, with xids and times. The parts of a multi share those of the row above."""
    shared = {"xid": 0, "request_event_time": START_US}
    requests, next_us = 0, START_US
    for given in flatten(rows):
        if not given.get("is_part"):
            requests += 1
            shared = {"xid": requests, "request_event_time": next_us}
        filled = {**shared, **given}
        sent_us = filled["request_event_time"]
        if not isinstance(sent_us, int):
            sent_us = next_us
        filled.setdefault("response_event_time",
                          0 if filled["error"] is None else sent_us + LATENCY_US)
        if not given.get("is_part"):
            shared = {name: filled[name]
                      for name in ("xid", "request_event_time", "response_event_time")}
            next_us = max(next_us, sent_us + STEP_US)
        yield filled


def time_text(time_us):
    moment = datetime.datetime(1970, 1, 1) + datetime.timedelta(microseconds=time_us)
    return moment.isoformat(" ", "microseconds")


def cell(column, value):
    if value is None:
        return b"\\N"
    if column.lower().endswith("event_time") and isinstance(value, int):
        value = time_text(value)
    if not isinstance(value, bytes):
        value = str(int(value) if isinstance(value, bool) else value).encode()
    for raw, escaped in ESCAPES:
        value = value.replace(raw, escaped)
    return value


def write_log(path, rows, columns=COLUMNS):
    """Writes `rows`, which may be nested in lists, and returns `path`."""
    with open(path, "wb") as log:
        log.write("\t".join(columns).encode() + b"\n")
        for filled in complete(rows):
            log.write(b"\t".join(cell(name, filled[name]) for name in columns) + b"\n")
    return path


def parse_rows(text):
    return [json.loads(line) for line in text.splitlines()]


def read_rows(bench, *paths):
    return parse_rows(bench.run(None, "inspect", "--rows", *paths).expect(0).stdout)


def summarise(bench, *paths):
    return bench.run(None, "inspect", *paths).expect(0).stdout


def skips(summary):
    """For the first word of each reason in a summary: the requests and the rows skipped."""
    found = re.findall(r"^  (\d+) in (\d+) rows: (\w+)", summary, re.MULTILINE)
    assert f"would skip: {sum(int(count) for count, _, _ in found)} request" in summary
    return {reason: (int(requests), int(rows)) for requests, rows, reason in found}
