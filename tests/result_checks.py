"""What must hold for every result. The harness checks it on whatever a run prints or writes."""

import json
import math
import os
import subprocess
from pathlib import Path

RESULT_START = '{"timestamp":'
LIMIT_KEYS = {"iterations", "timelimit"}


def check_accounting(document):
    counts = document["accounting"]
    replay, pacing = document.get("replay", {}), document.get("pacing", {})
    assert counts["planned"] == counts["succeeded"] + counts["failed"] + counts["unsent"]
    assert counts["succeeded"] == document["ops"]
    operations = {**document.get("per_op_results", {}), **document["failed_operations"]}.values()
    unexpected = sum(each.get("unexpected", 0) for each in operations)
    assert counts["failed"] == document["errors"] - unexpected
    assert replay.get("unexpected", 0) == unexpected + sum(
        each.get("unexpected_failures", 0) for each in operations)
    assert counts["unsent"] == replay.get("unsent", pacing.get("unsent", 0))
    if replay and counts["unsent"]:
        assert all(each["verdict"] == "fail" for each in document.get("thresholds", []))


def check_against_the_plan(document):
    """Where the config or the log tells how many requests there had to be."""
    if document["status"] != "completed" or {"shard", "merged_shards", "search"} & set(document):
        return
    planned, settings = document["accounting"]["planned"], document["settings"]
    limits = {key: str(settings[key]) for key in LIMIT_KEYS if str(settings.get(key, 0)) != "0"}
    if "scenario" in document:
        begun = document["scenario"]["iterations"] + document["scenario"]["failed_iterations"]
        if set(limits) == {"iterations"} and not settings.get("warmup_seconds"):
            assert begun == int(limits["iterations"])
    elif "replay" in document:
        if not limits:
            assert planned + document["warmup_requests"] == (
                document["replay"]["log_requests"] * document["replay"].get("loops", 1))
    elif set(limits) == {"iterations"} and limits["iterations"].isdigit():
        assert planned == int(limits["iterations"])
    elif "iterations" not in limits and document.get("pacing", {}).get("arrival") == "uniform":
        offered = sum(interval["offered"] for interval in document["intervals"])
        failed_in_warmup = document["errors"] if settings.get("warmup_seconds") else 0
        assert offered - 1.01 <= planned <= offered + 1.01 + failed_in_warmup


def check_intervals(document):
    intervals, duration = document["intervals"], document["duration_seconds"]
    if not duration:
        return
    assert all(each["duration_seconds"] > 0 and each["start_seconds"] < duration
               and each.get("offered", 0) >= 0 for each in intervals)
    assert sum(each["requests"] for each in intervals) == document["ops"]
    if "merged_shards" not in document:
        assert sum(each["errors"] for each in intervals) == document["errors"]
        assert math.isclose(sum(each["duration_seconds"] for each in intervals), duration,
                            abs_tol=1e-4)


def check_sessions(document):
    sessions = document["sessions"]
    assert sessions["disconnected"] == sessions["resumed"] + sessions["lost"]
    for kind in "resumed", "lost":
        assert sum(each[f"sessions_{kind}"] for each in document["outages"]) <= sessions[kind]


class ReadBack:
    """Every result must open in `report`. One process reads many, as a start costs the most."""

    def __init__(self, binary, folder, env):
        self.binary, self.folder, self.env = binary, folder, {**os.environ, **env}
        self.paths = []

    def add(self, label, text):
        self.paths.append(self.folder / f"{len(self.paths)}-{label}.json")
        self.paths[-1].write_bytes(text.encode())

    def report(self, paths):
        return subprocess.run([self.binary, "report", *paths], env=self.env, timeout=120,
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)

    def check(self):
        if self.paths and (shown := self.report(self.paths)).returncode != 0:
            culprits = [str(path) for path in self.paths if self.report([path]).returncode != 0]
            raise AssertionError(f"report fails on {culprits}:\n{shown.stderr.decode()}")


class ResultChecker:
    """Made before a run, so that it can tell which files that run wrote."""

    def __init__(self, folder, words, read_back):
        self.folder, self.read_back = Path(folder), read_back
        self.named = [self.folder / str(word) for word in words]
        self.before = self.file_versions()

    def file_versions(self):
        versions = {}
        for path in (*self.folder.glob("*.json"), *self.folder.glob("*/*.json"), *self.named):
            if os.path.isfile(path) and os.access(path, os.R_OK):
                status = os.stat(path)
                versions[path] = (status.st_ino, status.st_mtime_ns, status.st_size)
        return versions

    def check_output(self, stdout):
        texts = {line for line in stdout.split("\n") if line.startswith(RESULT_START)}
        for path, version in self.file_versions().items():
            if self.before.get(path) != version:
                with open(path, errors="replace") as file:
                    if file.read(len(RESULT_START)) == RESULT_START:
                        texts.add(RESULT_START + file.read().rstrip("\n"))
        for text in texts:
            self.check(text)

    def check(self, text):
        document = json.loads(text)
        check_accounting(document)
        check_against_the_plan(document)
        check_intervals(document)
        check_sessions(document)
        self.read_back.add(self.folder.name, text)
