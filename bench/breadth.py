"""The section on what users really run: a mixed load, multis, and very many sessions."""

from functools import partial
from statistics import median

from compare import alternate, cost_cells, cpu_ratios, method, on_one_core
from programs import NODE_PATH, RANDOM_DATA, BenchError, Figures, Json, Programs, Run, Shape
from servers import NullServer
from table import Targets, print_table, spread

DEEP = Shape(16, 64, "get")
MIXED_PATHS, MULTI_SIZE = 100_000, 10
FEW_SESSIONS, MANY_SESSIONS, SESSION_BYTES = 1000, 15_000, 2500
MEMORY_SECONDS = 3
# Sessions ping three times in their timeout. The null server counts pings in slots of 0.1 s.
SESSION_TIMEOUT_MS, PING_SLOT_MS, PING_SECONDS, PING_PEAK_LIMIT = 30_000, 100, 21, 2
PLAIN_GETS = "plain gets"


def multi_of(entry: Json) -> Json:
    return {"generator": {"requests": {"multi": {"size": MULTI_SIZE, **entry}}}}


# For each load: what replaces the generator of plain gets, and an operation that all of the
# setup and clean-up leave alone, by the names that the client and the null server have for it.
LOADS: dict[str, tuple[Json, str, str]] = {
    PLAIN_GETS: ({}, "", ""),
    f"built-in mixed over {MIXED_PATHS:,} paths": (
        {"workload": "mixed", "nodes": MIXED_PATHS, "generator": {}}, "Set", "set"),
    f"multi of {MULTI_SIZE} gets": (multi_of({"get": {"path": NODE_PATH}}),
                                    "MultiRead", "multi_read"),
    f"multi of {MULTI_SIZE} sets": (multi_of({"set": {"path": NODE_PATH, "data": RANDOM_DATA}}),
                                    "Multi", "multi"),
}


def run_on_null(programs: Programs, shape: Shape, settings: Json) -> tuple[Run, Json]:
    """Also returns the server's counters."""
    with NullServer(programs.command("bench/null_server")) as server:
        config = {**shape.config(server.host), **settings}
        config["connections"]["session_timeout_ms"] = SESSION_TIMEOUT_MS
        run = programs.run_ours({key: value for key, value in config.items() if value != {}})
        return run, server.finish()


def run_load(programs: Programs, name: str) -> Figures:
    """It has no warm-up, so that the result must agree with the server's count."""
    settings, our_name, server_name = LOADS[name]
    run, counters = run_on_null(programs, DEEP,
                                {**settings, "timelimit": programs.seconds, "warmup_seconds": 0})
    result = run.result
    if our_name and (counted := result["per_op_results"][our_name]["total_requests"]) != (
            served := counters["ops"][server_name]):
        raise BenchError(f"{name}: the client counted {counted} of {our_name}, the server {served}")
    return Figures(run.executed, result["ops"] / result["duration_seconds"],
                   result["client"]["cpu_ns_per_request"], None, None)


def loads(programs: Programs) -> None:
    programs = on_one_core(programs)
    results = alternate(programs.rounds,
                        {name: partial(run_load, programs, name) for name in LOADS})
    print_table(f"Loads at 16x64: on one core with the null server, {method(programs)}",
                ["load", "CPU ns/request", "requests/s", "CPU / plain gets"],
                [[name, *cost_cells(runs), spread(cpu_ratios(runs, results[PLAIN_GETS]))]
                 for name, runs in results.items()])


def bytes_for_a_session(programs: Programs) -> float:
    """Each has a worker, and both are busy. The program's fixed size is taken off."""
    few, many = (
        max(run_on_null(programs, Shape(count, 1, "get"), {"timelimit": MEMORY_SECONDS})[0]
            .rss_samples)
        for count in (FEW_SESSIONS, MANY_SESSIONS))
    return (many - few) / (MANY_SESSIONS - FEW_SESSIONS)


def ping_peak(programs: Programs) -> float:
    """The most pings in one slot, as a multiple of their average."""
    _, counters = run_on_null(programs, Shape(MANY_SESSIONS, 1, "get"),
                              {"rate": 1000, "timelimit": PING_SECONDS})
    if counters["ops"]["ping"] < 2 * MANY_SESSIONS:
        raise BenchError(f"each session should have pinged twice: {counters}")
    return float(counters["peak_pings"] / (MANY_SESSIONS * PING_SLOT_MS / (SESSION_TIMEOUT_MS / 3)))


def breadth(programs: Programs, targets: Targets) -> None:
    loads(programs)
    session_bytes = median(bytes_for_a_session(programs) for _ in range(min(programs.rounds, 3)))
    peak = ping_peak(programs)
    print_table(f"{MANY_SESSIONS:,} sessions on the null server", ["", "measured", "target", ""], [
        ["bytes of memory for each, with its worker", f"{session_bytes:,.0f}",
         *targets.under(session_bytes, SESSION_BYTES)],
        [f"the most pings in {PING_SLOT_MS} ms / their average", f"{peak:.2f}",
         *targets.at_most(peak, PING_PEAK_LIMIT)],
    ])
