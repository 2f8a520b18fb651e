"""The section on scripts: their cost, their memory, and `lock` beside other clients' recipes."""

import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Sequence

from compare import (FLOOR, OTHERS, OURS, against_null, alternate, cost_cells, cpu_ratios, method,
                     on_one_core, other_on_null)
from programs import NODE_PATH, PATIENCE_SECONDS, BenchError, Figures, Json, Programs, Shape
from servers import NullServer, ZooKeeper
from table import Targets, print_table, spread

GET_SHAPE, FLOOR_LIMIT = Shape(64, 1, "get"), 1.3
WORKERS, WORKERS_MB = 10_000, 100
CONTENDERS, CPU_SHARE = 16, 1 / 3
LOCK_LENGTH_FACTOR = 3
LOCK_WARMUP_SECONDS = {OURS: 1.0, "kazoo": 1.0, "Curator": 8.0}  # a JVM must compile first
CURATOR_CLASS_PATH = ":".join(f"/usr/share/java/{name}.jar" for name in (
    "curator-recipes", "curator-framework", "curator-client", "guava", "zookeeper", "slf4j-api",
    "slf4j-nop"))
HERE = Path(__file__).parent


def gets_config(programs: Programs, host: str, workers: int) -> Json:
    script = programs.scratch / "get.lua"
    script.write_text(f'function iteration(zk) local data, stat = zk:get("{NODE_PATH}") end')
    return {"concurrency": workers, "connections": {"host": host},
            "scenario": {"file": str(script)}}


def scripted_gets(programs: Programs, host: str) -> Figures:
    config = programs.timed(gets_config(programs, host, GET_SHAPE.sessions))
    return programs.run_ours(config).figures("get")


def cost(programs: Programs, targets: Targets) -> list[str]:
    results = alternate(programs.rounds, {
        OURS: partial(against_null, programs, GET_SHAPE, partial(scripted_gets, programs)),
        FLOOR: partial(other_on_null, programs, OTHERS[FLOOR], GET_SHAPE)})
    ratios = cpu_ratios(results[OURS], results[FLOOR])
    return [f"scripted {GET_SHAPE}, {cost_cells(results[OURS])[0]} ns: CPU / floor",
            spread(ratios), *targets.at_most(median(ratios), FLOOR_LIMIT)]


def memory(programs: Programs, targets: Targets) -> list[str]:
    with NullServer(programs.command("bench/null_server")) as server:
        run = programs.run_ours({**gets_config(programs, server.host, WORKERS), "timelimit": 3})
    peak = run.peak_rss_bytes / 1e6
    return [f"{WORKERS:,} workers with a session each: peak RSS, MB", f"{peak:.1f}",
            *targets.under(peak, WORKERS_MB)]


def our_lock(programs: Programs, host: str) -> Figures:
    result = programs.run_ours({
        "workload": "lock", "concurrency": CONTENDERS, "connections": {"host": host},
        "warmup_seconds": LOCK_WARMUP_SECONDS[OURS], "timelimit": programs.seconds}).result
    count = result["scenario"]["iterations"]
    return Figures(count, count / result["duration_seconds"],
                   result["client"]["cpu_ns_per_request"] * result["ops"] / count, None, None)


def other_lock(programs: Programs, name: str, command: Sequence[object], host: str) -> Figures:
    arguments = (*command, host, CONTENDERS, LOCK_WARMUP_SECONDS[name], programs.seconds)
    done = subprocess.run(list(map(str, arguments)), capture_output=True, text=True,
                          timeout=programs.seconds + PATIENCE_SECONDS)
    if done.returncode or done.stdout.startswith("0 "):
        raise BenchError(f"{name}'s lock failed:\n{done.stderr[-2000:]}")
    count, wall_ns, cpu_ns = map(int, done.stdout.split())
    return Figures(count, 1e9 * count / wall_ns, cpu_ns / count, None, None)


def locks(programs: Programs, targets: Targets) -> None:
    programs = replace(programs, seconds=LOCK_LENGTH_FACTOR * programs.seconds)
    commands = {"kazoo": [sys.executable, HERE / "kazoo_lock.py"],
                "Curator": ["java", "-cp", CURATOR_CLASS_PATH, HERE / "CuratorLock.java"]}
    with ZooKeeper(programs.scratch / "zookeeper") as server:
        our_lock(replace(programs, seconds=10), server.host)  # lets the JVM compile its hot paths
        results = alternate(programs.rounds, {
            OURS: partial(our_lock, programs, server.host),
            **{name: partial(other_lock, programs, name, command, server.host)
               for name, command in commands.items()}})
    rows = [[OURS, *cost_cells(results[OURS]), *[""] * 6]]
    for name in commands:
        rates = [a.per_second / b.per_second for a, b in zip(results[OURS], results[name])]
        costs = cpu_ratios(results[OURS], results[name])
        rows.append([name, *cost_cells(results[name]),
                     spread(rates), *targets.at_least(median(rates), 1),
                     spread(costs), *targets.at_most(median(costs), CPU_SHARE)])
    print_table(f"One lock, {CONTENDERS} contenders, on one ZooKeeper: {method(programs)}",
                ["recipe", "CPU ns each", "acquisitions/s", "our rate / theirs", "target", "",
                 "our CPU / theirs", "target", ""], rows)


def scenario(programs: Programs, targets: Targets) -> None:
    print_table(f"Scripts on the null server: {method(programs)}", ["", "measured", "target", ""],
                [cost(on_one_core(programs), targets), memory(programs, targets)])
    locks(programs, targets)
