"""What the shard tests share: a workload, and shards that are started by hand."""

import itertools
import json

from harness import wait_until

ROOT = "/shards"
NODE_PREFIX = "keeper-bench-shard-"
WAITING = "Waiting for the other shards"
CREATED = "---- Created test data ----"
SETS = {"set": {"path": {"tagged": "items"}, "data": "changed"}}


def workload(requests=SETS, items=5, connections=None, **settings):
    """Only shards that agree on the seed can find its randomly named items."""
    item = {"name": {"random_string": {"size": 12}}, "repeat": items, "tag": "items"}
    return {
        "concurrency": 2,
        "report_delay": 0.1,
        "connections": {
            "connection_timeout_ms": 30000, "operation_timeout_ms": 30000, **(connections or {})},
        "setup": {"node": {"name": ROOT[1:], "node": item}},
        "generator": {"requests": requests},
        **settings,
    }


def top_level(client):
    client.sync("/")
    return set(client.get_children("/")) - {"zookeeper", "keeper"}


def wait_for_arrivals(client, count):
    wait_until(
        lambda: sum(name.startswith(NODE_PREFIX) for name in top_level(client)) == count,
        f"{count} shards")


def count_sets(client):
    """How often the items were set, as the server saw it."""
    client.sync("/")
    return sum(client.exists(f"{ROOT}/{name}").version for name in client.get_children(ROOT))


def finish(processes, code=0):
    return [process.finish().expect(code) for process in processes]


class Shards:
    """The shards of one run id. Each writes r.shard-I.json."""

    def __init__(self, bench, run_id):
        self.bench, self.run_id = bench, run_id
        self.serial = itertools.count()

    def start(self, place, server, config, *words):
        return self.bench.start(
            config, *words, "--shard", place, "--run-id", self.run_id, "--output", "r.json",
            "-h", server.host, name=f"config-{next(self.serial)}.yaml")

    def start_all(self, count, server, config, *words):
        return [self.start(f"{index}/{count}", server, config, *words) for index in range(count)]

    def run(self, count, server, config, *words):
        """A run that must succeed, and its merged result."""
        finish(self.start_all(count, server, config, *words))
        return self.merge().expect(0).json

    def result(self, index):
        return json.loads((self.bench.folder / f"r.shard-{index}.json").read_text())

    def merge(self):
        paths = sorted(self.bench.folder.glob("r.shard-*.json"))
        return self.bench.run(None, "merge", *paths, "--output", "-")
