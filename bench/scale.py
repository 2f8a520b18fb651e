"""The section on many sessions, a large tree and a long run."""

from statistics import median

from programs import NODE_PATH, RANDOM_DATA, BenchError, Json, Programs, Run, Shape
from servers import NullServer, ZooKeeper
from table import Targets, print_table

SESSIONS, CONNECT_SECONDS = 4000, 5
NODES, TREE_SECONDS, TREE_MB = 300_000, 20, 120
TREE_REQUESTS = 20_000
LONG_RUN_SECONDS = 30
GROWTH_LIMIT = 1.1  # a histogram gains a few pages when a slower request than any before is seen
MB = 1_000_000

Rows = list[list[str]]


def run_and_confirm(
    programs: Programs, config: Json, server: ZooKeeper, figure: str, expected: int
) -> tuple[Run, float]:
    """Also returns when the load began, at which moment the server's `figure` is checked."""
    ready_at: list[float] = []

    def on_log(log: str, seconds: float) -> None:
        if not ready_at and "\nPrepared\n" in log:
            ready_at.append(seconds)
            seen = server.ask("srvr").partition(f"{figure}: ")[2].partition("\n")[0]
            if not seen or int(seen) < expected:
                raise BenchError(f"ZooKeeper shows '{figure}: {seen}'; expected {expected}")

    run = programs.run_ours(config, on_log)
    if not ready_at:
        raise BenchError("keeper-bench never logged 'Prepared'")
    return run, ready_at[0]


def many_sessions(programs: Programs, targets: Targets) -> Rows:
    with ZooKeeper(programs.scratch / "sessions") as server:
        config = {**Shape(SESSIONS, 1, "get").config(server.host), "timelimit": 2,
                  "generator": {"requests": {"get": {"path": "/"}}}}
        _, seconds = run_and_confirm(programs, config, server, "Connections", SESSIONS)
    return [[f"{SESSIONS:,} sessions: seconds from start until all are ready", f"{seconds:.2f}",
             *targets.under(seconds, CONNECT_SECONDS)]]


def large_tree(programs: Programs, targets: Targets) -> Rows:
    child: Json = {"path": {"children_of": NODE_PATH}}
    leaves = {"repeat": NODES, "name": {"random_string": {"size": 20}}, "data": RANDOM_DATA}
    with ZooKeeper(programs.scratch / "tree") as server:
        config = {
            "concurrency": 64,
            "iterations": TREE_REQUESTS,
            "connections": {"host": server.host, "sessions": 16},
            "setup": {"node": {"name": NODE_PATH.lstrip("/"), "node": leaves}},
            "generator": {
                "requests": {"get": child, "list": child, "set": {**child, "data": RANDOM_DATA}}
            },
        }
        run, _ = run_and_confirm(programs, config, server, "Node count", NODES)
    peak = run.peak_rss_bytes / MB
    return [
        [f"{NODES:,} nodes: seconds for setup, {TREE_REQUESTS:,} requests and clean-up",
         f"{run.seconds:.2f}", *targets.under(run.seconds, TREE_SECONDS)],
        [f"{NODES:,} nodes: peak RSS, MB", f"{peak:.1f}", *targets.under(peak, TREE_MB)],
    ]


def long_run(programs: Programs, targets: Targets) -> Rows:
    write: Json = {"path": NODE_PATH, "data": RANDOM_DATA}
    requests = {"get": {"path": NODE_PATH}, "set": write, "create": {**write, "name_length": 20}}
    with NullServer(programs.command("bench/null_server")) as server:
        run = programs.run_ours({
            **Shape(16, 64, "get").config(server.host),
            "generator": {"requests": requests},
            "timelimit": LONG_RUN_SECONDS,
            "report_delay": 1,  # reports allocate too
        })
    # The second fifth against the last: the first holds the start-up.
    fifth = len(run.rss_samples) // 5
    if not fifth:
        raise BenchError("too few samples of keeper-bench's memory")
    early, late = median(run.rss_samples[fifth:2 * fifth]), median(run.rss_samples[-fifth:])
    return [[f"{run.result['ops']:,} requests in {LONG_RUN_SECONDS} s: RSS late / early "
             f"({late / MB:.1f} / {early / MB:.1f} MB)",
             f"{late / early:.3f}", *targets.at_most(late / early, GROWTH_LIMIT)]]


def scale(programs: Programs, targets: Targets) -> None:
    rows = [row for part in (many_sessions, large_tree, long_run)
            for row in part(programs, targets)]
    print_table("Scale: sessions and nodes on a fresh ZooKeeper, the long run on the null server",
                ["one run each", "measured", "target", ""], rows)
