"""The nodes, with changes that can be undone, and their watches."""

import contextlib
import time
from collections import defaultdict

from .protocol import STAT

CREATED, DELETED, DATA_CHANGED, CHILDREN_CHANGED = 1, 2, 3, 4


def split(path):
    parent, _, name = path.rpartition("/")
    return parent or "/", name


def join(parent, name):
    return f"{parent.rstrip('/')}/{name}"


def now_ms():
    return int(time.time() * 1000)


class Node:
    def __init__(self, data, acl, owner, zxid):
        self.data, self.acl, self.owner = data, acl, owner
        self.earlier_data = None  # before the last Set
        self.czxid = self.mzxid = self.pzxid = zxid
        self.ctime = self.mtime = now_ms()
        self.version = self.cversion = self.sequence = 0
        self.children = set()

    def stat_fields(self, own_zxid):
        """`own_zxid` turns the tree's zxids into those of the member that answers."""
        return (own_zxid(self.czxid), own_zxid(self.mzxid), self.ctime, self.mtime, self.version,
                self.cversion, 0, self.owner, len(self.data), len(self.children),
                own_zxid(self.pzxid))

    def stat(self, own_zxid):
        return STAT.pack(*self.stat_fields(own_zxid))


class Tree:
    """Checks nothing: its callers do. A watcher is anything with notify(event type, path)."""

    def __init__(self, built_in):
        self.nodes = {"/": Node(b"", [], 0, 0)}
        self.zxid = 0
        self.data_watches = defaultdict(set)
        self.child_watches = defaultdict(set)
        self.persistent_watches = defaultdict(set)
        self.recursive_watches = defaultdict(set)
        self.undo = []
        self.events = []
        for path, data in built_in.items():
            self.link(path, Node(data, [], 0, 0))

    @contextlib.contextmanager
    def transaction(self):
        """An exception undoes the block's changes. Watches fire only if there is none."""
        self.zxid += 1
        self.undo, self.events = [], []
        try:
            yield
        except Exception:
            self.roll_back()
            raise
        for kind, path in self.events:
            for watcher in self.take_watchers(kind, path):
                watcher.notify(kind, path)

    def roll_back(self):
        """Undoes the last transaction."""
        while self.undo:
            self.undo.pop()()

    def take_watchers(self, kind, path):
        watchers = set(self.persistent_watches.get(path, ()))
        if kind != CHILDREN_CHANGED:
            watchers.update(self.data_watches.pop(path, ()))
            for root, below in self.recursive_watches.items():
                if f"{path}/".startswith(join(root, "")):
                    watchers.update(below)
        if kind in (CHILDREN_CHANGED, DELETED):
            watchers.update(self.child_watches.pop(path, ()))
        return watchers

    def link(self, path, node):
        parent, name = split(path)
        self.nodes[path] = node
        self.nodes[parent].children.add(name)

    def unlink(self, path):
        parent, name = split(path)
        self.nodes[parent].children.remove(name)
        return self.nodes.pop(path)

    def assign(self, node, **values):
        before = {name: getattr(node, name) for name in values}
        self.undo.append(lambda: vars(node).update(before))
        vars(node).update(values)

    def children_changed(self, path, created):
        node = self.nodes[path]
        self.assign(node, cversion=node.cversion + 1, pzxid=self.zxid,
                    sequence=node.sequence + created)
        self.events.append((CHILDREN_CHANGED, path))

    def add(self, path, data, acl, owner):
        self.link(path, Node(data, acl, owner, self.zxid))
        self.undo.append(lambda: self.unlink(path))
        self.events.append((CREATED, path))
        self.children_changed(split(path)[0], created=1)

    def remove(self, path):
        node = self.unlink(path)
        self.undo.append(lambda: self.link(path, node))
        self.events.append((DELETED, path))
        self.children_changed(split(path)[0], created=0)

    def set(self, path, data):
        node, parent = self.nodes[path], self.nodes[split(path)[0]]
        self.assign(node, data=data, earlier_data=node.data, version=node.version + 1,
                    mzxid=self.zxid, mtime=now_ms())
        self.assign(parent, cversion=parent.cversion + 1)  # unlike ZooKeeper
        self.events.append((DATA_CHANGED, path))

    def subtree(self, path):
        """The path and its descendants, parents first."""
        paths = [path]
        for parent in paths:
            paths.extend(join(parent, name) for name in self.nodes[parent].children)
        return paths

    def remove_ephemerals(self, owner):
        owned = [path for path, node in self.nodes.items() if node.owner == owner]
        for path in owned:
            with self.transaction():
                self.remove(path)

    def forget(self, watcher):
        for watches in (self.data_watches, self.child_watches, self.persistent_watches,
                        self.recursive_watches):
            for path in [path for path, watchers in watches.items() if watcher in watchers]:
                watches[path].remove(watcher)
