"""The section on replay: the cost of playing a request, and of planning a long log."""

import json
import os
import random
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from statistics import median
from typing import Iterator, Sequence

from baseline import RELEASE, baseline
from compare import alternate
from logs import TYPES, Usage, run_fed
from programs import NODE_BYTES, BenchError, Programs
from scale import MB, Rows
from servers import NullServer
from table import Targets, print_table, spread

SESSIONS = 16
BLOCK_ROWS, BLOCK_PATHS = 10_000, 1000  # one second of a log
PLAY_ROWS, PLAY_NS = 2_000_000, 500
PLAN_ROWS, PLAN_SECONDS, PLAN_MB, PLAN_ROUNDS = 10_000_000, 60, 500, 3
SHARE_OF_BASELINE = {"wall time": 0.5, "peak RSS": 1}
SMALL_SHARE, TIME_GROWTH_LIMIT = 4, 5.5
LATENCY_US = 50

# A log repeats one block of text, with these marks filled in anew each time.
SECOND, NUMBER, EARLIER_NUMBER = "@", "#", "^"


@dataclass(frozen=True)
class Operation:
    name: str
    path: str
    error: str = "ZOK"


Request = Sequence[Operation]  # more than one make a Multi


def block_of(requests: Sequence[tuple[int, Request]]) -> bytes:
    """Takes each request with its session."""
    lines = []
    for index, (session, request) in enumerate(requests):
        sent_us = index * 1_000_000 // len(requests)
        rows = [Operation("Multi", ""), *request] if len(request) > 1 else request
        for row in rows:
            cells = [
                f"host-{session}", f"{SECOND}.{sent_us:06}", 0, session + 1, f"{NUMBER}{index:04}",
                0, row.name, row.path, "v" * NODE_BYTES if row.name in ("Create", "Set") else "",
                0, 0, f"{SECOND}.{sent_us + LATENCY_US:06}", row.error,
                len(request) if row.name == "Multi" else 0,
                -1 if row.name in ("Set", "Remove", "Check") else "\\N",
            ]
            lines.append("\t".join(map(str, cells)) + "\n")
    assert len(lines) == BLOCK_ROWS
    return "".join(lines).encode()


def log_of(block: bytes, row_count: int) -> Iterator[bytes]:
    yield "\t".join(TYPES).encode() + b"\n"
    for number in range(1, row_count // BLOCK_ROWS + 1):
        piece = block
        for mark, value in ((NUMBER, number), (EARLIER_NUMBER, (number + 1) // 2),
                            (SECOND, datetime(2026, 1, 1) + timedelta(seconds=number))):
            piece = piece.replace(mark.encode(), str(value).encode())
        yield piece


def independent_block() -> bytes:
    """Each session gets and sets nodes of its own."""
    choices = random.Random(1)
    requests = []
    for _ in range(BLOCK_ROWS):
        session = choices.randrange(SESSIONS)
        path = f"/bench/session-{session}/node-{choices.randrange(100)}"
        requests.append((session, [Operation("Set" if choices.random() < 0.25 else "Get", path)]))
    return block_of(requests)


def life_of_node(index: int) -> list[Request]:
    """Ten rows. A quarter of the nodes are there at the start, and half are removed again."""
    def part(table: str, number: int) -> str:
        return f"/clickhouse/tables/01/events_{table}/parts/20260101_{number}_{number}_0"

    path, lasting = part(NUMBER, index), index - index % 4
    get, put, create = ([Operation(name, path)] for name in ("Get", "Set", "Create"))
    absent = [Operation("Exists", path, "ZNONODE")]
    checked_set = [Operation("Check", path), *put]
    listing = [Operation("List", path.rpartition("/")[0])]
    look_back = [Operation("Get", part(EARLIER_NUMBER, lasting))]
    if index == lasting:
        return [get, [Operation("Exists", path)], put, get, checked_set, listing, look_back, get]
    if index == lasting + 1:
        return [absent, create, get, put, checked_set, listing, look_back, get]
    return [[*create, Operation("Set", part(NUMBER, lasting))],
            [Operation("Create", path, "ZNODEEXISTS")], get, put, look_back, get,
            [Operation("Remove", path)], absent]


def mixed_block() -> bytes:
    """The lives of many nodes side by side, each request from any session."""
    choices = random.Random(1)
    steps = zip(*map(life_of_node, range(BLOCK_PATHS)))
    return block_of([(choices.randrange(SESSIONS), request) for step in steps for request in step])


def run(programs: Programs, words: Sequence[str], log: Iterator[bytes]) -> Usage:
    return run_fed(programs, ["--input-request-log", "-", *words], log)


def play(programs: Programs, targets: Targets) -> Rows:
    result_file = programs.scratch / "result.json"
    with NullServer(programs.command("bench/null_server")) as server:
        run(programs, ["-h", server.host, "--output", str(result_file), "--force", "-d", "0"],
            log_of(independent_block(), PLAY_ROWS))
    result = json.loads(result_file.read_text())
    if result["status"] != "completed" or result["errors"] or result["ops"] != PLAY_ROWS:
        raise BenchError(f"the replay of {PLAY_ROWS} requests was {result['status']} after "
                         f"{result['ops']}, with {result['errors']} errors")
    cpu_ns = result["client"]["cpu_ns_per_request"]
    return [[f"play {PLAY_ROWS:,} independent requests: CPU ns a request", f"{cpu_ns:.0f}",
             *targets.under(cpu_ns, PLAY_NS)]]


def against_baseline(ours: list[Usage], old: list[Usage], targets: Targets) -> Rows:
    ratios = {"wall time": [a.wall_seconds / b.wall_seconds for a, b in zip(ours, old)],
              "peak RSS": [a.peak_bytes / b.peak_bytes for a, b in zip(ours, old)]}
    return [[f"{name} over that of {RELEASE}", spread(ratios[name]),
             *targets.at_most(median(ratios[name]), limit)]
            for name, limit in SHARE_OF_BASELINE.items() if old]


def plan(programs: Programs, targets: Targets) -> Rows:
    """From a file, because a program that fills a pipe would take a core."""
    path, release = programs.scratch / "log.tsv", baseline(programs)

    def write(row_count: int) -> None:
        with path.open("wb") as file:
            file.writelines(log_of(mixed_block(), row_count))
            os.fsync(file.fileno())  # or the kernel writes it during the first round

    def dry_run(planner: Programs) -> Usage:
        return run_fed(planner, ["--input-request-log", str(path), "--dry-run"], iter(()))

    write(PLAN_ROWS // SMALL_SHARE)
    small = dry_run(programs)
    write(PLAN_ROWS)
    planners = {"ours": programs, **({RELEASE: release} if release else {})}
    runs = alternate(min(programs.rounds, PLAN_ROUNDS),
                     {label: partial(dry_run, planner) for label, planner in planners.items()})
    cpu_seconds = median(usage.cpu_seconds for usage in runs["ours"])
    peak = max(usage.peak_bytes for usage in runs["ours"]) / MB
    growth = cpu_seconds / small.cpu_seconds
    title = f"plan {PLAN_ROWS:,} rows over {PLAN_ROWS // BLOCK_ROWS * BLOCK_PATHS:,} paths"
    return [[f"{title}: {figure}", *cells] for figure, *cells in [
        ["wall seconds", f"{median(usage.wall_seconds for usage in runs['ours']):.1f}", "", ""],
        ["CPU seconds", f"{cpu_seconds:.1f}", *targets.under(cpu_seconds, PLAN_SECONDS)],
        ["peak RSS, MB", f"{peak:.1f}", *targets.under(peak, PLAN_MB)],
        [f"CPU time over that for 1/{SMALL_SHARE} of both", f"{growth:.2f}",
         *targets.at_most(growth, TIME_GROWTH_LIMIT)],
        *against_baseline(runs["ours"], runs.get(RELEASE, []), targets),
    ]]


def replay(programs: Programs, targets: Targets) -> None:
    print_table("Replaying a request log", ["", "measured", "target", ""],
                [*play(programs, targets), *plan(programs, targets)])
