"""Turns a client's bytes into a handshake and requests, and refuses anything irregular."""

import math
import re
from dataclasses import dataclass
from typing import NamedTuple, Optional

from .framing import FrameReader
from .protocol import (
    FIXED_XIDS, FLAG_NEEDED, INT, LONG, MULTI_END, MULTI_HEADER, MULTI_WATCHES_FLAG,
    SET_WATCHES_XID, STAT, Incomplete, Op, Violation,
)

HANDSHAKE_LENGTHS = (44, 45)
MAX_COUNT = 1 << 28
MAX_CONTEXT = 1024
CONTEXT = re.compile(
    rb"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\n(\d{1,20})\n([^\n\t]*)\n(\d{1,3})\n"
)
ALLOWED_ENTRIES = {
    Op.MULTI: {
        Op.CREATE, Op.REMOVE, Op.SET, Op.CHECK, Op.CREATE2, Op.CHECK_NOT_EXISTS,
        Op.CREATE_IF_NOT_EXISTS, Op.REMOVE_RECURSIVE, Op.CHECK_STAT, Op.TRY_REMOVE,
    },
    Op.MULTI_READ: {
        Op.EXISTS, Op.GET, Op.SIMPLE_LIST, Op.LIST, Op.FILTERED_LIST, Op.LIST_WITH_DATA,
        Op.LIST_RECURSIVE,
    },
}


class TraceContext(NamedTuple):
    trace_id: str
    span_id: int
    state: str
    flags: int


@dataclass
class Handshake:
    version: int
    compression: bool
    xid64: bool
    tracing: bool
    last_zxid: int
    timeout_ms: int
    session_id: int
    password: bytes


@dataclass
class Request:
    """`fields` are those of BODIES; for a Multi or MultiRead they are its entries."""

    opcode: Op
    fields: list
    xid: int = 0
    size: int = 0
    context: Optional[TraceContext] = None

    def has_path_under(self, prefix):
        if self.opcode in ALLOWED_ENTRIES:
            return any(entry.has_path_under(prefix) for entry in self.fields)
        return any(isinstance(path, str) and path.startswith(prefix) for path in self.fields[:1])


class Cursor:
    """Reads fields from the front of a buffer, never past `end`."""

    def __init__(self, buffer):
        self.buffer = buffer
        self.offset = 0
        self.end = math.inf

    def take(self, size):
        stop = self.offset + size
        if stop > self.end:
            raise Violation("length disagrees with the fields, which run past it")
        if stop > len(self.buffer):
            raise Incomplete
        taken = self.buffer[self.offset:stop]
        self.offset = stop
        return taken

    def int32(self):
        return INT.unpack(self.take(4))[0]

    def int64(self):
        return LONG.unpack(self.take(8))[0]

    def uint32(self):
        return self.int32() % 2**32

    def choice(self, count, what):
        value = self.take(1)[0]
        if value >= count:
            raise Violation(f"malformed {what}: {value}")
        return value

    def boolean(self):
        return bool(self.choice(2, "bool"))

    def list_filter(self):
        return self.choice(3, "list filter")

    def count(self):
        count = self.int32()
        if not -1 <= count <= MAX_COUNT:
            raise Violation(f"absurd count {count}")
        return max(count, 0)

    def data(self):
        return bytes(self.take(self.count()))

    def text(self):
        return self.data().decode(errors="surrogateescape")

    def texts(self):
        return [self.text() for _ in range(self.count())]

    def acl(self):
        return [(self.int32(), self.text(), self.text()) for _ in range(self.count())]

    def stat(self):
        return STAT.unpack(self.take(STAT.size))

    def trailer(self):
        if not self.choice(2, "tracing trailer"):
            return None
        window = self.buffer[self.offset:self.offset + MAX_CONTEXT]
        match = CONTEXT.match(window)
        if match is None and window.count(b"\n") < 4 and len(window) < MAX_CONTEXT:
            # Text never holds a zero byte, but the next packet's length does.
            if 0 not in window:
                raise Incomplete
        if match is None or int(match[2]) >= 2**64 or int(match[4]) > 255:
            raise Violation(f"malformed tracing trailer: {bytes(window[:80])!r}")
        self.offset += match.end()
        state = match[3].decode(errors="replace")
        return TraceContext(match[1].decode(), int(match[2]), state, int(match[4]))


WATCHED = (Cursor.text, Cursor.boolean)
VERSIONED = (Cursor.text, Cursor.int32)
CREATION = (Cursor.text, Cursor.data, Cursor.acl, Cursor.int32)
BODIES = {
    Op.CLOSE: (),
    Op.CREATE: CREATION,
    Op.REMOVE: VERSIONED,
    Op.EXISTS: WATCHED,
    Op.GET: WATCHED,
    Op.SET: (Cursor.text, Cursor.data, Cursor.int32),
    Op.GET_ACL: (Cursor.text,),
    Op.SIMPLE_LIST: WATCHED,
    Op.SYNC: (Cursor.text,),
    Op.PING: (),
    Op.LIST: WATCHED,
    Op.CHECK: VERSIONED,
    Op.CREATE2: CREATION,
    Op.AUTH: (Cursor.int32, Cursor.text, Cursor.text),
    Op.SET_WATCHES: (Cursor.int64, *3 * [Cursor.texts]),
    Op.SET_WATCHES2: (Cursor.int64, *5 * [Cursor.texts]),
    Op.ADD_WATCH: (Cursor.text, Cursor.int32),
    Op.CHECK_WATCH: (Cursor.text, Cursor.int32),
    Op.REMOVE_WATCH: (Cursor.text, Cursor.int32),
    Op.FILTERED_LIST: (*WATCHED, Cursor.list_filter),
    Op.CHECK_NOT_EXISTS: VERSIONED,
    Op.CREATE_IF_NOT_EXISTS: CREATION,
    Op.REMOVE_RECURSIVE: (Cursor.text, Cursor.uint32),
    Op.CHECK_STAT: (*VERSIONED, Cursor.stat),
    Op.TRY_REMOVE: VERSIONED,
    Op.LIST_WITH_DATA: (*WATCHED, Cursor.list_filter, Cursor.boolean, Cursor.boolean),
    Op.LIST_RECURSIVE: (Cursor.text, Cursor.uint32),
}


def take_greeting(buffer):
    """Removes a Handshake, or a four-letter word (a str), from the front of a bytearray."""
    cursor = Cursor(buffer)
    length = cursor.int32()
    if length not in HANDSHAKE_LENGTHS:
        if not buffer[:4].isalpha():
            raise Violation(f"neither a handshake nor a four-letter word: {buffer[:4].hex()}")
        return buffer[:4].decode()
    version = cursor.int32()
    if version not in (0, 10, 11, 12):
        raise Violation(f"unknown handshake version {version}")
    xid64 = cursor.boolean() if version == 12 else version == 11
    compression = cursor.boolean() if version >= 11 else version == 10
    last_zxid, timeout_ms, session_id = cursor.int64(), cursor.int32(), cursor.int64()
    if cursor.int32() != 16:
        raise Violation("the handshake's password is not 16 bytes")
    password = bytes(cursor.take(16))
    cursor.take(length == 45)
    del buffer[:cursor.offset]
    return Handshake(version, compression, xid64, version == 12, last_zxid, timeout_ms,
                     session_id, password)


class RequestDecoder:
    """Decodes what follows the handshake."""

    def __init__(self, handshake, flags):
        self.mode = handshake
        self.flags = flags
        self.frames = FrameReader()
        self.unpacked = bytearray()

    def take(self, buffer):
        """Removes the first request from a bytearray of bytes as they came from the socket."""
        if not self.mode.compression:
            return self.take_packet(buffer)
        while True:
            self.unpacked += self.frames.take(buffer)
            try:
                request = self.take_packet(self.unpacked)
            except Incomplete:
                continue
            if self.unpacked:
                raise Violation("two packets in one frame")
            return request

    def take_packet(self, buffer):
        cursor = Cursor(buffer)
        length = cursor.int32()
        cursor.end = cursor.offset + length
        xid = cursor.int64() if self.mode.xid64 else cursor.int32()
        request = self.read_body(cursor, self.known_opcode(cursor.int32()))
        if cursor.offset != cursor.end:
            raise Violation(f"length disagrees with the fields of {request.opcode.name}: "
                            f"{length}, not {cursor.offset - INT.size}")
        self.check_xid(request.opcode, xid)
        if self.mode.tracing:
            cursor.end = math.inf
            request.context = cursor.trailer()
        request.xid, request.size = xid, cursor.offset
        del buffer[:cursor.offset]
        return request

    def known_opcode(self, number):
        try:
            opcode = Op(number)
        except ValueError:
            raise Violation(f"unknown opcode {number}") from None
        if opcode in FLAG_NEEDED and FLAG_NEEDED[opcode] not in self.flags:
            raise Violation(f"switched-off opcode {number}")
        return opcode

    def check_xid(self, opcode, xid):
        if opcode == Op.CLOSE:  # kazoo closes with an ordinary xid
            return
        if opcode in (Op.SET_WATCHES, Op.SET_WATCHES2) and xid == SET_WATCHES_XID:
            return
        if xid == 2 ** (63 if self.mode.xid64 else 31) - 1:
            raise Violation(f"{opcode.name} has the close xid")
        if xid != FIXED_XIDS[opcode] if opcode in FIXED_XIDS else xid < 0:
            raise Violation(f"{opcode.name} has xid {xid}")

    def read_body(self, cursor, opcode):
        if opcode in BODIES:
            return Request(opcode, [read(cursor) for read in BODIES[opcode]])
        entries = []
        while (header := MULTI_HEADER.unpack(cursor.take(MULTI_HEADER.size))) != MULTI_END:
            if header[1:] != (0, -1):
                raise Violation(f"malformed entry header {header} in {opcode.name}")
            inner = self.known_opcode(header[0])
            if inner not in ALLOWED_ENTRIES[opcode]:
                raise Violation(f"{inner.name} inside {opcode.name}")
            entry = self.read_body(cursor, inner)
            watches = opcode == Op.MULTI_READ and inner != Op.LIST_RECURSIVE and entry.fields[1]
            if watches and MULTI_WATCHES_FLAG not in self.flags:
                raise Violation("switched-off watch inside MULTI_READ")
            entries.append(entry)
        return Request(opcode, entries)
