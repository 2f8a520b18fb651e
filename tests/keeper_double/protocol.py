"""The protocol's numbers, and its basic types as a server writes them."""

import enum
import struct


class Op(enum.IntEnum):
    CLOSE = -11
    CREATE = 1
    REMOVE = 2
    EXISTS = 3
    GET = 4
    SET = 5
    GET_ACL = 6
    SIMPLE_LIST = 8
    SYNC = 9
    PING = 11
    LIST = 12
    CHECK = 13
    MULTI = 14
    CREATE2 = 15
    CHECK_WATCH = 17
    REMOVE_WATCH = 18
    MULTI_READ = 22
    AUTH = 100
    SET_WATCHES = 101
    SET_WATCHES2 = 105
    ADD_WATCH = 106
    FILTERED_LIST = 500
    CHECK_NOT_EXISTS = 501
    CREATE_IF_NOT_EXISTS = 502
    REMOVE_RECURSIVE = 503
    CHECK_STAT = 504
    TRY_REMOVE = 505
    LIST_WITH_DATA = 506
    LIST_RECURSIVE = 507


class Error(enum.IntEnum):
    RUNTIME_INCONSISTENCY = -2
    CONNECTION_LOSS = -4
    MARSHALLING_ERROR = -5
    UNIMPLEMENTED = -6
    BAD_ARGUMENTS = -8
    NO_NODE = -101
    NO_AUTH = -102
    BAD_VERSION = -103
    NO_CHILDREN_FOR_EPHEMERALS = -108
    NODE_EXISTS = -110
    NOT_EMPTY = -111
    SESSION_EXPIRED = -112
    INVALID_ACL = -114
    AUTH_FAILED = -115
    NO_WATCHER = -121


WATCH_EVENT = "watch event"
WATCH_XID = -1
FIXED_XIDS = {Op.PING: -2, Op.AUTH: -4}
SET_WATCHES_XID = -8
MULTI_WATCHES_FLAG = 5
FLAG_NEEDED = {
    Op.FILTERED_LIST: 0, Op.MULTI_READ: 1, Op.CHECK_NOT_EXISTS: 2, Op.CREATE_IF_NOT_EXISTS: 3,
    Op.REMOVE_RECURSIVE: 4, Op.CHECK_STAT: 6, Op.CREATE2: 8, Op.TRY_REMOVE: 9,
    Op.LIST_WITH_DATA: 10, Op.LIST_RECURSIVE: 11,
    Op.SET_WATCHES: 7, Op.SET_WATCHES2: 7, Op.ADD_WATCH: 7, Op.CHECK_WATCH: 7,
    Op.REMOVE_WATCH: 7,
}

INT = struct.Struct(">i")
LONG = struct.Struct(">q")
STAT = struct.Struct(">qqqqiiiqiiq")
MULTI_HEADER = struct.Struct(">iBi")
MULTI_END = (-1, 1, -1)


class Violation(Exception):
    """The client broke the protocol."""


class Incomplete(Exception):
    """More bytes must come first."""


def enabled_flags(features, api_version):
    if features is None:
        return set(range(min(api_version or 0, 3)))
    return {bit for bit in range(8 * len(features)) if features[bit // 8] & 0x80 >> bit % 8}


def pack_bytes(data):
    return INT.pack(len(data)) + data


def pack_text(text):
    return pack_bytes(text.encode(errors="surrogateescape"))


def pack_vector(packed_items):
    return INT.pack(len(packed_items)) + b"".join(packed_items)
