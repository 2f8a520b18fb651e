"""Runs the example workload against a ZooKeeper that lives only for this run."""

import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from servers import ZooKeeper

PROJECT = Path(__file__).resolve().parent.parent


def main() -> int:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the server is stopped
    with tempfile.TemporaryDirectory(prefix="keeper-bench-demo-") as folder:
        with ZooKeeper(Path(folder)) as server:
            command = [
                "build/keeper-bench", "--config", "examples/example.yaml", "--hosts", server.host,
                "--report-delay", "0", "--output", "build/demo.json",
            ]
            print(f"Started ZooKeeper on {server.host}. Running for a few seconds:\n")
            print(f"    {' '.join(command)}\n", flush=True)
            signal.signal(signal.SIGINT, lambda *_: None)  # keeper-bench handles Ctrl-C itself
            code = subprocess.run(command, cwd=PROJECT).returncode
    print("\nStopped ZooKeeper. To measure your own server, run that command with its address.")
    return code


if __name__ == "__main__":
    sys.exit(main())
