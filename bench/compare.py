"""The sections that set clients, or modes of one client, side by side."""

import math
import os
import subprocess
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import mean, median, stdev
from typing import Callable, Mapping, Optional, Sequence, TypeVar

from programs import BenchError, Figures, Json, Programs, Shape
from servers import NullServer, ZooKeeper
from table import Targets, print_table, spread
from turns import TURN_SECONDS, TURNS_EACH, requests_over_floors

OURS, FLOOR, PEER = "keeper-bench", "floor", "libzk"
OTHERS = {FLOOR: "floor_client", PEER: "peer_libzk"}

# Our CPU per request is at most the first number times the floor's; the peer's is at least the
# second number times ours.
COST_TARGETS = {
    Shape(16, 1, "get"): (0.75, 4.5),
    Shape(16, 64, "get"): (1.5, 50.0),
    Shape(16, 64, "set"): (1.6, 45.0),
    Shape(1000, 1, "get"): (1.0, 6.0),
}
DEEP_SHAPES = [Shape(16, 64, "get"), Shape(16, 64, "set")]
ZOOKEEPER_SHAPES = [Shape(16, 1, "get"), Shape(16, 1, "set"), *DEEP_SHAPES]
COMPRESSION_TARGET = 4.0
# The JVM compiles its hot paths, and sizes its heap, for many seconds and anew for each load.
WARMING_SECONDS = 8.0
ZOOKEEPER_ROUND_FACTOR = 4  # to tell ratios 2% apart
THROUGHPUT_TARGET = 0.98

Measured = TypeVar("Measured")


@dataclass(frozen=True)
class Mode:
    connections: Json = field(default_factory=dict)
    top_level: Json = field(default_factory=dict)
    server_options: Sequence[object] = ()

    def config(self, shape: Shape, host: str) -> Json:
        config = {**shape.config(host), **self.top_level}
        config["connections"].update(self.connections)
        return config


def on_one_core(programs: Programs) -> Programs:
    """On one core, client and server take turns, which steadies the size of their batches."""
    return replace(programs, prefix=("taskset", "-c", str(max(os.sched_getaffinity(0)))))


def alternate(
    rounds: int, runners: Mapping[str, Callable[[], Measured]]
) -> dict[str, list[Measured]]:
    """Each round starts with another runner, so that drift favours none."""
    names = list(runners)
    results: dict[str, list[Measured]] = {name: [] for name in names}
    for first in range(rounds):
        for step in range(len(names)):
            name = names[(first + step) % len(names)]
            results[name].append(runners[name]())
    return results


def against_null(
    programs: Programs, shape: Shape, run: Callable[[str], Figures], options: Sequence[object] = ()
) -> Figures:
    """Runs a client on a fresh null server, whose count of requests must equal the client's."""
    with NullServer(programs.command("bench/null_server"), options) as server:
        figures = run(server.host)
        counters = server.finish()
    feature_probes = counters["not_found"] if shape.operation == "get" else 0
    served = counters["ops"][shape.operation] - feature_probes
    if served != figures.requests or counters["malformed"] or counters["unimplemented"]:
        raise BenchError(f"{shape}: the client counted {figures.requests} requests, but the null "
                         f"server {served}: {counters}")
    return figures


def other_on_null(programs: Programs, name: str, shape: Shape) -> Figures:
    return against_null(programs, shape, partial(programs.run_other, name, shape=shape))


def ours_on_host(programs: Programs, shape: Shape, mode: Mode, host: str) -> Figures:
    return programs.run_ours(programs.timed(mode.config(shape, host))).figures(shape.operation)


def ours_on_null(programs: Programs, shape: Shape, mode: Mode) -> Figures:
    run = partial(ours_on_host, programs, shape, mode)
    return against_null(programs, shape, run, mode.server_options)


def cpu_ratios(above: Sequence[Figures], below: Sequence[Figures]) -> list[float]:
    return [a.cpu_ns / b.cpu_ns for a, b in zip(above, below)]


def middle(values: Sequence[Optional[float]]) -> str:
    known = [value for value in values if value is not None]
    return f"{median(known):,.0f}" if known else "-"


def cost_cells(runs: Sequence[Figures]) -> list[str]:
    return [middle([run.cpu_ns for run in runs]), middle([run.per_second for run in runs])]


def method(programs: Programs) -> str:
    return f"medians of {programs.rounds} x {programs.seconds:g} s"


def cost(programs: Programs, targets: Targets) -> None:
    programs = on_one_core(programs)
    costs, ratios = [], []
    for shape, (floor_limit, peer_limit) in COST_TARGETS.items():
        runners = {OURS: partial(ours_on_null, programs, shape, Mode())}
        for label, name in OTHERS.items():
            runners[label] = partial(other_on_null, programs, name, shape)
        results = alternate(programs.rounds, runners)
        costs += [[str(shape), label, *cost_cells(runs)] for label, runs in results.items()]
        to_floor = cpu_ratios(results[OURS], results[FLOOR])
        to_ours = cpu_ratios(results[PEER], results[OURS])
        ratios.append([str(shape),
                       spread(to_floor), *targets.at_most(median(to_floor), floor_limit),
                       spread(to_ours), *targets.at_least(median(to_ours), peer_limit)])
    print_table(f"Cost: on one core with the null server, {method(programs)}",
                ["sessions x depth", "client", "CPU ns/request", "requests/s"], costs)
    print_table("Ratios of CPU per request within a round: median (range)",
                ["sessions x depth", "ours / floor", "target", "", "libzk / ours", "target", ""],
                ratios)


def mean_ratio(ratios: Sequence[float]) -> tuple[float, str]:
    """The geometric mean, and that with its 95% interval."""
    logs = [math.log(ratio) for ratio in ratios]
    ratio, margin = math.exp(mean(logs)), math.exp(2 * stdev(logs) / math.sqrt(len(logs)))
    return ratio, f"{ratio:.3f} ({ratio / margin:.3f}-{ratio * margin:.3f})"


def zookeeper(programs: Programs, targets: Targets) -> None:
    rows, ratios = [], []
    round_count = ZOOKEEPER_ROUND_FACTOR * programs.rounds
    with ZooKeeper(programs.scratch / "zookeeper") as server:
        for shape in ZOOKEEPER_SHAPES:
            # This also creates the node.
            replace(programs, seconds=WARMING_SECONDS).run_other(OTHERS[FLOOR], server.host, shape)
            runners = {OURS: partial(ours_on_host, programs, shape, Mode(), server.host)}
            for label, name in OTHERS.items():
                runners[label] = partial(programs.run_other, name, server.host, shape)
            for label, runs in alternate(programs.rounds, runners).items():
                rows.append([str(shape), label, *cost_cells(runs),
                             middle([run.p50_us for run in runs]),
                             middle([run.p99_us for run in runs])])
            ratio, text = mean_ratio([requests_over_floors(programs, server.host, shape, i % 2 == 0)
                                      for i in range(round_count)])
            ratios.append([str(shape), text, *targets.at_least(ratio, THROUGHPUT_TARGET)])
    print_table(f"ZooKeeper: one warmed server on loopback, nothing pinned, {method(programs)}",
                ["sessions x depth", "client", "CPU ns/request", "requests/s", "p50 us", "p99 us"],
                rows)
    print_table(f"Requests in {round_count} rounds of {TURNS_EACH} turns of {TURN_SECONDS:g} s "
                "each: geometric mean (95% interval)",
                ["sessions x depth", "ours / floor", "target", ""], ratios)


def tls_mode(programs: Programs) -> Mode:
    key, certificate, both = (programs.scratch / f"{name}.pem" for name in ("key", "cert", "both"))
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "1",
         "-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost",
         "-keyout", key, "-out", certificate],
        check=True, capture_output=True,
    )
    both.write_text(key.read_text() + certificate.read_text())
    trust = {"openSSL": {"client": {"caConfig": str(certificate)}}}
    return Mode({"secure": True}, trust, ("-t", both))


def modes(programs: Programs, targets: Targets) -> None:
    programs = on_one_core(programs)
    choices = {
        "plain": Mode(),
        "compression": Mode({"use_compression": True}),
        "TLS": tls_mode(programs),
    }
    rows = []
    for shape in DEEP_SHAPES:
        results = alternate(programs.rounds, {
            label: partial(ours_on_null, programs, shape, mode) for label, mode in choices.items()
        })
        for label, runs in results.items():
            ratios = cpu_ratios(runs, results["plain"])
            verdict = ["", ""]
            if label == "compression":
                verdict = targets.at_most(median(ratios), COMPRESSION_TARGET)
            rows.append([str(shape), label, *cost_cells(runs),
                         "" if label == "plain" else spread(ratios), *verdict])
    print_table(f"Modes: on one core with the null server, {method(programs)}",
                ["sessions x depth", "mode", "CPU ns/request", "requests/s", "CPU / plain",
                 "target", ""], rows)
