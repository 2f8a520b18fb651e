"""The section on what --verify costs the load that runs beside it."""

from dataclasses import replace
from functools import partial
from statistics import median
from typing import Sequence

from compare import FLOOR, OTHERS, WARMING_SECONDS, Mode, alternate, ours_on_host
from programs import Programs, Shape
from servers import ZooKeeper
from table import Targets, print_table

SHAPES = [Shape(16, 1, "get"), Shape(16, 1, "set"), Shape(16, 64, "get")]
MODES = {"plain": Mode(), "verify": Mode(top_level={"verify": True})}
CHANGE_PERCENT = 3.0
LENGTH_FACTOR = 3  # so that a run includes the probes' first change of sessions


def judge(plain: Sequence[float], verified: Sequence[float], targets: Targets) -> list[str]:
    """The noise is half the range of the runs without --verify."""
    change = 100 * (median(verified) / median(plain) - 1)
    noise = 100 * (max(plain) - min(plain)) / 2 / median(plain)
    return [f"{median(plain):,.0f}", f"{median(verified):,.0f}", f"{change:+.1f}", f"{noise:.1f}",
            *targets.at_most(abs(change), max(CHANGE_PERCENT, round(noise, 1)))]


def verification(programs: Programs, targets: Targets) -> None:
    programs = replace(programs, seconds=LENGTH_FACTOR * programs.seconds)
    rows = []
    with ZooKeeper(programs.scratch / "zookeeper") as server:
        for shape in SHAPES:  # creates the node, and lets the JVM compile its hot paths
            replace(programs, seconds=WARMING_SECONDS).run_other(OTHERS[FLOOR], server.host, shape)
            ours_on_host(programs, shape, MODES["verify"], server.host)
        for shape in SHAPES:
            plain, verified = alternate(programs.rounds, {
                name: partial(ours_on_host, programs, shape, mode, server.host)
                for name, mode in MODES.items()}).values()
            for title, field in (("requests/s", "per_second"), ("p99 us", "p99_us")):
                rows.append([f"{shape}: {title}",
                             *judge([getattr(run, field) for run in plain],
                                    [getattr(run, field) for run in verified], targets)])
    print_table(f"--verify beside a load on one ZooKeeper: medians of {programs.rounds} rounds of "
                f"{programs.seconds:g} s",
                ["sessions x depth", "plain", "--verify", "change %", "noise %", "target", ""],
                rows)
