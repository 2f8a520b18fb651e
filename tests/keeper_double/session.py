"""What each request means to Keeper: its checks, its effect and its reply body."""

import base64
import hashlib

from .protocol import (
    INT, MULTI_END, MULTI_HEADER, Error, Op, pack_bytes, pack_text, pack_vector,
)
from .tree import CHILDREN_CHANGED, CREATED, DATA_CHANGED, DELETED, join, split

READ, WRITE, CREATE, DELETE = 1, 2, 4, 8
EPHEMERAL, SEQUENTIAL = 1, 2
ALL, ONLY_EPHEMERAL = 0, 2
WRITES = {
    Op.CREATE, Op.CREATE2, Op.CREATE_IF_NOT_EXISTS, Op.SET, Op.REMOVE, Op.TRY_REMOVE,
    Op.REMOVE_RECURSIVE,
}
END_OF_ENTRIES = MULTI_HEADER.pack(*MULTI_END)


class Refusal(Exception):
    def __init__(self, error):
        super().__init__(error)
        self.error = error


def require(condition, error):
    if not condition:
        raise Refusal(error)


def require_changeable(path):
    require(path.startswith("/") and not f"{path}/".startswith("/keeper/"), Error.BAD_ARGUMENTS)


class Session:
    """Each opcode has a method on_<name>, which takes the request's fields and returns the body."""

    def __init__(self, number, tree, watcher, acls, own_zxid):
        self.number = number
        self.tree = tree
        self.watcher = watcher
        self.acls = acls
        self.own_zxid = own_zxid
        self.identity = None
        self.digests = set()
        self.uncommitted_acls = {}

    def execute(self, request):
        """Returns the error code and the body."""
        try:
            if request.opcode == Op.MULTI:
                return 0, self.multi(request.fields)
            if request.opcode == Op.MULTI_READ:
                return 0, self.multi_read(request.fields)
            if request.opcode in WRITES:
                return 0, b"".join(self.atomically([request], []))
            return 0, self.run(request)
        except Refusal as refusal:
            return refusal.error, b""

    def run(self, request):
        return getattr(self, f"on_{request.opcode.name.lower()}")(*request.fields) or b""

    def atomically(self, requests, bodies):
        """Fills and returns `bodies`; after a Refusal, its length tells which request failed."""
        self.uncommitted_acls = {}
        with self.tree.transaction():
            for request in requests:
                bodies.append(self.run(request))
        self.acls.update(self.uncommitted_acls)
        return bodies

    def multi(self, entries):
        bodies = []
        try:
            self.atomically(entries, bodies)
            parts = [MULTI_HEADER.pack(entry.opcode, 0, 0) + body
                     for entry, body in zip(entries, bodies)]
        except Refusal as refusal:
            errors = [0] * len(bodies) + [refusal.error]
            errors += [Error.RUNTIME_INCONSISTENCY] * (len(entries) - len(errors))
            parts = [MULTI_HEADER.pack(-1, 0, error) + INT.pack(error) for error in errors]
        return b"".join(parts) + END_OF_ENTRIES

    def multi_read(self, entries):
        parts = []
        for entry in entries:
            error, body = self.execute(entry)
            parts.append(self.pack_read_entry(entry.opcode, error, body))
        return b"".join(parts) + END_OF_ENTRIES

    @staticmethod
    def pack_read_entry(opcode, error, body):
        return MULTI_HEADER.pack(Op.LIST if opcode == Op.FILTERED_LIST else opcode, 0, error) + body

    def find(self, path, permission=0, version=-1):
        node = self.tree.nodes.get(path)
        require(node, Error.NO_NODE)
        if permission and node.acl:
            require(any(granted & permission and (scheme == "world" or name in self.digests)
                        for granted, scheme, name in node.acl), Error.NO_AUTH)
        require(version in (-1, node.version), Error.BAD_VERSION)
        return node

    def resolve(self, acl):
        """The scheme `auth` stands for this session's identities."""
        resolved = []
        for permissions, scheme, name in acl:
            if scheme == "auth":
                require(self.digests, Error.INVALID_ACL)
                resolved += [(permissions, "digest", digest) for digest in sorted(self.digests)]
            else:
                require(scheme == "digest" or (scheme, name) == ("world", "anyone"),
                        Error.INVALID_ACL)
                resolved.append((permissions, scheme, name))
        return resolved

    def on_ping(self):
        pass

    def on_sync(self, path):
        return pack_text(path)

    def on_auth(self, _kind, scheme, identity):
        require(scheme == "digest" and ":" in identity, Error.AUTH_FAILED)
        hashed = hashlib.sha1(identity.encode(errors="surrogateescape")).digest()
        self.digests.add(f"{identity.partition(':')[0]}:{base64.b64encode(hashed).decode()}")
        self.identity = identity

    def on_add_watch(self, path, mode):
        require(mode in (0, 1), Error.BAD_ARGUMENTS)
        watches = self.tree.recursive_watches if mode else self.tree.persistent_watches
        watches[path].add(self.watcher)
        return INT.pack(0)

    def own_watches(self, path, kind):
        tree = self.tree
        tables = [tree.child_watches, tree.data_watches, tree.persistent_watches,
                  tree.recursive_watches]
        of_kind = {1: tables[:1], 2: tables[1:2], 3: tables, 4: tables[2:3], 5: tables[3:]}[kind]
        found = [table[path] for table in of_kind if self.watcher in table.get(path, ())]
        require(found, Error.NO_WATCHER)
        return found

    def on_check_watch(self, path, kind):
        self.own_watches(path, kind)

    def on_remove_watch(self, path, kind):
        for watchers in self.own_watches(path, kind):
            watchers.remove(self.watcher)

    def on_set_watches(self, seen_zxid, data, exists, children, persistent=(), recursive=()):
        """A one-shot watch whose change came after `seen_zxid` fires at once."""
        tree = self.tree
        for path in data:
            self.restore_watch(tree.data_watches, path, "mzxid", seen_zxid, DATA_CHANGED)
        for path in exists:
            if path in tree.nodes:
                self.watcher.notify(CREATED, path)
            else:
                tree.data_watches[path].add(self.watcher)
        for path in children:
            self.restore_watch(tree.child_watches, path, "pzxid", seen_zxid, CHILDREN_CHANGED)
        for mode, paths in enumerate((persistent, recursive)):
            for path in paths:
                self.on_add_watch(path, mode)

    on_set_watches2 = on_set_watches

    def restore_watch(self, watches, path, zxid_field, seen_zxid, change):
        node = self.tree.nodes.get(path)
        if not node:
            self.watcher.notify(DELETED, path)
        elif self.own_zxid(getattr(node, zxid_field)) > seen_zxid:
            self.watcher.notify(change, path)
        else:
            watches[path].add(self.watcher)

    def create(self, path, data, acl, flags):
        require_changeable(path)
        require(0 <= flags <= EPHEMERAL | SEQUENTIAL, Error.BAD_ARGUMENTS)
        parent = self.find(split(path)[0], CREATE)
        require(not parent.owner, Error.NO_CHILDREN_FOR_EPHEMERALS)
        if flags & SEQUENTIAL:
            path += f"{parent.sequence:010}"
        require(path not in self.tree.nodes, Error.NODE_EXISTS)
        require(split(path)[1], Error.BAD_ARGUMENTS)
        self.tree.add(path, data, self.resolve(acl), self.number if flags & EPHEMERAL else 0)
        self.uncommitted_acls[path] = acl
        return path

    def on_create(self, *fields):
        return pack_text(self.create(*fields))

    def on_create2(self, *fields):
        path = self.create(*fields)
        return pack_text(path) + self.find(path).stat(self.own_zxid)

    def on_create_if_not_exists(self, path, data, acl, flags):
        require_changeable(path)
        require(not flags & SEQUENTIAL, Error.BAD_ARGUMENTS)
        return pack_text(path if path in self.tree.nodes else self.create(path, data, acl, flags))

    def on_set(self, path, data, version):
        require_changeable(path)
        node = self.find(path, WRITE, version)
        self.tree.set(path, data)
        return node.stat(self.own_zxid)

    def on_remove(self, path, version):
        require_changeable(path)
        require(path != "/", Error.BAD_ARGUMENTS)
        self.find(split(path)[0], DELETE)
        require(not self.find(path, version=version).children, Error.NOT_EMPTY)
        self.tree.remove(path)

    def on_try_remove(self, path, version):
        try:
            self.on_remove(path, version)
        except Refusal as refusal:
            if refusal.error not in (Error.NO_NODE, Error.BAD_VERSION, Error.NOT_EMPTY):
                raise

    def on_remove_recursive(self, path, limit):
        require_changeable(path)
        require(path != "/", Error.BAD_ARGUMENTS)
        if path in self.tree.nodes:
            doomed = self.tree.subtree(path)
            require(len(doomed) <= limit, Error.NOT_EMPTY)
            for descendant in reversed(doomed):
                self.on_remove(descendant, -1)

    def on_check(self, path, version):
        self.find(path, READ, version)

    def on_check_not_exists(self, path, version):
        node = self.tree.nodes.get(path)
        require(node is None or version not in (-1, node.version), Error.NODE_EXISTS)

    def on_check_stat(self, path, version, stat):
        actual = self.find(path, READ, version).stat_fields(self.own_zxid)
        require(all(want in (-1, have) for want, have in zip(stat, actual)), Error.BAD_VERSION)

    def on_exists(self, path, watch):
        if watch:  # set on a missing node too, to report its creation
            self.tree.data_watches[path].add(self.watcher)
        return self.find(path).stat(self.own_zxid)

    def on_get(self, path, watch):
        node = self.find(path, READ)
        if watch:
            self.tree.data_watches[path].add(self.watcher)
        return pack_bytes(node.data) + node.stat(self.own_zxid)

    def on_get_acl(self, path):
        node = self.find(path, READ)
        entries = [INT.pack(permissions) + pack_text(scheme) + pack_text(name)
                   for permissions, scheme, name in node.acl]
        return pack_vector(entries) + node.stat(self.own_zxid)

    def names(self, path, watch, wanted):
        names = self.find(path, READ).children
        if watch:
            self.tree.child_watches[path].add(self.watcher)
        return [name for name in names if wanted == ALL
                or bool(self.find(join(path, name)).owner) == (wanted == ONLY_EPHEMERAL)]

    def on_simple_list(self, path, watch, wanted=ALL):
        return pack_vector([pack_text(name) for name in self.names(path, watch, wanted)])

    def on_list(self, path, watch, wanted=ALL):
        return self.on_simple_list(path, watch, wanted) + self.find(path).stat(self.own_zxid)

    on_filtered_list = on_list

    def on_list_with_data(self, path, watch, wanted, with_stat, with_data):
        nodes = [self.find(join(path, name)) for name in self.names(path, False, wanted)]
        return (self.on_list(path, watch, wanted)
                + pack_vector([node.stat(self.own_zxid) for node in nodes if with_stat])
                + pack_vector([pack_bytes(node.data) for node in nodes if with_data]))

    def on_list_recursive(self, path, limit):
        self.find(path, READ)
        return pack_vector([pack_text(found) for found in self.tree.subtree(path)[1:1 + limit]])
