"""Runs keeper-bench and the other clients, and reads their results."""

import json
import os
import re
import select
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Optional, Sequence

Json = dict[str, Any]

# These three equal the other clients' constants in measure.h.
NODE_PATH = "/bench"
NODE_BYTES = 100
WARMUP_SECONDS = 0.25

RANDOM_DATA = {"random_string": {"size": NODE_BYTES}}
PATIENCE_SECONDS = 180.0  # beyond a run's own length
SAMPLE_SECONDS = 0.5


class BenchError(Exception):
    """A measurement could not be taken, or cannot be trusted."""


@dataclass(frozen=True)
class Shape:
    sessions: int
    depth: int
    operation: str

    def __str__(self) -> str:
        return f"{self.sessions}x{self.depth} {self.operation}"

    def config(self, host: str) -> Json:
        request: Json = {"path": NODE_PATH}
        if self.operation == "set":
            request["data"] = RANDOM_DATA
        return {
            "concurrency": self.sessions,
            "pipeline_depth": self.depth,
            "connections": {"host": host, "sessions": self.sessions},
            "generator": {"requests": {self.operation: request}},
        }


@dataclass(frozen=True)
class Figures:
    """One run of one client. The floor times no request, and so has no percentiles."""

    requests: int  # all of them, with warm-up and drain
    per_second: float
    cpu_ns: float
    p50_us: Optional[float]
    p99_us: Optional[float]


@dataclass(frozen=True)
class Run:
    """One keeper-bench process, from start to exit."""

    result: Json
    executed: int  # from the final report; unlike the result, it includes the warm-up
    seconds: float
    peak_rss_bytes: int
    rss_samples: list[int]

    def figures(self, operation: str) -> Figures:
        series = self.result["write_results" if operation == "set" else "read_results"]
        us = {key: ms * 1000 for level in series["percentiles"] for key, ms in level.items()}
        return Figures(self.executed, series["requests_per_second"],
                       self.result["client"]["cpu_ns_per_request"], us["50.00"], us["99.00"])


def resident_bytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


@dataclass(frozen=True)
class Programs:
    build: Path
    scratch: Path
    rounds: int
    seconds: float
    prefix: Sequence[str] = ()  # such as taskset

    def command(self, name: str) -> list[str]:
        path = self.build / name
        if not path.is_file():
            raise BenchError(f"{path} is missing; build the CMake target bench-programs")
        return [*self.prefix, str(path.resolve())]

    def run_other(self, name: str, host: str, shape: Shape) -> Figures:
        arguments = (host, shape.sessions, shape.depth, self.seconds, shape.operation)
        done = subprocess.run([*self.command(f"bench/{name}"), *map(str, arguments)],
                              capture_output=True, text=True,
                              timeout=self.seconds + PATIENCE_SECONDS)
        if done.returncode:
            raise BenchError(f"{name} failed at {shape}:\n{done.stderr[-2000:]}")
        result = json.loads(done.stdout)
        return Figures(result["sent"], result["rps"], result["cpu_ns_per_request"],
                       result["p50_us"], result["p99_us"])

    def timed(self, config: Json) -> Json:
        """`config` with the warm-up and the length that the other clients have."""
        return {**config, "warmup_seconds": WARMUP_SECONDS, "timelimit": self.seconds}

    def run_ours(self, config: Json, on_log: Callable[[str, float], None] = lambda *_: None) -> Run:
        """`on_log` gets the log so far, and the seconds since the start, whenever it grows."""
        config_file, result_file = self.scratch / "config.yaml", self.scratch / "result.json"
        config_file.write_text(json.dumps({"report_delay": 0, **config}))  # JSON is YAML
        result_file.unlink(missing_ok=True)
        command = [*self.command("keeper-bench"), "--config", str(config_file),
                   "--output", str(result_file)]
        log, samples = "", []
        start = time.monotonic()
        deadline = start + config.get("timelimit", 0) + PATIENCE_SECONDS
        with subprocess.Popen(command, stderr=subprocess.PIPE, bufsize=0) as process:
            assert process.stderr is not None
            try:
                while time.monotonic() < deadline:
                    if not select.select([process.stderr], [], [], SAMPLE_SECONDS)[0]:
                        samples.append(resident_bytes(process.pid))
                    elif text := process.stderr.read(1 << 16):
                        log += text.decode(errors="replace")
                        on_log(log, time.monotonic() - start)
                    else:
                        break
                else:
                    raise BenchError(f"keeper-bench did not end in time:\n{log[-2000:]}")
            except BaseException:
                process.kill()
                raise
            # Unlike RUSAGE_CHILDREN, wait4 leaves out the servers and earlier runs.
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.monotonic() - start
            process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise BenchError(f"keeper-bench exited with {process.returncode}:\n{log[-2000:]}")
        result = json.loads(result_file.read_text())
        executed = re.findall(r"Requests executed: (\d+)", log)
        has_errors = result["errors"] and not config.get("continue_on_error")
        if result["status"] != "completed" or has_errors or not (result["ops"] and executed):
            raise BenchError(f"keeper-bench did not run cleanly:\n{log[-2000:]}")
        return Run(result, int(executed[-1]), seconds, usage.ru_maxrss * 1024, samples)
