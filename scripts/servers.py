"""Starts real servers on loopback for the demo, the tests and the benchmarks."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import time
from pathlib import Path
from types import TracebackType
from typing import Any, Iterator, Mapping, Optional, Sequence, TypeVar

# Debian's zookeeper.jar leaves netty-codec off its class path, and TLS needs it.
CLASS_PATH = ":".join(
    f"/usr/share/java/{name}.jar" for name in ("zookeeper", "netty-codec", "slf4j-simple")
)
START_SECONDS = 60.0

# These halve the CPU time of a short-lived server, and lower its top speed: not for benchmarks.
SHORT_LIVED_JAVA_OPTIONS = (
    "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData",
    "-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
)

Self = TypeVar("Self", bound="Server")


@contextlib.contextmanager
def reserved_port(address: str = "127.0.0.1") -> Iterator[int]:
    """A port that Linux gives to nobody else during the block.

    A server that sets SO_REUSEADDR can listen on it. While none does, it refuses connections.
    """
    with socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET) as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((address, 0))
        yield holder.getsockname()[1]


@contextlib.contextmanager
def ensemble_settings(size: int) -> Iterator[dict[str, object]]:
    """What all members have in zoo.cfg. Their ports are reserved during the block."""
    settings: dict[str, object] = {"tickTime": 500, "initLimit": 20, "syncLimit": 10}
    with contextlib.ExitStack() as reservations:
        for index in range(size):
            quorum, election = (reservations.enter_context(reserved_port()) for _ in range(2))
            settings[f"server.{index + 1}"] = f"127.0.0.1:{quorum}:{election}"
        yield settings


def deliver_signal(pid: int, number: int) -> None:
    """To a child. After SIGSTOP it waits, as the child's threads run on until one has taken it."""
    os.kill(pid, number)
    if number == signal.SIGSTOP:
        os.waitid(os.P_PID, pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)


class Server:
    """A child process that listens on a loopback port. As a context, it runs for the block."""

    def __init__(self, port: Optional[int] = None) -> None:
        self.reservation = contextlib.ExitStack()
        self.port = port or self.reservation.enter_context(reserved_port())
        self.host = f"127.0.0.1:{self.port}"
        self.process: Optional[subprocess.Popen[bytes]] = None

    def start(self) -> None:
        raise NotImplementedError

    def send_signal(self, number: int) -> None:
        assert self.process is not None
        if self.process.poll() is None:
            deliver_signal(self.process.pid, number)

    def kill(self) -> None:
        if self.process is not None:
            self.process.kill()
            self.process.communicate()
            self.process = None

    def close(self) -> None:
        """Kills the server and gives up its port, which `kill` keeps for a restart."""
        self.kill()
        self.reservation.close()

    def __enter__(self: Self) -> Self:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(
        self,
        kind: Optional[type[BaseException]],
        error: Optional[BaseException],
        trace: Optional[TracebackType],
    ) -> None:
        self.close()


class ZooKeeper(Server):
    """Debian's ZooKeeper, with its data in `folder`. It can be killed and started again."""

    default_java_options: Sequence[str] = ()

    def __init__(
        self,
        folder: Path,
        settings: Optional[Mapping[str, object]] = None,
        port: Optional[int] = None,
        java_options: Sequence[str] = (),
    ) -> None:
        super().__init__(port)
        self.java_options = [*self.default_java_options, *java_options]
        self.folder = folder
        self.settings: dict[str, object] = {
            "dataDir": folder,
            "clientPort": self.port,
            "clientPortAddress": "127.0.0.1",
            "admin.enableServer": "false",
            "maxClientCnxns": 0,
            "4lw.commands.whitelist": "*",
            **(settings or {}),
        }
        folder.mkdir(parents=True, exist_ok=True)

    def launch(self) -> None:
        config = self.folder / "zoo.cfg"
        config.write_text("".join(f"{key}={value}\n" for key, value in self.settings.items()))
        main_class = "org.apache.zookeeper.server.quorum.QuorumPeerMain"
        with open(self.folder / "server.log", "ab") as log:
            # In a session of its own, Ctrl-C leaves it running for the client's clean-up.
            self.process = subprocess.Popen(
                ["java", "-Dzookeeper.jmx.log4j.disable=true", *self.java_options,
                 "-cp", CLASS_PATH, main_class, str(config)],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True,
            )

    def ask(self, word: str) -> str:
        """The answer to a four-letter word; empty if there is none in time."""
        address = (str(self.settings["clientPortAddress"]), self.port)
        try:
            with socket.create_connection(address, timeout=1) as connection:
                connection.sendall(word.encode())
                return connection.makefile().read()
        except OSError:
            return ""

    def mode(self) -> str:
        """'standalone', 'leader', 'follower' or 'read-only'; empty while it does not serve."""
        return self.ask("srvr").partition("Mode: ")[2].partition("\n")[0]

    def wait_until_serving(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not self.mode():
            if self.process is None or self.process.poll() is not None or (
                time.monotonic() > deadline
            ):
                log = (self.folder / "server.log").read_text(errors="replace")
                raise RuntimeError(f"ZooKeeper did not start:\n{log[-2000:]}")
            time.sleep(0.05)

    def start(self) -> None:
        self.launch()
        self.wait_until_serving()


@contextlib.contextmanager
def running_ensemble(
    folder: Path, size: int = 3, settings: Optional[Mapping[str, object]] = None
) -> Iterator[list[ZooKeeper]]:
    """Members that all serve during the block."""
    with ensemble_settings(size) as shared, contextlib.ExitStack() as running:
        members = [ZooKeeper(folder / str(index), {**shared, **(settings or {})})
                   for index in range(size)]
        for index, member in enumerate(members):  # none serves until a quorum runs
            running.callback(member.close)
            (member.folder / "myid").write_text(f"{index + 1}\n")
            member.launch()
        for member in members:
            member.wait_until_serving()
        yield members


class NullServer(Server):
    """bench/null_server. `command` is its path, after any prefix such as taskset."""

    def __init__(self, command: Sequence[object], options: Sequence[object] = ()) -> None:
        super().__init__()
        self.arguments = [str(word) for word in (*command, self.port, *options)]

    def start(self) -> None:
        self.process = subprocess.Popen(
            self.arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )
        assert self.process.stderr is not None
        greeting = self.process.stderr.readline()
        if greeting != b"ready\n":
            raise RuntimeError(f"null_server did not start: {greeting!r}")

    def finish(self) -> dict[str, Any]:
        """Stops the server and returns its own counters."""
        assert self.process is not None
        self.send_signal(signal.SIGTERM)
        output, _ = self.process.communicate(timeout=START_SECONDS)
        self.process = None
        counters: dict[str, Any] = json.loads(output)
        return counters
