"""Records a new request log: kazoo sessions that compete on a real ZooKeeper.

The seed fixes each host's choices. The races between hosts differ from run to run.
To write the example again, from the checkout:

    PYTHONPATH=scripts /usr/bin/python3 tests/recorder.py examples/requests.tsv
"""

import contextlib
import itertools
import logging
import random
import socket
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from kazoo.client import KazooClient
from kazoo.exceptions import ConnectionLoss, SessionExpiredError, ZookeeperError

from harness import DEADLINE_SECONDS, connect
from log_files import multi, row, write_log
from servers import ZooKeeper

ERRORS = {0: "ZOK", -2: "ZRUNTIMEINCONSISTENCY", -101: "ZNONODE", -103: "ZBADVERSION",
          -110: "ZNODEEXISTS", -111: "ZNOTEMPTY"}
CLOSE_XID = 2**31 - 1
CRASH_TIMEOUT_SECONDS = 1
COUNTERS, QUEUES, LOCKS, JOBS, SETTINGS = 2, 2, 3, 4, 8

# How each host's first session ends, and after what share of the window. A new one replaces it.
FATES = [("stay", 1), ("stay", 1), ("close", 0.5), ("crash", 0), ("crash", 0.15), ("crash", 0.4)]


class SessionLost(Exception):
    """A session with a short timeout can end before its planned crash on a busy machine."""


def now_us():
    return time.time_ns() // 1000


def watcher(wanted):
    return (lambda event: None) if wanted else None


def result_name(result):
    return ERRORS[result.code] if isinstance(result, Exception) else "ZOK"


class Session:
    """A kazoo client that logs its requests. One that fails by design returns None."""

    def __init__(self, server, hostname, log, timeout):
        self.hostname, self.log = hostname, log
        self.xids = itertools.count(1)
        self.is_lost = False
        quiet = logging.Logger("recorder", logging.CRITICAL)
        self.client = KazooClient(server.host, timeout=timeout, logger=quiet)
        self.client.start(DEADLINE_SECONDS)
        self.id = self.client.client_id[0]
        self.client.add_listener(lambda state: setattr(self, "is_lost", True))

    def note(self, rows, sent_us, answered_us, xid):
        shared = {"hostname": self.hostname, "session_id": self.id, "xid": xid,
                  "request_event_time": sent_us, "response_event_time": answered_us}
        self.log.append([{**each, **shared} for each in rows])

    def send(self, rows, call, describe=lambda result: None):
        """`describe` fills in the results that the call returns rather than raises."""
        if self.is_lost:
            raise SessionLost
        sent_us, result = now_us(), None
        try:
            result = call()
            describe(result)
        except (ConnectionLoss, SessionExpiredError):
            rows[0]["error"] = "ZCONNECTIONLOSS"
            raise SessionLost from None
        except ZookeeperError as error:
            rows[0]["error"] = result_name(error)
        finally:
            self.note(rows, sent_us, now_us(), next(self.xids))
        return result if rows[0]["error"] == "ZOK" else None

    def get(self, path, watch=False):
        return self.send([row("Get", path, has_watch=watch)],
                         lambda: self.client.get(path, watcher(watch)))

    def children(self, path, watch=False):
        return self.send([row("List", path, has_watch=watch)],
                         lambda: sorted(self.client.get_children(path, watcher(watch))))

    def exists(self, path, watch=False):
        request = row("Exists", path, has_watch=watch)
        return self.send([request], lambda: self.client.exists(path, watcher(watch)),
                         lambda stat: request.update(error="ZOK" if stat else "ZNONODE"))

    def create(self, path, data="", ephemeral=False, sequential=False):
        return self.send(
            [row("Create", path, data=data, is_ephemeral=ephemeral, is_sequential=sequential)],
            lambda: self.client.create(path, data.encode(), None, ephemeral, sequential))

    def set(self, path, data, version=-1):
        return self.send([row("Set", path, data=data, version=version)],
                         lambda: self.client.set(path, data.encode(), version))

    def remove(self, path):
        return self.send([row("Remove", path)], lambda: self.client.delete(path))

    def transact(self, *parts):
        transaction = self.client.transaction()
        for part in parts:
            path, data, version = part["path"], part["data"].encode(), part["version"]
            if part["op_num"] == "Create":
                transaction.create(path, data, sequence=bool(part["is_sequential"]))
            elif part["op_num"] == "Set":
                transaction.set_data(path, data, version)
            elif part["op_num"] == "Remove":
                transaction.delete(path, version)
            else:
                transaction.check(path, version)
        rows = multi(*parts)

        def describe(results):
            rows[:] = multi(*({**part, "error": result_name(result)}
                              for part, result in zip(parts, results)))

        return self.send(rows, transaction.commit, describe)

    def close(self):
        self.note([row("Close", error=None)], now_us(), 0, CLOSE_XID)
        self.client.stop()
        self.client.close()

    def crash(self):
        """Drops the connection with no Close, which kazoo has no public way to do."""
        self.client._stopped.set()
        with contextlib.suppress(OSError, AttributeError):  # it was not connected
            self.client._connection._socket.shutdown(socket.SHUT_RDWR)
        self.client._safe_close()
        self.client.close()


class Host:
    """One member of an imagined cluster, which runs the usual ZooKeeper recipes."""

    def __init__(self, server, root, name, fate, log, seed, pause):
        self.server, self.root, self.name, self.log, self.pause = server, root, name, log, pause
        self.ending, self.share = fate
        self.random = random.Random(f"{seed} {name}")
        self.session = self.is_member = self.ballot = None

    def connect(self, timeout=30):
        self.session = Session(self.server, self.name, self.log, timeout)
        self.is_member = self.ballot = None

    def prepare(self):
        """What happens before the window."""
        self.connect(CRASH_TIMEOUT_SECONDS if self.ending == "crash" else 30)
        with contextlib.suppress(SessionLost):
            self.join()
            self.elect()
            if self.share == 0:
                self.take_lock()

    def run(self, start, seconds):
        with contextlib.suppress(SessionLost):
            self.work_until(start + self.share * seconds)
            if self.ending == "crash" and self.share:
                self.take_lock()
        if self.ending != "stay":
            getattr(self.session, self.ending)()
            self.connect()
            self.work_until(start + seconds)

    def work_until(self, end):
        steps = {self.read_setting: 3, self.count: 3, self.count_and_announce: 2, self.produce: 2,
                 self.consume: 3, self.lock: 3, self.elect: 1, self.start_job: 1, self.end_job: 1,
                 self.look_at_members: 1}
        while time.monotonic() < end:
            self.join()
            self.random.choices(list(steps), list(steps.values()))[0]()
            self.think()

    def think(self):
        time.sleep(self.random.uniform(0, 2 * self.pause))

    def pick(self, kind, count):
        return f"{self.root}/{kind}s/{kind}-{self.random.randrange(count)}"

    def join(self):
        """After a crash this fails until the old session has expired."""
        self.is_member = self.is_member or self.session.create(
            f"{self.root}/members/{self.name}", "active", ephemeral=True)

    def look_at_members(self):
        names = self.session.children(f"{self.root}/members", watch=True)
        if names:
            self.session.get(f"{self.root}/members/{self.random.choice(names)}")

    def read_setting(self):
        self.session.get(self.pick("setting", SETTINGS + 1), watch=self.random.random() < 0.3)

    def read_counter(self):
        path = self.pick("counter", COUNTERS)
        data, stat = self.session.get(path)
        self.think()
        return path, str(int(data) + 1), stat.version

    def count(self):
        self.session.set(*self.read_counter())

    def count_and_announce(self):
        path, value, version = self.read_counter()
        self.session.transact(
            row("Create", f"{self.pick('queue', QUEUES)}/item-", data=f"count {value}",
                is_sequential=1),
            row("Check", path, version=version), row("Set", path, data=value))

    def produce(self):
        self.session.create(f"{self.pick('queue', QUEUES)}/item-", f"from {self.name}",
                            sequential=True)

    def consume(self):
        queue = self.pick("queue", QUEUES)
        for name in self.session.children(queue, watch=True)[:2]:
            if self.session.get(f"{queue}/{name}"):
                self.think()
                self.session.remove(f"{queue}/{name}")

    def take_lock(self):
        path = self.pick("lock", LOCKS)
        if not self.session.create(path, self.name, ephemeral=True):
            self.session.exists(path, watch=True)
            return None
        return path

    def lock(self):
        if path := self.take_lock():
            self.session.set(self.pick("setting", SETTINGS), f"changed by {self.name}")
            self.think()
            self.session.remove(path)

    def elect(self):
        """A candidate watches the one before it, and a leader steps down."""
        election = f"{self.root}/election"
        self.ballot = self.ballot or self.session.create(f"{election}/candidate-", self.name,
                                                         ephemeral=True, sequential=True)
        paths = [f"{election}/{name}" for name in self.session.children(election)]
        if earlier := [path for path in paths if path < self.ballot]:
            self.session.exists(earlier[-1], watch=True)
        else:
            self.session.remove(self.ballot)
            self.ballot = None

    def start_job(self):
        job = self.pick("job", JOBS)
        task = f"{job}/{self.name}"
        if not self.session.transact(row("Create", job), row("Create", task, data="running")):
            self.session.create(task, "running")

    def end_job(self):
        job = self.pick("job", JOBS)
        if not self.session.remove(job) and (tasks := self.session.children(job)):
            self.session.transact(*(row("Remove", f"{job}/{task}") for task in tasks),
                                  row("Remove", job))


def populate(client, root):
    for name in ("members", "election", "locks"):
        client.ensure_path(f"{root}/{name}")
    for index in range(SETTINGS):
        client.create(f"{root}/settings/setting-{index}", b"default", makepath=True)
    for index in range(COUNTERS):
        client.create(f"{root}/counters/counter-{index}", b"0", makepath=True)
        for value in range(1, 4):
            client.set(f"{root}/counters/counter-{index}", b"%d" % value)
    for index in range(QUEUES):
        items = [client.create(f"{root}/queues/queue-{index}/item-", b"waiting", sequence=True,
                               makepath=True) for _ in range(9)]
        for item in items[:4]:
            client.delete(item)
    for index in range(JOBS - 1):
        client.create(f"{root}/jobs/job-{index}/earlier", b"running", makepath=True)


def record(zookeeper, path, seed, root="/recording", seconds=4, pause=0.003):
    """Writes the log to `path` and removes `root` again. `pause` is a host's mean idle time."""
    log = []
    hosts = [Host(zookeeper, root, f"app-{index + 1}", fate, log, seed, pause)
             for index, fate in enumerate(FATES)]
    owner = connect(zookeeper)
    try:
        populate(owner, root)
        for host in hosts:
            host.prepare()
        log.clear()
        start = time.monotonic()
        with ThreadPoolExecutor(len(hosts)) as threads:
            list(threads.map(lambda host: host.run(start, seconds), hosts))
        write_log(path, sorted(log, key=lambda rows: rows[0]["request_event_time"]))
    finally:
        for client in (host.session.client for host in hosts if host.session):
            client.stop()
            client.close()
        owner.delete(root, recursive=True)
        owner.stop()
        owner.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        with ZooKeeper(Path(folder), {"tickTime": 250, "maxSessionTimeout": 60000}) as running:
            record(running, sys.argv[1], 1, "/keeper-bench-example", seconds=2, pause=0.06)
