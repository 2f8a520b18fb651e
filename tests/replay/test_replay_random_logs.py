"""Seeded logs of a simulated server. A whole one must replay exactly; nonsense must only end."""

import random

import pytest

from log_files import START_US, multi, row, write_log

WRITES = 4 * ["Create"] + ["Remove", "Remove", "Set", "Check", "CheckNotExists",
                           "CreateIfNotExists", "RemoveRecursive"]
READS = ["Get", "Exists", "List"]


def parent_of(path):
    return path.rpartition("/")[0]


class Simulation:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.owners = {"": None}  # every node, with its session if it is ephemeral
        self.counters = {"": 0}

    def any_path(self, known):
        if known and self.random.random() < 0.4:
            return self.random.choice(known)
        return "/sim" + "".join(f"/{name}" for name in self.random.choices(
            "ab", k=self.random.randint(1, 3)))

    def create(self, op, path, session, ephemeral=False, sequential=False):
        parent = parent_of(path)
        if parent not in self.owners:
            return "ZNONODE"
        if self.owners[parent]:
            return "ZNOCHILDRENFOREPHEMERALS"
        if sequential:
            path += f"{self.counters[parent]:010}"
        if path in self.owners:
            return "ZNODEEXISTS" if op == "Create" else "ZOK"
        self.owners[path], self.counters[path] = session if ephemeral else None, 0
        self.counters[parent] += 1
        return "ZOK"

    def remove(self, doomed):
        self.owners = {path: owner for path, owner in self.owners.items() if not doomed(path)}

    def operate(self, op, session, known):
        path, columns, result = self.any_path(known), {}, "ZOK"
        if op == "Create":
            ephemeral, sequential = self.random.random() < 0.2, self.random.random() < 0.2
            path = f"{parent_of(path)}/s-" if sequential else path
            columns = {"is_ephemeral": ephemeral, "is_sequential": sequential}
            result = self.create(op, path, session, ephemeral, sequential)
        elif op == "CreateIfNotExists":
            result = self.create(op, path, session)
        elif op == "CheckNotExists":
            result = "ZNODEEXISTS" if path in self.owners else "ZOK"
        elif op == "RemoveRecursive":
            self.remove(lambda other: f"{other}/".startswith(f"{path}/"))
        elif path not in self.owners:
            result = "ZNONODE"
        elif op in WRITES and self.random.random() < 0.1:
            result, columns = "ZBADVERSION", {"version": 7}
        elif op == "Remove" and path in map(parent_of, self.owners):
            result = "ZNOTEMPTY"
        elif op == "Remove":
            del self.owners[path]
        return row(op, path, session, result, **columns)

    def transact(self, session):
        before, parts = (dict(self.owners), dict(self.counters)), []
        known = sorted(self.owners)[2:]  # a client cannot name what its own multi will number
        for op in self.random.choices(WRITES, k=self.random.randint(1, 3)):
            failed = any(part["error"] != "ZOK" for part in parts)
            parts.append(self.operate(op, session, known))
            parts[-1]["error"] = "ZRUNTIMEINCONSISTENCY" if failed else parts[-1]["error"]
        if any(part["error"] != "ZOK" for part in parts):
            self.owners, self.counters = before
        return multi(*parts, session=session)

    def rows(self, count):
        sessions = [1, 2, 3]
        yield row("Create", "/sim", 1, self.create("Create", "/sim", 1))
        for _ in range(count):
            session, dice = self.random.choice(sessions), self.random.random()
            if dice < 0.03:
                self.remove(lambda path: self.owners[path] == session)
                sessions[sessions.index(session)] = max(sessions) + 1
                yield row("Close", "", session, None)
            elif dice < 0.25:
                yield self.transact(session)
            else:
                op = self.random.choice(WRITES + READS)
                yield self.operate(op, session, sorted(self.owners)[2:])


def replay(bench, server, rows):
    log = write_log(bench.folder / "log.tsv", rows)
    return bench.measure(server, None, "--input-request-log", log).json["replay"]


@pytest.mark.parametrize("seed", range(6))
def test_a_whole_log_replays_exactly_and_without_repairs(bench, server, kazoo, seed):
    figures = replay(bench, server, Simulation(seed).rows(400))
    assert (figures["mismatch_examples"], figures["repairs"], figures["requests"]) == ([], 0, 401)
    assert not kazoo.exists("/sim")


@pytest.mark.parametrize("seed", range(3))
def test_scrambled_results_and_times_neither_hang_nor_leave_nodes(bench, server, kazoo, seed):
    dice = random.Random(seed)
    rows = list(Simulation(seed).rows(400))
    for request in rows:
        head = request[0] if isinstance(request, list) else request
        sent_us = START_US + dice.randrange(2_000_000)
        head.update(request_event_time=sent_us,
                    response_event_time=sent_us + dice.randrange(500_000),
                    error=dice.choice([head["error"], "ZOK", "ZNOTEMPTY", "ZCONNECTIONLOSS", None]))
    figures = replay(bench, server, rows)
    assert figures["requests"] + figures["skipped"] == 401 and figures["unexpected"] > 0
    assert not kazoo.exists("/sim")
