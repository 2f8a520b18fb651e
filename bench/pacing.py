"""The section on the open loop: its pace, its honesty in a stall, its memory, and the search."""

import os
from dataclasses import replace
from statistics import median

from programs import BenchError, Json, Programs, Run, Shape
from servers import NullServer
from table import Targets, print_table

HIGH_RATE, RATE_ERROR_PERCENT = 1_000_000, 1
LOW_RATE, LAG_US = 1000, 100
STALL_RATE, STALL_MS, STALL_SECONDS, STALL_ERROR_PERCENT = 5000, 200, 5, 10
STALL_LATENCIES_MS = {"90.00": 100, "99.00": 190}
SHORT_SECONDS, LONG_SECONDS = 2, 20
GROWTH_LIMIT = 1.1  # each histogram gains 8 KiB when the longest wait doubles
DELAY_US, IN_FLIGHT = 5000, 40
STEP_SECONDS, MAX_STEPS, SEARCH_ERROR_PERCENT = 2, 12, 5
MB = 1_000_000

Rows = list[list[str]]


def on_core(programs: Programs, core: int) -> Programs:
    return replace(programs, prefix=("taskset", "-c", str(core)))


def run_apart(programs: Programs, shape: Shape, settings: Json, *server_options: object) -> Run:
    """One thread on one core, and a null server on another."""
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        raise BenchError("the client and the server need a core each")
    command = on_core(programs, cores[0]).command("bench/null_server")
    with NullServer(command, server_options) as server:
        config = {**shape.config(server.host), "threads": 1, **settings}
        return on_core(programs, cores[-1]).run_ours(config)


def percentile_ms(series: Json, key: str) -> float:
    return float(next(level[key] for level in series["percentiles"] if key in level))


def percent_off(value: float, expected: float) -> float:
    return 100 * abs(value / expected - 1)


def paced_rounds(programs: Programs, shape: Shape, rate: int) -> list[Json]:
    return [run_apart(programs, shape, programs.timed({"rate": rate})).result["pacing"]
            for _ in range(programs.rounds)]


def high_rate(programs: Programs, targets: Targets) -> Rows:
    rounds = paced_rounds(programs, Shape(4, 1, "get"), HIGH_RATE)
    achieved = median(pacing["achieved_rate"] for pacing in rounds)
    off = percent_off(achieved, HIGH_RATE)
    return [[f"{HIGH_RATE:,}/s offered, {achieved:,.0f}/s achieved: % off", f"{off:.2f}",
             *targets.at_most(off, RATE_ERROR_PERCENT)]]


def send_lag(programs: Programs, targets: Targets) -> Rows:
    rounds = paced_rounds(programs, Shape(1, 1, "get"), LOW_RATE)
    lag_us = 1000 * median(percentile_ms(pacing["send_lag"], "50.00") for pacing in rounds)
    return [[f"{LOW_RATE:,}/s: median send lag, us", f"{lag_us:.0f}",
             *targets.under(lag_us, LAG_US)]]


def stall(programs: Programs, targets: Targets) -> Rows:
    def reads(rate: int) -> Json:
        settings = {"rate": rate, "timelimit": STALL_SECONDS}
        run = run_apart(programs, Shape(1, 1, "get"), settings, "-s", STALL_MS)
        return dict(run.result["read_results"])

    paced, rows = reads(STALL_RATE), []
    for key, expected_ms in STALL_LATENCIES_MS.items():
        found_ms = percentile_ms(paced, key)
        off = percent_off(found_ms, expected_ms)
        rows.append([f"frozen {STALL_MS} ms a second, {STALL_RATE:,}/s: p{float(key):g} is "
                     f"{found_ms:.1f} ms; % off {expected_ms}", f"{off:.1f}",
                     *targets.at_most(off, STALL_ERROR_PERCENT)])
    closed_ms = percentile_ms(reads(0), "99.00")
    return [*rows, ["the same server in a closed loop: p99, ms", f"{closed_ms:.2f}", "", ""]]


def overload(programs: Programs, targets: Targets) -> Rows:
    # The samples are the program's own. Its peak RSS would include the Python that forked it.
    short, long = (
        run_apart(programs, Shape(1, 1, "get"), {"rate": HIGH_RATE, "timelimit": seconds},
                  "-d", DELAY_US)
        for seconds in (SHORT_SECONDS, LONG_SECONDS))
    if not (short.rss_samples and long.rss_samples):
        raise BenchError("too few samples of keeper-bench's memory")
    low, high = max(short.rss_samples), max(long.rss_samples)
    return [[f"overload, {long.result['pacing']['unsent']:,} unsent: peak RSS of {LONG_SECONDS} s "
             f"/ {SHORT_SECONDS} s ({high / MB:.1f} / {low / MB:.1f} MB)",
             f"{high / low:.3f}", *targets.at_most(high / low, GROWTH_LIMIT)]]


def search(programs: Programs, targets: Targets) -> Rows:
    shape, settings = Shape(1, IN_FLIGHT, "get"), {"timelimit": STEP_SECONDS}
    closed = run_apart(programs, shape, settings, "-d", DELAY_US).figures("get").per_second
    settings = {**settings, "find_max_rate": True, "max_in_flight": IN_FLIGHT}
    found = run_apart(programs, shape, settings, "-d", DELAY_US).result["search"]
    ratio, steps = found["max_rate"] / closed, len(found["steps"])
    off = percent_off(found["max_rate"], closed)
    return [
        [f"search, {DELAY_US / 1000:g} ms with {IN_FLIGHT} in flight: rate, limited by "
         f"{found['limited_by']}", f"{found['max_rate']:,.0f}", "", ""],
        [f"search: {ratio:.3f} of the closed loop's {closed:,.0f}/s; % off", f"{off:.1f}",
         *targets.at_most(off, SEARCH_ERROR_PERCENT)],
        ["search: steps", str(steps), *targets.at_most(steps, MAX_STEPS)],
    ]


def pacing(programs: Programs, targets: Targets) -> None:
    rows = [row for part in (high_rate, send_lag, stall, overload, search)
            for row in part(programs, targets)]
    print_table("Pacing: one thread, and the null server on another core",
                ["", "measured", "target", ""], rows)
