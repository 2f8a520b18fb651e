"""Compressed frames: a checksum, a header and one LZ4 block."""

import struct

import lz4.block

from .cityhash import cityhash128
from .protocol import Incomplete, Violation

CHECKSUM_SIZE = 16
HEADER = struct.Struct("<BII")
LZ4 = 0x82
STORED = 0x02
MAX_CONTENT = 1 << 20
MAX_PAYLOAD = MAX_CONTENT + MAX_CONTENT // 255 + 16  # LZ4's worst case


def pack_frame(content, claimed_size=None):
    payload = lz4.block.compress(content, store_size=False)
    size = HEADER.size + len(payload) if claimed_size is None else claimed_size
    checked = HEADER.pack(LZ4, size, len(content)) + payload
    return cityhash128(checked) + checked


def pack_frames(packet, cuts=()):
    """One packet as frames, which end at every MiB and at the offsets in `cuts`."""
    inside = (cut for cut in cuts if cut < len(packet))
    edges = sorted({*range(0, len(packet), MAX_CONTENT), *inside, len(packet)})
    return b"".join(pack_frame(packet[start:end]) for start, end in zip(edges, edges[1:]))


class FrameReader:
    """Unpacks the frames of one connection."""

    def __init__(self):
        self.method = None

    def take(self, buffer):
        """Removes the first frame from a bytearray, and returns its content."""
        if len(buffer) < CHECKSUM_SIZE + HEADER.size:
            raise Incomplete
        method, size, content_size = HEADER.unpack_from(buffer, CHECKSUM_SIZE)
        if method not in (LZ4, STORED) or self.method not in (None, method):
            raise Violation(f"unknown or changed compression method {method:#x}")
        self.method = method
        if content_size > MAX_CONTENT or size > HEADER.size + MAX_PAYLOAD:
            raise Violation(f"frame above 1 MiB: {size} bytes that hold {content_size}")
        if size < HEADER.size:
            raise Violation(f"frame of {size} bytes is shorter than its header")
        end = CHECKSUM_SIZE + size
        if len(buffer) < end:
            raise Incomplete
        checked = bytes(buffer[CHECKSUM_SIZE:end])
        if cityhash128(checked) != buffer[:CHECKSUM_SIZE]:
            raise Violation("bad checksum")
        del buffer[:end]
        content = checked[HEADER.size:]
        if method == LZ4:
            try:
                content = lz4.block.decompress(content, uncompressed_size=content_size)
            except lz4.block.LZ4BlockError as error:
                raise Violation("bad LZ4 block") from error
        if len(content) != content_size:
            raise Violation(f"frame holds {len(content)} bytes, but claims {content_size}")
        return content
