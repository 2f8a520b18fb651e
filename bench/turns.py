"""Two clients on one server in quick turns, so that a change in the machine's speed hits both."""

import json
import signal
import subprocess
import time
from contextlib import ExitStack
from typing import IO, Optional, Sequence

from programs import PATIENCE_SECONDS, BenchError, Programs, Shape

TURN_SECONDS, TURNS_EACH = 0.2, 8
# A whole number of periods, so that a client runs for half of it wherever its measurement starts.
MEASURED_SECONDS = round(2 * TURNS_EACH * TURN_SECONDS, 3)


def take_turns(commands: Sequence[Sequence[str]], outputs: Sequence[IO[bytes]]) -> list[int]:
    """Lets one run at a time, the first first, until all have ended. Returns their exit codes."""
    processes: list[Optional[subprocess.Popen[bytes]]] = [None] * len(commands)
    start, turn = time.monotonic(), 0
    with ExitStack() as running:
        while any(process is None or process.poll() is None for process in processes):
            if time.monotonic() > start + MEASURED_SECONDS + PATIENCE_SECONDS:
                raise BenchError("the clients did not end in time")
            index, turn = turn % len(commands), turn + 1
            process = processes[index]
            if process is None:
                process = processes[index] = running.enter_context(subprocess.Popen(
                    commands[index], stdout=outputs[index], stderr=subprocess.DEVNULL))
                running.callback(process.kill)
            process.send_signal(signal.SIGCONT)
            time.sleep(max(0.0, start + turn * TURN_SECONDS - time.monotonic()))
            process.send_signal(signal.SIGSTOP)
    return [process.returncode for process in processes if process]


def requests_over_floors(programs: Programs, host: str, shape: Shape, ours_first: bool) -> float:
    """keeper-bench's requests divided by the floor client's, in equal times."""
    config = programs.scratch / "turns.yaml"
    config.write_text(json.dumps({**programs.timed(shape.config(host)), "report_delay": 0,
                                  "timelimit": MEASURED_SECONDS}))
    commands = [
        [*programs.command("keeper-bench"), "--config", str(config), "--output", "-"],
        [*programs.command("bench/floor_client"),
         *map(str, (host, shape.sessions, shape.depth, MEASURED_SECONDS, shape.operation))],
    ]
    order = 1 if ours_first else -1
    paths = [programs.scratch / "ours.json", programs.scratch / "floor.json"]
    with paths[0].open("wb") as first, paths[1].open("wb") as second:
        codes = take_turns(commands[::order], [first, second][::order])[::order]
    if any(codes):
        raise BenchError(f"{shape}: keeper-bench and the floor client exited with {codes}")
    ours, floor = (json.loads(path.read_text()) for path in paths)
    return float(ours["ops"] / floor["requests"])
