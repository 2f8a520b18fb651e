"""Runs the example workload and log against a ZooKeeper that lives only for this run."""

import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from servers import ZooKeeper

PROJECT = Path(__file__).resolve().parent.parent


def run(title: str, host: str, *words: str) -> int:
    command = ["build/keeper-bench", *words, "--hosts", host, "--report-delay", "0"]
    print(f"\n{title}:\n\n    {' '.join(command)}\n", flush=True)
    return subprocess.run(command, cwd=PROJECT).returncode


def main() -> int:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the server is stopped
    with tempfile.TemporaryDirectory(prefix="keeper-bench-demo-") as folder:
        with ZooKeeper(Path(folder)) as server:
            print(f"Started ZooKeeper on {server.host}.")
            signal.signal(signal.SIGINT, lambda *_: None)  # keeper-bench handles Ctrl-C itself
            code = run("A generated workload, for a few seconds", server.host,
                       "--config", "examples/example.yaml", "--output", "build/demo.json",
                       "--html", "build/demo.html")
            code = code or run("A recorded log, replayed at its own pace", server.host,
                               "--input-request-log", "examples/requests.tsv", "--speed", "1")
    print("\nStopped ZooKeeper. To measure your own server, run these commands with its address.")
    if code == 0:
        print(f"The first run's report, with charts: {(PROJECT / 'build/demo.html').as_uri()}")
    return code


if __name__ == "__main__":
    sys.exit(main())
