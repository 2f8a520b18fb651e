"""Measures keeper-bench's own cost. Exits 1 if a target is missed, 2 if it cannot measure."""

import argparse
import os
import platform
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from breadth import breadth
from compare import cost, modes, zookeeper
from failover import failover
from logs import logs
from pacing import pacing
from programs import BenchError, Programs
from replay import replay
from scale import scale
from scenario import scenario
from table import Targets
from traffic import traffic
from verification import verification

SECTIONS = {"cost": cost, "zookeeper": zookeeper, "scale": scale, "modes": modes, "logs": logs,
            "replay": replay, "pacing": pacing, "failover": failover, "verify": verification,
            "scenario": scenario, "traffic": traffic, "breadth": breadth}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION",
                        help=f"any of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--build-dir", type=Path, default=Path("build"),
                        help="where bench-programs was built (default: build)")
    parser.add_argument("--rounds", type=int, default=5, help="runs of each client (default: 5)")
    parser.add_argument("--seconds", type=float, default=1.0,
                        help="length of each such run, after warm-up (default: 1)")
    arguments = parser.parse_args()
    for name in arguments.sections:
        if name not in SECTIONS:
            parser.error(f"unknown section '{name}'; choose from {', '.join(SECTIONS)}")
    if arguments.rounds < 1 or not 0 < arguments.seconds <= 3600:
        parser.error("--rounds must be at least 1, and --seconds above 0 and at most 3600")
    return arguments


def describe_machine() -> str:
    models = [line.partition(":")[2].strip()
              for line in Path("/proc/cpuinfo").read_text().splitlines()
              if line.startswith("model name")]
    return (f"Machine: {models[0] if models else platform.machine()}, "
            f"{len(os.sched_getaffinity(0))} cores, {platform.system()} {platform.release()}, "
            f"load average {os.getloadavg()[0]:.1f}")


def main() -> int:
    arguments = parse_arguments()
    # The null server and the other clients do not raise their own limit.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    print(describe_machine(), flush=True)
    targets = Targets()
    for name in arguments.sections or SECTIONS:
        with tempfile.TemporaryDirectory(prefix="keeper-bench-") as scratch:
            programs = Programs(arguments.build_dir, Path(scratch), arguments.rounds,
                                arguments.seconds)
            try:
                SECTIONS[name](programs, targets)
            except (BenchError, OSError, RuntimeError, subprocess.SubprocessError) as error:
                print(f"{name}: {error}", file=sys.stderr)
                return 2
    print(f"\nTargets missed: {targets.missed}")
    return 1 if targets.missed else 0


if __name__ == "__main__":
    sys.exit(main())
