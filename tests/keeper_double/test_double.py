"""The double against what it was not written from: recorded bytes, and kazoo."""

import contextlib
import queue
import re
import socket
import struct
import time
from pathlib import Path

import pytest
from kazoo import exceptions
from kazoo.client import KazooClient
from kazoo.security import CREATOR_ALL_ACL

from keeper_double import Fault, KeeperDouble, Op, RaftKeeperDouble, ZetcdDouble
from keeper_double.cityhash import cityhash128
from keeper_double.decoding import RequestDecoder, take_greeting
from keeper_double.framing import FrameReader, pack_frame, pack_frames
from keeper_double.protocol import enabled_flags

CAPTURES = Path(__file__).resolve().parents[1] / "data" / "captures"


def packet(xid, opcode, body=b""):
    return struct.pack(">iii", 8 + len(body), xid, opcode) + body


def handshake(version, extra=b""):
    return struct.pack(">ii", 45, version) + extra + struct.pack(">qiqi17x", 0, 30000, 0, 16)


ROOT = b"\0\0\0\1/"
PING = packet(-2, 11)
SYNC = packet(1, 9, ROOT)
SYNCED = struct.pack(">iiqi", 21, 1, 0, 0) + ROOT
CLOSE = packet(2**31 - 1, -11)
PLAIN, COMPRESSED, TRACED = handshake(0), handshake(10), handshake(12, b"\0\0")


def exchange(double, data):
    """Everything that the double, or one member, sends until it closes the connection."""
    with socket.create_connection(("127.0.0.1", double.port), timeout=5) as connection:
        connection.sendall(data)
        return b"".join(iter(lambda: connection.recv(65536), b""))


@contextlib.contextmanager
def kazoo(double, **options):
    client = KazooClient(double.host, **options)
    client.start()
    try:
        yield client
    finally:
        client.stop()
        client.close()


def test_cityhash_vectors():
    lines = (CAPTURES / "cityhash128.tsv").read_text().splitlines()
    vectors = [line.split() for line in lines if not line.startswith("#")]
    assert len(vectors) == 312
    period = bytes((i * i + 7 * i + 131) % 251 for i in range(251))
    for length, expected in vectors:
        message = (period * (int(length) // 251 + 1))[:int(length)]
        assert cityhash128(message).hex() == expected, length


@pytest.mark.parametrize("name", [
    "plain", "plain_filtered_list", "compression", "xid64", "compression_xid64", "tracing",
    "tracing_compression_xid64",
])
def test_decodes_what_clickhouse_sent(name):
    text = (CAPTURES / f"{name}.txt").read_text()
    decoded = []
    for is_handshake, line in re.findall(r"^(# handshake.*\n)?C (\w+)", text, re.MULTILINE):
        buffer = bytearray.fromhex(line)
        if is_handshake:
            mode = take_greeting(buffer)
            assert (mode.compression, mode.xid64, mode.tracing) == tuple(
                word in name for word in ("compression", "xid64", "tracing")
            )
            decoder = RequestDecoder(mode, enabled_flags(b"\xff\x60", None))
        else:
            request = decoder.take(buffer)
            decoded.append((str(request.xid), str(int(request.opcode))))
        assert not buffer
    assert decoded
    assert decoded == re.findall(r"^# length=\d+ xid=(-?\d+) \w+\((-?\d+)\)", text, re.MULTILINE)


def test_kazoo_sees_a_tree_with_watches_and_ephemerals():
    events = queue.Queue()
    with KeeperDouble() as double, kazoo(double) as client:
        client.create("/a", b"one")
        client.get("/a", watch=events.put)
        assert client.set("/a", b"two").version == 1
        assert events.get(timeout=5).type == "CHANGED"
        with pytest.raises(exceptions.BadVersionError):
            client.set("/a", b"three", version=0)
        with kazoo(double) as other:
            assert other.create("/a/s", ephemeral=True, sequence=True) == "/a/s0000000000"
            assert client.get_children("/a", watch=events.put) == ["s0000000000"]
            with pytest.raises(exceptions.NotEmptyError):
                client.delete("/a")
        assert events.get(timeout=5).type == "CHILD"
        assert double.paths() == ["/a"]
        assert client.command(b"srvr").startswith("ClickHouse Keeper version: ")
    assert double.violations == []


def test_failed_multi_changes_nothing():
    with KeeperDouble() as double, kazoo(double) as client:
        client.create("/a", b"one")
        before = client.get("/a")
        multi = client.transaction()
        multi.create("/a/b")
        multi.set_data("/a", b"two")
        multi.check("/missing", 0)
        multi.delete("/a/b")
        assert [type(result) for result in multi.commit()] == [
            exceptions.RolledBackError, exceptions.RolledBackError, exceptions.NoNodeError,
            exceptions.RuntimeInconsistency,
        ]
        assert client.get("/a") == before
        assert double.paths() == list(double.acls) == ["/a"]


def test_identity_guards_its_nodes():
    with KeeperDouble() as double, kazoo(double, auth_data=[("digest", "u:p")]) as owner:
        owner.create("/a", b"secret", acl=CREATOR_ALL_ACL)
        assert owner.get("/a")[0] == b"secret"
        with kazoo(double) as stranger, pytest.raises(exceptions.NoAuthError):
            stranger.get("/a")
    assert [connection.identity for connection in double.connections] == ["u:p", None]
    assert double.acls == {"/a": [(31, "auth", "")]}


def test_remove_recursive_keeps_to_its_limit():
    with KeeperDouble() as double, kazoo(double) as client:
        client.ensure_path("/a/b/c")
        for limit, error, left in (2, -111, 3), (3, 0, 0):
            request = packet(1, 503, b"\0\0\0\2/a" + struct.pack(">I", limit))
            assert exchange(double, PLAIN + request + CLOSE)[-4:] == struct.pack(">i", error)
            assert len(double.paths()) == left


VIOLATIONS = {
    "unknown handshake version": handshake(5),
    "unknown opcode": PLAIN + packet(1, 77),
    "switched-off opcode": PLAIN + packet(1, 500, ROOT + b"\0\0"),
    "which run past it": PLAIN + packet(1, 4, ROOT),
    "length disagrees with the fields of SYNC": PLAIN + packet(1, 9, ROOT + b"\0"),
    "close xid": PLAIN + packet(2**31 - 1, 9, ROOT),
    "bad checksum": COMPRESSED + bytes(16) + pack_frame(PING)[16:],
    "two packets in one frame": COMPRESSED + pack_frame(PING + PING),
    "above 1 MiB": COMPRESSED + pack_frame(bytes(2**20 + 1)),
    "malformed tracing trailer": TRACED + PING + b"\1no-uuid\n0\n\n3\n",
}


@pytest.mark.parametrize("text", VIOLATIONS)
def test_violation_closes_the_connection(text):
    with KeeperDouble(features=b"\0") as double:
        assert exchange(double, VIOLATIONS[text])[40:] == b""
    assert len(double.violations) == 1 and text in double.violations[0]


def test_refused_handshakes():
    with KeeperDouble() as double:
        assert exchange(double, handshake(11, b"\0")) == b""
        double.inject("reject_handshake", times=1)
        assert exchange(double, PLAIN)[4:8] == struct.pack(">i", 42)
        double.inject("no_compression")
        answer = exchange(double, COMPRESSED + SYNC + CLOSE)
        assert (answer[4:8], answer[40:]) == (bytes(4), SYNCED)
    assert [connection.granted for connection in double.connections] == [False, False, True]


@pytest.mark.parametrize("kind, value, expected", [
    ("never_answer", None, SYNCED),
    ("hang_up", None, b""),
    ("error", -7, struct.pack(">iiqi", 16, 1, 0, -7) + SYNCED),
    ("wrong_xid", 9, struct.pack(">iiqi", 21, 9, 0, 0) + ROOT + SYNCED),
    ("absurd_length", None, b"\x7f\xff\xff\xff" + SYNCED[4:] + SYNCED),
    ("truncated_body", None, struct.pack(">i", 19) + SYNCED[4:-2] + SYNCED),
    ("byte_by_byte", None, SYNCED + SYNCED),
], ids=lambda argument: argument if isinstance(argument, str) else "")
def test_fault_strikes_its_opcode_once(kind, value, expected):
    with KeeperDouble(faults=[Fault(kind, Op.SYNC, times=1, value=value)]) as double:
        answer = exchange(double, PLAIN + PING + SYNC + SYNC + CLOSE)
    assert answer[40:] == struct.pack(">iiqi", 16, -2, 0, 0) + expected


def test_frame_faults_and_delay():
    requests = COMPRESSED + pack_frames(SYNC, cuts=[2]) + pack_frame(CLOSE)
    with KeeperDouble(delay_seconds=0.05) as double:
        double.inject("odd_frames", times=1)
        start = time.monotonic()
        frames, contents = bytearray(exchange(double, requests)[40:]), []
        assert time.monotonic() - start >= 0.05
        while frames:
            contents.append(FrameReader().take(frames))
        assert len(contents[0]) < 4 and b"".join(contents) == SYNCED
        double.inject("bad_checksum")
        spoiled = exchange(double, requests)[40:]
        assert spoiled != pack_frame(SYNCED) and spoiled[16:] == pack_frame(SYNCED)[16:]


EXISTS = packet(1, 3, ROOT + b"\0")
END_OF_MULTI = struct.pack(">iBi", -1, 1, -1)


def headers(answer):
    """The xid, zxid and error of each reply after the handshake's."""
    found, rest = [], answer[40:]
    while rest:
        length, *header = struct.unpack_from(">iiqi", rest)
        found.append(tuple(header))
        rest = rest[4 + length:]
    return found


def test_a_follower_expires_a_session_that_only_reads():
    with KeeperDouble(follower=True, session_timeout_ms=(200, 200)) as double:
        with socket.create_connection(("127.0.0.1", double.port), timeout=5) as connection:
            connection.sendall(PLAIN)
            answer = connection.recv(40)
            while headers(answer)[-1:] != [(0, 0, -112)]:
                assert len(answer) < 10000, "it has not expired"
                connection.sendall(EXISTS)
                answer += connection.recv(65536)
                time.sleep(0.02)
    assert double.expired_sessions == 1


def test_a_connection_beyond_the_limit_waits_in_silence():
    with KeeperDouble(max_connections=1) as double:
        with kazoo(double):
            waiting = socket.create_connection(("127.0.0.1", double.port), timeout=0.1)
            waiting.sendall(PLAIN)
            with pytest.raises(TimeoutError):
                waiting.recv(40)
        with waiting:
            waiting.settimeout(5)
            assert len(waiting.recv(40)) == 40


def test_zetcd_fails_a_sync_of_the_root_and_drops_a_large_multi():
    check = struct.pack(">iBi", 13, 0, -1) + ROOT + struct.pack(">i", -1)
    small, large = (packet(2, 14, count * check + END_OF_MULTI) for count in (16, 17))
    with ZetcdDouble() as double:
        answer = exchange(double, PLAIN + SYNC + small + large + PING)
    assert headers(answer) == [(1, 0, -101), (2, 1, 0)] and double.dropped_multis == 1


def test_raftkeepers_zxids_drift_and_create2_gets_no_reply():
    get_acl = packet(2, 6, ROOT)
    create2 = packet(3, 15, b"\0\0\0\2/a" + bytes(12))
    with RaftKeeperDouble(members=2) as double:
        first, second = double.members
        answer = exchange(first, PLAIN + SYNC + 2 * get_acl + create2 + EXISTS + CLOSE)
        assert headers(answer) == [(1, 1, 0), (2, 2, 0), (2, 3, 0), (1, 4, 0)]
        assert headers(exchange(second, PLAIN + EXISTS + CLOSE)) == [(1, 2, 0)]
    assert double.violations == ["RaftKeeper never answers CREATE2"]
