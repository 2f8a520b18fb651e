"""Resuming a session on each personality of the double, by raw packets and by kazoo."""

import contextlib
import socket
import struct

import pytest

from harness import connected, wait_until
from keeper_double import KeeperDouble, Op, RaftKeeperDouble, ZooKeeperDouble
from keeper_double.protocol import pack_bytes, pack_text, pack_vector
from keeper_double.tree import CHILDREN_CHANGED, CREATED, DATA_CHANGED, DELETED

OPEN_ACL = pack_vector([struct.pack(">i", 31) + pack_text("world") + pack_text("anyone")])


class RawClient(contextlib.AbstractContextManager):
    """`answer` is the handshake's version, timeout, id and password, or None after a hang-up."""

    def __init__(self, member, session_id=0, password=bytes(16), zxid=0, timeout_ms=30000):
        self.socket = socket.create_connection(("127.0.0.1", member.port), timeout=5)
        self.socket.sendall(struct.pack(">iiqiqi16sx", 45, 0, zxid, timeout_ms, session_id, 16,
                                        password))
        reply = self.receive()
        self.answer = struct.unpack_from(">iiq4x16s", reply) if reply else None
        self.key = self.answer and self.answer[2:]
        self.events, self.zxid = [], 0

    def __exit__(self, *_):
        self.socket.close()

    def receive(self):
        prefix = self.socket.recv(4, socket.MSG_WAITALL)
        return prefix and self.socket.recv(int.from_bytes(prefix, "big"), socket.MSG_WAITALL)

    def ask(self, opcode, body, xid=1):
        self.socket.sendall(pack_bytes(struct.pack(">ii", xid, opcode) + body))
        while (reply := self.receive())[:4] == b"\xff" * 4:
            self.events.append((int.from_bytes(reply[16:20], "big"), reply[28:].decode()))
        _, self.zxid, error = struct.unpack_from(">iqi", reply)
        assert error == 0

    def create_ephemeral(self, path):
        self.ask(Op.CREATE, pack_text(path) + pack_bytes(b"") + OPEN_ACL + struct.pack(">i", 1))


@pytest.mark.parametrize("kind, unknown", [(ZooKeeperDouble, (0, 0)), (RaftKeeperDouble, (42, -1))])
def test_a_session_moves_with_its_ephemeral_node_until_it_times_out(kind, unknown):
    with kind(members=2, session_timeout_ms=(300, 30000)) as double:
        first, second = double.members
        with RawClient(first) as old:
            old.create_ephemeral("/e")
            assert (old.key[1] == bytes(16)) == (kind is RaftKeeperDouble)
            with RawClient(second, *old.key, zxid=old.zxid + 5) as ahead:
                assert ahead.answer is None
            with RawClient(second, old.key[0], b"wrong") as stranger:
                assert stranger.answer[:3] == (*unknown, 0)
            with RawClient(second, *old.key, zxid=old.zxid) as new:
                assert (new.key, old.receive(), double.paths()) == (old.key, b"", ["/e"])
        with RawClient(second, *old.key, timeout_ms=300) as brief:  # only now may it run out
            assert brief.key == old.key
        wait_until(lambda: not double.paths(), "the session to expire")
        with RawClient(first, *old.key) as late:
            assert late.answer[:3] == (*unknown, 0)
    assert [each.resumed for each in double.connections] == 3 * [False] + [True, True, False]


def test_keeper_opens_a_new_session_instead():
    with KeeperDouble() as double, RawClient(double.members[0]) as old:
        with RawClient(double.members[0], *old.key) as new:
            assert new.key[0] not in (0, old.key[0])


def test_set_watches_sends_missed_events_and_keeps_the_other_watches():
    def paths(*names):
        return pack_vector([pack_text(name) for name in names])

    with ZooKeeperDouble() as double, connected(double) as other:
        for path in "/same", "/changed", "/gone", "/parent":
            other.create(path)
        with RawClient(double.members[0]) as client:
            client.ask(Op.SYNC, pack_text("/"))
            other.set("/changed", b"x")
            other.delete("/gone")
            other.create("/parent/new")
            client.ask(Op.SET_WATCHES2, struct.pack(">q", client.zxid)
                       + paths("/same", "/changed", "/gone") + paths("/parent/new")
                       + paths("/parent") + paths() + paths("/parent"), xid=-8)
            for path in 2 * ["/same", "/parent/new"]:
                other.set(path, b"y")
            client.ask(Op.SYNC, pack_text("/"))
    assert client.events == [
        (DATA_CHANGED, "/changed"), (DELETED, "/gone"), (CREATED, "/parent/new"),
        (CHILDREN_CHANGED, "/parent"), (DATA_CHANGED, "/same"),
        *2 * [(DATA_CHANGED, "/parent/new")],
    ]


def test_kazoo_keeps_its_session_through_a_hang_up_but_not_through_an_expiry():
    with ZooKeeperDouble() as double, connected(double) as client:
        client.create("/e", ephemeral=True)
        double.hang_up()
        wait_until(lambda: double.connections[-1].resumed and client.connected, "kazoo to resume")
        assert client.exists("/e").ephemeralOwner == client.client_id[0]
        double.expire_sessions()
        assert double.paths() == []
    assert double.violations == []
