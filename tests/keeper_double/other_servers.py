"""The quirks of ZooKeeper, zetcd and RaftKeeper, over the same tree."""

from .connection import REJECTED_VERSION, HangUp
from .protocol import FLAG_NEEDED, INT, MULTI_HEADER, Error, Op, Violation
from .server import KeeperDouble
from .session import WRITES, Session


def opcodes_in(request):
    entries = request.fields if request.opcode in (Op.MULTI, Op.MULTI_READ) else []
    return {request.opcode, *(entry.opcode for entry in entries)}


class ZooKeeperSession(Session):
    @staticmethod
    def pack_read_entry(opcode, error, body):
        if error:
            return MULTI_HEADER.pack(-1, 0, error) + INT.pack(error)
        return MULTI_HEADER.pack(opcode, 0, 0) + body


class ZooKeeperDouble(KeeperDouble):
    VERSION_KEY, VERSION = "Zookeeper version", "3.8.0-double"
    SESSION_CLASS = ZooKeeperSession
    RESUMES_SESSIONS = HAS_PASSWORDS = ANSWERS_CLOSE = True
    HANDSHAKE_TRAILER = b"\0"  # not read-only
    UNKNOWN_SESSION_REPLY = (0, 0)  # version and timeout

    def __init__(self, *, session_timeout_ms=(200, 100000), **options):
        super().__init__(features=None, api_version=None, session_timeout_ms=session_timeout_ms,
                         **options)
        self.flags = {FLAG_NEEDED[op] for op in (Op.MULTI_READ, Op.CREATE2, Op.SET_WATCHES)}

    def built_in_nodes(self, features, api_version):
        return {"/zookeeper": b"", "/zookeeper/config": b"", "/zookeeper/quota": b""}

    def accepts(self, handshake):
        return handshake.version == 0

    def needs_renewal(self, member):
        return False

    def execute(self, connection, request):
        if request.opcode == Op.CHECK:
            raise Violation("CHECK outside a Multi")
        readable = {Op.MULTI_READ, Op.GET, Op.SIMPLE_LIST}
        if request.opcode == Op.MULTI_READ and opcodes_in(request) - readable:
            return self.tree.zxid, Error.MARSHALLING_ERROR, b""
        return super().execute(connection, request)


class ZetcdDouble(KeeperDouble):
    def __init__(self, *, max_multi_entries=16, **options):
        super().__init__(features=None, api_version=None, **options)
        self.max_multi_entries = max_multi_entries
        self.dropped_multis = 0

    def built_in_nodes(self, features, api_version):
        return {}

    def answer_word(self, word, member):
        self.words[word] += 1
        return None

    def accepts(self, handshake):
        return handshake.version == 0

    def execute(self, connection, request):
        if request.opcode == Op.CHECK:
            raise Violation("CHECK outside a Multi")
        if request.opcode == Op.SYNC and request.fields[0] == "/":
            return self.tree.zxid, Error.NO_NODE, b""
        if request.opcode == Op.MULTI and len(request.fields) > self.max_multi_entries:
            self.dropped_multis += 1
            raise HangUp
        return super().execute(connection, request)


class RaftKeeperDouble(KeeperDouble):
    VERSION_KEY, VERSION = "RaftKeeper version", "RaftKeeper v2.3.0-double"
    SERVED = {op for op in Op if op <= Op.MULTI} | {
        Op.MULTI_READ, Op.AUTH, Op.SET_WATCHES, Op.FILTERED_LIST,
    }
    RESUMES_SESSIONS = True
    UNKNOWN_SESSION_REPLY = (REJECTED_VERSION, -1)

    def __init__(self, *, mode="clickhouse", **options):
        self.mode = mode
        super().__init__(features=None, **options)
        self.flags = set(range(16))  # what it lacks is read and left unanswered

    def built_in_nodes(self, features, api_version):
        if self.mode == "zookeeper":
            return {"/zookeeper": b"", "/zookeeper/config": b""}
        return super().built_in_nodes(features, api_version)

    def accepts(self, handshake):
        return handshake.version == 0

    def needs_renewal(self, member):
        return False

    def last_zxid(self, member):
        return self.tree.zxid + len(member.raised_after) + 1

    def execute(self, connection, request):
        if lacking := opcodes_in(request) - self.SERVED:
            self.violations.append(f"RaftKeeper never answers {min(lacking).name}")
            return None
        member = connection.member
        counter = self.last_zxid(member)
        before = self.tree.zxid
        _, error, body = super().execute(connection, request)
        if request.opcode in {*WRITES, Op.MULTI, Op.SYNC}:
            self.tree.zxid = before + 1
        elif request.opcode in (Op.MULTI_READ, Op.GET_ACL):
            member.raised_after.append(self.tree.zxid)
        return counter, error, body
