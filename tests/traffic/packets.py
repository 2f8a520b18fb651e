"""Builds packet captures around given bytes, in each link layer and file format."""

import ipaddress
import struct
from dataclasses import dataclass, replace

from log_files import DATA, START_US

ETHERNET, RAW_IP, COOKED_V1, COOKED_V2 = 1, 101, 113, 276
FIN, SYN, ACK = 1, 2, 16
CLIENT, SERVER = "C", "S"


@dataclass(frozen=True)
class Segment:
    time_us: int
    source: tuple
    target: tuple
    sequence: int
    acknowledged: int
    payload: bytes
    flags: int = ACK
    options: bytes = b""


def recorded_connections(name):
    """For each connection in a file of tests/data/captures: who sent which bytes."""
    connections = []
    for line in (DATA / "captures" / f"{name}.txt").read_text().splitlines():
        if line.startswith("## "):
            connections.append([])
        elif line[:2] in ("C ", "S "):
            connections[-1].append((line[0], bytes.fromhex(line[2:])))
    return [messages for messages in connections if messages]


def segments_of(messages, client=("10.0.0.7", 50000), server=("10.0.0.1", 2181), size=lambda: 60000,
                first_sequence=2**32 - 300, start_us=START_US):
    """A message takes a millisecond, and each segment has size() bytes at most."""
    ends = {CLIENT: (client, server), SERVER: (server, client)}
    sent = {CLIENT: first_sequence, SERVER: 7000}
    segments = []
    for index, (sender, content) in enumerate(messages):
        while content:
            piece = content[:size()]
            segments.append(Segment(start_us + 1000 * index, *ends[sender], sent[sender] % 2**32,
                                    sent[CLIENT if sender == SERVER else SERVER] % 2**32, piece))
            sent[sender] += len(piece)
            content = content[len(piece):]
    return segments


def ip_packet(segment):
    tcp = struct.pack(">HHIIBBHI", segment.source[1], segment.target[1], segment.sequence,
                      segment.acknowledged, (20 + len(segment.options)) << 2, segment.flags,
                      65535, 0) + segment.options + segment.payload
    source, target = (ipaddress.ip_address(end[0]) for end in (segment.source, segment.target))
    if source.version == 4:
        return 0x0800, (struct.pack(">BBHHHBBH", 0x45, 0, 20 + len(tcp), 0, 0x4000, 64, 6, 0)
                        + source.packed + target.packed + tcp)
    hop_by_hop = bytes([6, 0, 1, 4, 0, 0, 0, 0])
    return 0x86DD, (struct.pack(">IHBB", 6 << 28, len(hop_by_hop) + len(tcp), 0, 64)
                    + source.packed + target.packed + hop_by_hop + tcp)


def frame(segment, link, vlans=()):
    kind, packet = ip_packet(segment)
    if link == ETHERNET:
        tags = b"".join(struct.pack(">HH", tag, 5) for tag in vlans)
        return (bytes(12) + tags + struct.pack(">H", kind) + packet).ljust(60, b"\0")
    headers = {RAW_IP: b"", COOKED_V1: bytes(14) + struct.pack(">H", kind),
               COOKED_V2: struct.pack(">H", kind) + bytes(18)}
    return headers[link] + packet


def pcap(segments, link=ETHERNET, vlans=(), order="<", snap_length=262144):
    content = [struct.pack(order + "IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, snap_length, link)]
    for segment in segments:
        packet = frame(segment, link, vlans)
        content += [struct.pack(order + "4I", *divmod(segment.time_us, 10**6),
                                min(len(packet), snap_length), len(packet)), packet[:snap_length]]
    return b"".join(content)


def pcapng(segments):
    def block(kind, body):
        body += bytes(-len(body) % 4)
        return struct.pack("<II", kind, len(body) + 12) + body + struct.pack("<I", len(body) + 12)

    content = [block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1)),
               block(1, struct.pack("<HHI", ETHERNET, 0, 262144))]
    for segment in segments:
        packet = frame(segment, ETHERNET)
        content.append(block(6, struct.pack("<5I", 0, *divmod(segment.time_us, 2**32),
                                            len(packet), len(packet)) + packet))
    return b"".join(content)


def shifted(segments, delay_us):
    return [replace(segment, time_us=segment.time_us + delay_us) for segment in segments]


def sized(content):
    return struct.pack(">i", len(content)) + content


def get_exchange(xid, path, value=b"value"):
    """A Get and its reply."""
    stat = struct.pack(">4q3iq2iq", 1, 1, 0, 0, 0, 0, 0, 0, len(value), 0, 1)
    return [(CLIENT, sized(struct.pack(">ii", xid, 4) + sized(path.encode()) + b"\0")),
            (SERVER, sized(struct.pack(">iqi", xid, 9, 0) + sized(value) + stat))]
