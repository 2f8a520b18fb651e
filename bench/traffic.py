"""The section on captures, transaction logs, start trees and copies."""

import json
import re
import struct
import zlib
from itertools import chain
from pathlib import Path
from typing import Callable, Iterator

from logs import RSS_MB, Usage, run_fed
from programs import NODE_BYTES, BenchError, Programs
from replay import independent_block, log_of
from scale import GROWTH_LIMIT, MB, Rows
from servers import ZooKeeper
from table import Targets, print_table

SMALL_COUNT, LARGE_FACTOR, BLOCK_COUNT = 1_000_000, 10, 10_000
CONNECTIONS = 100
TREE_PARENTS, TREE_CHILDREN, MAX_CLIENT_SHARE = 1000, 1000, 0.5
COPY_ROWS, MANY_COPIES = 500_000, 100
VALUE = b"v" * NODE_BYTES
STAT = bytes(68)


def sized(content: bytes) -> bytes:
    return struct.pack(">i", len(content)) + content


def packet(time_us: int, ports: tuple[int, int], sequences: tuple[int, int], flags: int,
           payload: bytes) -> bytes:
    """Ethernet, IPv4 and TCP with its timestamp option, after pcap's own header."""
    tcp = struct.pack(">HHIIBB6x4sQ", *ports, *sequences, 8 << 4, flags, b"\1\1\x08\x0a", time_us)
    frame = (struct.pack(">12xHBxH5xB10x", 0x0800, 0x45, 52 + len(payload), 6) + tcp + payload)
    return struct.pack("<4I", *divmod(time_us, 10**6), len(frame), len(frame)) + frame


def capture_block(first_sequence: int) -> bytes:
    """Connections from their SYN on, with three gets to one set and an ACK after each reply."""
    syn, ack = 2, 16
    sent = [[first_sequence + 1, 0] for _ in range(CONNECTIONS)]
    time_us = 1_767_225_600 * 10**6 + first_sequence
    packets = [packet(time_us + index, (40000 + index, 2181), (first_sequence, 0), syn, b"")
               for index in range(CONNECTIONS)]
    for index in range(BLOCK_COUNT):
        xid, connection = divmod(index, CONNECTIONS)
        path = sized(b"/app/service-%d/node-%d" % (connection, index % 997))
        is_set = xid % 4 == 0
        request = sized(struct.pack(">ii", xid + 1, 5 if is_set else 4) + path
                        + (sized(VALUE) + b"\xff" * 4 if is_set else b"\0"))
        reply = sized(struct.pack(">iqi", xid + 1, 1, 0) + (b"" if is_set else sized(VALUE)) + STAT)
        ports, ends = (40000 + connection, 2181), sent[connection]
        packets.append(packet(time_us + index, ports, (ends[0], ends[1]), ack, request))
        ends[0] += len(request)
        packets.append(packet(time_us + index, (2181, ports[0]), (ends[1], ends[0]), ack, reply))
        ends[1] += len(reply)
        packets.append(packet(time_us + index, ports, (ends[0], ends[1]), ack, b""))
    return b"".join(packets)


def capture(request_count: int) -> Iterator[bytes]:
    """Two blocks take turns, so that each begins new connections on the same ports."""
    blocks = [capture_block(0), capture_block(10**6)]
    yield struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 262144, 1)
    yield from (blocks[index % 2] for index in range(request_count // BLOCK_COUNT))


def transaction_log(count: int) -> Iterator[bytes]:
    records = []
    for index in range(BLOCK_COUNT):
        body = (struct.pack(">qiqqi", index % CONNECTIONS, index + 1, index + 1,
                            1_767_225_600_000 + index, 5)
                + sized(b"/app/service-%d/node-%d" % (index % CONNECTIONS, index % 997))
                + sized(VALUE) + bytes(16))
        records.append(struct.pack(">q", zlib.adler32(body)) + sized(body) + b"B")
    yield b"ZKLG" + struct.pack(">iq", 2, 0)
    yield from [b"".join(records)] * (count // BLOCK_COUNT)


def inspect(programs: Programs, pieces: Iterator[bytes], count: int) -> Usage:
    usage = run_fed(programs, ["inspect", "-"], pieces)
    if not re.search(rf"^Requests: {count},.*result: 0$", usage.said, re.MULTILINE | re.DOTALL):
        raise BenchError(f"inspect should have read {count} requests:\n{usage.said[:2000]}")
    return usage


def read(programs: Programs, targets: Targets, name: str, write: Callable[[int], Iterator[bytes]],
         least_rate: float) -> Rows:
    small, large = (inspect(programs, write(count), count)
                    for count in (SMALL_COUNT, SMALL_COUNT * LARGE_FACTOR))
    rate, peak = SMALL_COUNT * LARGE_FACTOR / large.cpu_seconds / 1e6, large.peak_bytes / MB
    return [[f"{name}: million requests a CPU second", f"{rate:.2f}",
             *targets.at_least(rate, least_rate)],
            [f"{name}: peak RSS at 10 million, MB (at 1 million: {small.peak_bytes / MB:.1f})",
             f"{peak:.1f}", *targets.under(peak, RSS_MB)]]


def write_snapshot(path: Path) -> None:
    """In ZooKeeper's format, without sessions and ACLs."""
    parents = [b"/app/service-%d" % index for index in range(TREE_PARENTS)]
    children = (b"%s/node-%d" % (parent, index) for parent in parents
                for index in range(TREE_CHILDREN - 1))
    rest = sized(VALUE) + struct.pack(">q", -1) + bytes(60)
    content = b"".join([b"ZKSN", struct.pack(">iqii", 2, -1, 0, 0),
                        *(sized(node) + rest for node in chain([b"", b"/app"], parents, children)),
                        sized(b"/")])
    path.write_bytes(content + struct.pack(">q", zlib.adler32(content)) + sized(b"/"))


def start_tree(programs: Programs, targets: Targets) -> Rows:
    """All of the client's CPU time counts, that for reading the file too."""
    snapshot, config, result = (programs.scratch / name
                                for name in ("snapshot.1", "config.yaml", "result.json"))
    write_snapshot(snapshot)
    config.write_text(json.dumps({"generator": {"requests": {"get": {"path": "/app"}}},
                                  "connections": {"operation_timeout_ms": 60000}}))
    with ZooKeeper(programs.scratch / "server", {"forceSync": "no"},
                   java_options=["-Xmx2g"]) as server:
        usage = run_fed(programs, ["--config", str(config), "-h", server.host, "-i", "1",
                                   "--start-tree", str(snapshot), "--no-cleanup",
                                   "--output", str(result)], iter(()))
    tree = json.loads(result.read_text())["start_tree"]
    share = usage.cpu_seconds / tree["seconds"]
    return [[f"start tree of {tree['nodes']:,} nodes in {tree['seconds']:.1f} s and "
             f"{usage.peak_bytes / MB:.0f} MB: client's CPU time over that time", f"{share:.2f}",
             *targets.under(share, MAX_CLIENT_SHARE)]]


def copies(programs: Programs, targets: Targets) -> Rows:
    """The first requests are enough, as each copy reads ahead before the start."""
    with ZooKeeper(programs.scratch / "copies", {"forceSync": "no"}) as server:
        one, many = (run_fed(programs, ["--input-request-log", "-", "-h", server.host, "-i", "1000",
                                        "--copies", str(count), "--no-prepare"],
                             log_of(independent_block(), COPY_ROWS)) for count in (1, MANY_COPIES))
    growth = many.peak_bytes / one.peak_bytes
    return [[f"peak RSS of {MANY_COPIES} copies over that of one ({one.peak_bytes / MB:.0f} MB)",
             f"{growth:.2f}", *targets.at_most(growth, GROWTH_LIMIT)]]


def traffic(programs: Programs, targets: Targets) -> None:
    print_table("Captures, transaction logs, start trees and copies",
                ["", "measured", "target", ""],
                [*read(programs, targets, "capture", capture, 0.5),
                 *read(programs, targets, "transaction log", transaction_log, 1),
                 *start_tree(programs, targets), *copies(programs, targets)])
