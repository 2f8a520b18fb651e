"""Runs the keeper-bench binary the way a user does, and collects what it says."""

import contextlib
import itertools
import json
import os
import re
import signal
import socket
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import yaml
from kazoo.client import KazooClient
from result_checks import ResultChecker
from servers import deliver_signal

CHECKOUT = Path(__file__).resolve().parent.parent
DEADLINE_SECONDS = 60
SANITIZER_EXIT_CODE = 86
# ZooKeeper would otherwise remove empty containers once a minute, under whichever test then runs.
KEEP_CONTAINERS = "-Dznode.container.checkIntervalMs=86400000"
LAUNCHER_PREFIXES = ("OMPI_", "PMI_", "PMIX_", "SLURM_", "JOB_COMPLETION_INDEX", "KEEPER_BENCH_")
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|FATAL|SUMMARY): \w+Sanitizer|: runtime error: ")
CRASH_SIGNALS = {signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGSEGV}


class UnsoundRun(Exception):
    """A fault that no stall of the machine excuses, so that no test gets a second try after it."""


def wait_until(condition, what, seconds=DEADLINE_SECONDS):
    """Polls until `condition` gives a true value, and returns that value."""
    started = time.monotonic()
    while not (value := condition()):
        assert time.monotonic() < started + seconds, f"gave up waiting for {what}"
        # A short wait ends promptly, and a long one takes little CPU time.
        time.sleep(min(0.005 + (time.monotonic() - started) / 50, 0.02))
    return value


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def find_member(members, mode):
    """The first in that role. It asks again, as a busy member may not answer in time."""
    return wait_until(lambda: next((each for each in members if each.mode() == mode), None),
                      f"a {mode}")


def wait_for_roles(members):
    """Waits until one leads and all others follow, and returns their roles."""
    wanted = ["follower"] * (len(members) - 1) + ["leader"]

    def settled_roles():
        roles = [member.mode() for member in members]
        return sorted(roles) == wanted and roles

    return wait_until(settled_roles, "a leader and its followers")


def connect(server):
    """A started kazoo client: an independent view of the server's tree."""
    client = KazooClient(server.host, timeout=30)
    client.start(DEADLINE_SECONDS)
    return client


@contextlib.contextmanager
def connected(server):
    """The same for a block."""
    client = connect(server)
    try:
        yield client
    finally:
        client.stop()
        client.close()


@contextlib.contextmanager
def steady_reads(members):
    """ZooKeeper 3.8.0 can hold a lone write back until its next request (ZOOKEEPER-4537)."""
    is_over = threading.Event()

    def read():
        while not is_over.wait(0.1):
            for client in clients:
                client.exists_async("/")

    with contextlib.ExitStack() as running:
        clients = [running.enter_context(connected(member)) for member in members]
        reader = threading.Thread(target=read)
        reader.start()
        running.callback(reader.join)
        running.callback(is_over.set)
        yield


def forget_launcher():
    """If a launcher has started the tests, what they start must not become one of its shards."""
    for name in [name for name in os.environ if name.startswith(LAUNCHER_PREFIXES)]:
        del os.environ[name]


def sanitizer_environment():
    names = ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS", "LSAN_OPTIONS")
    options = {name: f"{os.environ.get(name, '')}:exitcode={SANITIZER_EXIT_CODE}" for name in names}
    options["LSAN_OPTIONS"] += (f":suppressions='{CHECKOUT}/tests/data/leak_suppressions.txt'"
                                ":print_suppressions=0")
    return options


@dataclass
class Result:
    code: int  # negative if a signal ended the process
    stdout: str
    stderr: str
    cpu_seconds: float
    wall_seconds: float

    @property
    def json(self):
        """The result document on stdout, as strict JSON."""
        assert self.stdout, f"nothing on stdout; stderr has:\n{self.stderr}"
        return json.loads(self.stdout, parse_constant=self._refuse_constant)

    @property
    def warnings(self):
        """All but those that a busy machine can give any run."""
        return [line for line in self.stderr.splitlines()
                if "Warning" in line and not re.search("keeper-bench itself (was|did)", line)]

    @staticmethod
    def _refuse_constant(name):
        raise AssertionError(f"{name} is not JSON")

    def expect(self, code):
        assert self.code == code, f"exit code {self.code}, not {code}:\n{self.stderr}"
        return self


class Process:
    """A running keeper-bench. Its streams go to files, so it never blocks on a full pipe."""

    def __init__(self, command, folder, logs, env, merge_streams, checker):
        self.checker = checker
        self.stdout_path, self.stderr_path = logs.with_suffix(".out"), logs.with_suffix(".err")
        self.merged = merge_streams
        self.usage = None
        self.started = time.monotonic()
        with open(self.stdout_path, "wb") as out, open(self.stderr_path, "wb") as err:
            self.popen = subprocess.Popen(
                command, cwd=folder, env={**os.environ, **sanitizer_environment(), **env},
                stdin=subprocess.DEVNULL, stdout=out,
                stderr=subprocess.STDOUT if merge_streams else err,
            )

    @property
    def stdout(self):
        return self.stdout_path.read_bytes().decode(errors="replace")

    @property
    def stderr(self):
        """What was written so far. With merged streams it is the same as `stdout`."""
        path = self.stdout_path if self.merged else self.stderr_path
        return path.read_bytes().decode(errors="replace")

    def has_ended(self):
        if self.popen.returncode is None:
            pid, status, usage = os.wait4(self.popen.pid, os.WNOHANG)
            if pid:
                self.popen.returncode, self.usage = os.waitstatus_to_exitcode(status), usage
        return self.popen.returncode is not None

    def send_signal(self, number):
        assert not self.has_ended(), f"it has already ended:\n{self.stderr}"
        deliver_signal(self.popen.pid, number)

    def wait_for(self, text, count=1):
        """Waits until stderr holds `text` that many times."""
        wait_until(lambda: self.stderr.count(text) >= count or self.has_ended(), repr(text))
        assert self.stderr.count(text) >= count, f"it ended without {text!r}:\n{self.stderr}"

    def wait_for_more(self, text, count):
        """Waits until stderr holds `text` that many times more than it does now."""
        self.wait_for(text, self.stderr.count(text) + count)

    def finish(self, deadline=DEADLINE_SECONDS):
        """Waits for the end. A missed deadline, a sanitizer report or an unsound result fails."""
        try:
            wait_until(self.has_ended, "keeper-bench to end", deadline)
        except AssertionError as error:
            self.kill()
            raise UnsoundRun(f"{error}:\n{self.stderr[-4000:]}") from None
        self.check_for_crash()
        result = Result(
            self.popen.returncode, self.stdout, self.stderr,
            self.usage.ru_utime + self.usage.ru_stime, time.monotonic() - self.started,
        )
        try:
            self.checker.check_output(result.stdout)
        except AssertionError as error:
            raise UnsoundRun(f"its result contradicts itself:\n{result.stderr[-4000:]}") from error
        return result

    def check_for_crash(self):
        stderr = self.stderr
        if self.popen.returncode == SANITIZER_EXIT_CODE or SANITIZER_REPORT.search(stderr):
            raise UnsoundRun(stderr)
        if -self.popen.returncode in CRASH_SIGNALS:
            raise UnsoundRun(f"it crashed with signal {-self.popen.returncode}:\n{stderr}")

    def kill(self):
        self.popen.kill()
        self.popen.wait()


class Bench:
    """Runs the binary in `folder`.

    A config is a dict (written as YAML), text, bytes, the Path of an existing file, or None for
    no --config flag. Further positional arguments are the command's words, and `launcher` those
    that go before the binary.
    """

    def __init__(self, binary, folder, log_folder, read_back):
        self.binary, self.folder, self.log_folder = binary, folder, log_folder
        self.read_back = read_back
        self.processes = []
        self.serial = itertools.count()

    def write(self, name, content):
        if isinstance(content, dict):
            content = yaml.dump(content, Dumper=yaml.CSafeDumper, sort_keys=False)
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def start(self, config, *words, name="config.yaml", env=None, merge_streams=False, launcher=()):
        if isinstance(config, Path):
            words = ("--config", config, *words)
        elif config is not None:
            self.write(name, config)
            words = ("--config", name, *words)
        checker = ResultChecker(self.folder, words, self.read_back)
        process = Process(
            [str(word) for word in (*launcher, self.binary, *words)], self.folder,
            self.log_folder / str(next(self.serial)), env or {}, merge_streams, checker,
        )
        self.processes.append(process)
        return process

    def run(self, config, *words, deadline=DEADLINE_SECONDS, **options):
        return self.start(config, *words, **options).finish(deadline)

    def measure(self, server, config, *words, **options):
        """A run against `server` that must succeed, with the JSON on stdout."""
        return self.run(config, *words, "--output", "-", "-h", server.host, **options).expect(0)

    def close(self):
        unfinished = [process for process in self.processes if process.usage is None]
        for process in unfinished:
            process.kill()
        for process in unfinished:
            process.check_for_crash()
