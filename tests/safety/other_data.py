"""Data that a run did not make, and small configs and logs that aim at it."""

from log_files import row, write_log

PATIENT = {"connection_timeout_ms": 30000, "operation_timeout_ms": 30000}
READ_ROOT = {"get": {"path": "/"}}


def tree_of(client, root):
    """Maps each path from `root` down to its data, version and creation."""
    data, stat = client.get(root)
    found = {root: (data, stat.version, stat.czxid)}
    for name in client.get_children(root):
        found.update(tree_of(client, f"{root}/{name}"))
    return found


def top_level(client):
    return set(client.get_children("/")) - {"keeper", "zookeeper"}


class OtherData:
    """Seven nodes, of which one is ephemeral unless the system is stopped."""

    NODE_COUNT = 7

    def __init__(self, client, root, is_stopped=False):
        self.client, self.root = client, root
        self.metadata = f"{root}/tables/t/metadata"
        self.ephemeral = f"{root}/tables/t/replicas/r1/is_active"
        client.create(self.metadata, b"precious", makepath=True)
        client.create(self.ephemeral, ephemeral=not is_stopped, makepath=True)
        self.before = tree_of(client, root)
        assert len(self.before) == self.NODE_COUNT

    def assert_unharmed(self):
        assert tree_of(self.client, self.root) == self.before

    def assert_refused(self, result):
        last_line = result.expect(1).stderr.splitlines()[-1]
        assert self.ephemeral in last_line and "--force" in last_line
        self.assert_unharmed()


def config(requests=READ_ROOT, setup=None, connections=None, **settings):
    return {"report_delay": 0, **settings, "connections": {**PATIENT, **(connections or {})},
            "generator": {"requests": requests}, **({"setup": {"node": setup}} if setup else {})}


def log_words(bench, rows, name="log.tsv"):
    return "--input-request-log", write_log(bench.folder / name, rows)


def overwriting(path):
    return [row("Get", path), row("Set", path, data="replayed")]
