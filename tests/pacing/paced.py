"""What the pacing tests share: a config, readers of results, and a way to starve a process."""

import signal
import time

from servers import deliver_signal

SETS = {"set": {"path": "/", "data": "x"}}
SATURATION_WARNING = "keeper-bench itself was the bottleneck"


def load(requests=SETS, *, sessions=1, **settings):
    """A config without hosts. Nothing but the load sends a Set, so servers can count them."""
    return {
        "report_delay": 0,
        **settings,
        "connections": {"sessions": sessions, "connection_timeout_ms": 30000,
                        "operation_timeout_ms": 30000},
        "generator": {"seed": 1, "requests": requests},
    }


def percentile(result, key):
    return next(level[key] for level in result["percentiles"] if key in level)


def accounted(report):
    """All requests that fell due."""
    return report["ops"] + report["errors"] + report["pacing"]["unsent"]


def start_load(bench, config, *servers):
    """Returns once the load is running."""
    hosts = ",".join(server.host for server in servers)
    process = bench.start({**config, "report_delay": 0.05}, "--output", "-", "-h", hosts)
    process.wait_for("Requests executed")
    return process


def stop_briefly(process, stopped_seconds, running_seconds):
    deliver_signal(process.popen.pid, signal.SIGSTOP)
    time.sleep(stopped_seconds)
    deliver_signal(process.popen.pid, signal.SIGCONT)
    time.sleep(running_seconds)


def starve(process, stopped_seconds, running_seconds):
    """Stops and continues the process until it ends, or for a minute."""
    deadline = time.monotonic() + 60
    while not process.has_ended() and time.monotonic() < deadline:
        stop_briefly(process, stopped_seconds, running_seconds)
    return process.finish()
