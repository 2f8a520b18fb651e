"""One client: its handshake, its requests, and the replies with their faults."""

import asyncio
import dataclasses
import struct
import time
from collections import defaultdict

from .broken_guarantees import BROKEN_GUARANTEES
from .decoding import RequestDecoder, take_greeting
from .framing import pack_frame, pack_frames
from .protocol import (
    INT, LONG, WATCH_EVENT, WATCH_XID, Error, Incomplete, Op, Violation, pack_bytes, pack_text,
)
from .session import WRITES
from .session_table import ZERO_PASSWORD

REJECTED_VERSION = 42
DEFAULT_TIMEOUT_MS = 30000
CONNECTED = 3
ABSURD = 2**31 - 1
ODD_CUTS = (1, 3, 6, 13, 21, 22, 47)
READ_SIZE = 1 << 18
THROUGH_RAFT = {*WRITES, Op.MULTI, Op.SYNC, Op.PING, Op.AUTH}


class HangUp(Exception):
    """The server ends the connection, through no fault of the client."""


class Connection:
    def __init__(self, double, member, reader, writer):
        self.version = None
        self.granted = self.compression = self.xid64 = self.tracing = self.said_close = False
        self.handshake = self.session_id = None
        self.resumed = self.repeats_next_event = False
        self.open = True
        self.requests = 0
        self.times = defaultdict(list)
        self.double, self.member, self.reader, self.writer = double, member, reader, writer
        self.session = None
        self.timeout_seconds = DEFAULT_TIMEOUT_MS / 1000
        self.last_heard = self.last_renewed = time.monotonic()
        self.inbox = bytearray()
        self.outbox = asyncio.Queue()  # of (when due, bytes, one at a time?); None ends it

    @property
    def identity(self):
        return self.session and self.session.identity

    async def serve(self):
        sender = asyncio.create_task(self.send_replies())
        try:
            await self.converse()
        except Violation as violation:
            self.double.violations.append(str(violation))
        except (HangUp, OSError):  # which includes the timeout of a silent client
            pass
        except Exception as error:  # a bug here must fail the test, not pass for a network fault
            self.double.violations.append(f"the double itself failed: {error!r}")
            raise
        finally:
            self.open = False
            self.outbox.put_nowait(None)
            self.leave_session()
        await sender

    async def converse(self):
        greeting = await self.receive(take_greeting)
        if isinstance(greeting, str):
            answer = self.double.answer_word(greeting, self.member)
            if answer is None:
                await self.reader.read()
            else:
                self.post(answer.encode())
            return
        decoder = RequestDecoder(self.shake_hands(greeting), self.double.flags)
        while True:
            try:
                request = await self.receive(decoder.take)
            except TimeoutError:
                self.expire()
            self.answer(request)

    async def receive(self, take):
        while True:
            try:
                return take(self.inbox)
            except Incomplete:
                async with asyncio.timeout(self.seconds_left()):
                    data = await self.reader.read(READ_SIZE)
            if not data:
                raise HangUp
            self.inbox += data
            self.last_heard = time.monotonic()

    def seconds_left(self):
        return self.last_renewed + self.timeout_seconds - time.monotonic()

    def expire(self):
        self.double.expired_sessions += 1
        self.reply(Op.CLOSE, 0, self.double.tree.zxid, Error.SESSION_EXPIRED, b"", {})
        self.end_session()

    def shake_hands(self, asked):
        """Returns the handshake as granted."""
        double = self.double
        self.handshake, self.version = asked, asked.version
        double.connections.append(self)
        if not (self.member.is_serving and double.accepts(asked)):
            raise HangUp
        if asked.last_zxid > double.last_zxid(self.member):
            raise HangUp
        faults = {fault.kind for fault in double.faults if fault.strikes_handshake(asked)}
        if "no_compression" in faults:
            asked = dataclasses.replace(asked, version=0, compression=False)
        least, most = double.session_timeout_ms
        timeout_ms = min(max(asked.timeout_ms or DEFAULT_TIMEOUT_MS, least), most)
        if "reject_handshake" in faults:
            self.post_handshake(REJECTED_VERSION, timeout_ms, len(double.connections))
            raise HangUp
        entry = self.join_session(asked)
        self.post_handshake(asked.version, timeout_ms, entry.number, entry.password)
        self.granted, self.session_id = True, entry.number
        self.compression, self.xid64, self.tracing = asked.compression, asked.xid64, asked.tracing
        self.timeout_seconds = timeout_ms / 1000
        self.last_renewed = time.monotonic()
        self.session = double.SESSION_CLASS(entry.number, double.tree, self, double.acls,
                                            self.member.own_zxid)
        return asked

    def join_session(self, asked):
        double = self.double
        if not (asked.session_id and double.RESUMES_SESSIONS):
            return double.sessions.open(len(double.connections), self)
        entry = double.sessions.resume(asked.session_id, asked.password, self)
        if not entry:
            self.post_handshake(*double.UNKNOWN_SESSION_REPLY, 0)
            raise HangUp
        self.resumed = True
        return entry

    def post_handshake(self, version, timeout_ms, number, password=ZERO_PASSWORD):
        fields = struct.pack(">iiq", version, timeout_ms, number) + pack_bytes(password)
        self.post(pack_bytes(fields + self.double.HANDSHAKE_TRAILER))

    def abort(self):
        self.writer.transport.abort()

    def leave_session(self):
        if self.session:
            self.double.tree.forget(self)
            self.double.sessions.detach(self.session_id, self, self.seconds_left())

    def answer(self, request):
        double = self.double
        if self.writer.is_closing() and double.RESUMES_SESSIONS:
            raise HangUp  # the session may have moved on, so what is left in the inbox is dropped
        if request.opcode in THROUGH_RAFT or not double.needs_renewal(self.member):
            self.last_renewed = self.last_heard
        elif self.seconds_left() < 0:
            self.expire()
        self.requests += 1
        self.times[request.opcode].append(self.last_heard)
        double.record(request)
        if request.opcode == Op.CLOSE:
            self.said_close = True
            if double.ANSWERS_CLOSE:
                self.reply(Op.CLOSE, request.xid, double.tree.zxid, 0, b"", {})
            self.end_session()
        faults = {fault.kind: fault for fault in double.faults
                  if fault.strikes_request(request, self.compression, self.member)}
        if "hang_up" in faults:
            raise HangUp
        if "error" in faults:
            outcome = double.tree.zxid, faults["error"].value, b""
        elif broken := faults.keys() & BROKEN_GUARANTEES:
            outcome = BROKEN_GUARANTEES[min(broken)](self, request)
        elif not (outcome := double.execute(self, request)):
            return
        zxid, error, body = outcome
        if "never_answer" not in faults:
            self.reply(request.opcode, request.xid, zxid, error, body, faults)
        if error == Error.SESSION_EXPIRED:
            self.end_session()

    def end_session(self):
        self.double.tree.forget(self)
        self.double.sessions.end(self.session_id)
        raise HangUp

    def notify(self, kind, path):
        body = INT.pack(kind) + INT.pack(CONNECTED) + pack_text(path)
        for _ in range(1 + self.repeats_next_event):
            self.reply(WATCH_EVENT, WATCH_XID, -1, 0, body, {})
        self.repeats_next_event = False

    def reply(self, opcode, xid, zxid, error, body, faults):
        if "stale_zxid" in faults:
            zxid = 1
        if "wrong_xid" in faults:
            xid = faults["wrong_xid"].value_or(xid ^ 1 << 30)
        content = (LONG if self.xid64 else INT).pack(xid) + LONG.pack(zxid) + INT.pack(error) + body
        if "truncated_body" in faults:  # without a body, the header loses a byte
            content = content[:-max(len(body) // 2, 1)]
        length = len(content)
        if "absurd_length" in faults:
            length = faults["absurd_length"].value_or(ABSURD)
        packet = INT.pack(length) + content
        self.double.bytes_out[opcode] += len(packet)
        self.post(self.compress(packet, faults) if self.compression else packet,
                  self.double.delay_seconds, "byte_by_byte" in faults)

    @staticmethod
    def compress(packet, faults):
        if "absurd_frame" in faults:
            return pack_frame(packet, faults["absurd_frame"].value_or(ABSURD))
        frames = pack_frames(packet, (*ODD_CUTS, len(packet) - 1) if "odd_frames" in faults else ())
        if "bad_checksum" in faults:
            return bytes([frames[0] ^ 1]) + frames[1:]
        return frames

    def post(self, data, delay=0, byte_by_byte=False):
        self.outbox.put_nowait((time.monotonic() + delay, data, byte_by_byte))

    async def send_replies(self):
        batch = []

        def flush():
            if batch and not self.writer.is_closing():
                self.writer.write(b"".join(batch))
            batch.clear()

        while not self.writer.is_closing() and (item := await self.outbox.get()):
            due, data, byte_by_byte = item
            if due > time.monotonic():
                flush()
                await asyncio.sleep(due - time.monotonic())
            if byte_by_byte:
                for index in range(len(data)):
                    flush()
                    await asyncio.sleep(0)
                    batch.append(data[index:index + 1])
            else:
                batch.append(data)
            if self.outbox.empty():
                flush()
        flush()
        self.writer.close()
