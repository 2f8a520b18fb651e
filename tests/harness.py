"""Runs the keeper-bench binary the way a user does, and collects what it says."""

import itertools
import json
import os
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import yaml
from kazoo.client import KazooClient

CHECKOUT = Path(__file__).resolve().parent.parent
DEADLINE_SECONDS = 60
SANITIZER_EXIT_CODE = 86
LAUNCHER_PREFIXES = ("OMPI_", "PMIX_", "SLURM_", "JOB_COMPLETION_INDEX", "KEEPER_BENCH_")
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|FATAL|SUMMARY): \w+Sanitizer|: runtime error: ")


def wait_until(condition, what, seconds=DEADLINE_SECONDS):
    """Polls until `condition` gives a true value, and returns that value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.005)
    return value


def connect(server):
    """A started kazoo client: an independent view of the server's tree."""
    client = KazooClient(server.host, timeout=30)
    client.start(DEADLINE_SECONDS)
    return client


def forget_launcher():
    """If a launcher has started the tests, what they start must not become one of its shards."""
    for name in [name for name in os.environ if name.startswith(LAUNCHER_PREFIXES)]:
        del os.environ[name]


def sanitizer_environment():
    names = ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS", "LSAN_OPTIONS")
    return {name: f"{os.environ.get(name, '')}:exitcode={SANITIZER_EXIT_CODE}" for name in names}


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

    @staticmethod
    def _refuse_constant(name):
        raise AssertionError(f"{name} is not JSON")

    def expect(self, code):
        assert self.code == code, f"exit code {self.code}, not {code}:\n{self.stderr}"
        return self


class Process:
    """A running keeper-bench. Its streams go to files, so it never blocks on a full pipe."""

    def __init__(self, command, folder, logs, env, merge_streams):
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
        os.kill(self.popen.pid, number)

    def wait_for(self, text, count=1):
        """Waits until stderr holds `text` that many times."""
        wait_until(lambda: self.stderr.count(text) >= count or self.has_ended(), repr(text))
        assert self.stderr.count(text) >= count, f"it ended without {text!r}:\n{self.stderr}"

    def finish(self, deadline=DEADLINE_SECONDS):
        """Waits for the end. A missed deadline or a sanitizer report fails the test."""
        try:
            wait_until(self.has_ended, "keeper-bench to end", deadline)
        except AssertionError as error:
            self.kill()
            raise AssertionError(f"{error}:\n{self.stderr[-4000:]}") from None
        self.check_sanitizers()
        return Result(
            self.popen.returncode, self.stdout, self.stderr,
            self.usage.ru_utime + self.usage.ru_stime, time.monotonic() - self.started,
        )

    def check_sanitizers(self):
        stderr = self.stderr
        assert self.popen.returncode != SANITIZER_EXIT_CODE, stderr
        assert not SANITIZER_REPORT.search(stderr), stderr

    def kill(self):
        self.popen.kill()
        self.popen.wait()


class Bench:
    """Runs the binary in `folder`.

    A config is a dict (written as YAML), text, bytes, the Path of an existing file, or None for
    no --config flag. Further positional arguments are the command's words, and `launcher` those
    that go before the binary.
    """

    def __init__(self, binary, folder, log_folder):
        self.binary, self.folder, self.log_folder = binary, folder, log_folder
        self.processes = []
        self.serial = itertools.count()

    def write(self, name, content):
        if isinstance(content, dict):
            content = yaml.safe_dump(content, sort_keys=False)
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
        process = Process(
            [str(word) for word in (*launcher, self.binary, *words)], self.folder,
            self.log_folder / str(next(self.serial)), env or {}, merge_streams,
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
            process.check_sanitizers()
