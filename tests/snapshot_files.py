"""Reads ClickHouse Keeper's snapshots, V0 to V9, and shares no code with the product."""

import ctypes
import io
import struct
from pathlib import Path
from types import SimpleNamespace

import lz4.block

ZSTD_MAGIC = bytes.fromhex("28b52ffd")


def unzstd(packed):
    library = ctypes.CDLL("libzstd.so.1")
    library.ZSTD_decompress.restype = ctypes.c_size_t
    library.ZSTD_decompress.argtypes = [ctypes.c_char_p, ctypes.c_size_t] * 2
    for bits in range(16, 33, 2):  # a stream need not state its size
        room = ctypes.create_string_buffer(1 << bits)
        size = library.ZSTD_decompress(room, len(room), packed, len(packed))
        if size <= len(room):
            return ctypes.string_at(room, size)
    raise AssertionError("damaged zstd data")


def unpack(packed):
    """The payload of a file in either compression. Frame checksums are not checked."""
    if packed.startswith(ZSTD_MAGIC):
        return unzstd(packed)
    reader, parts = Reader(packed), []
    while not reader.at_end():
        _, method, size, plain_size = reader.fields("16sBII")
        body = reader.take(size - 9)
        if method == 0x82:
            body = lz4.block.decompress(body, uncompressed_size=plain_size)
        elif method == 0x90:
            body = unzstd(body)
        assert len(body) == plain_size
        parts.append(body)
    return b"".join(parts)


class Reader:
    def __init__(self, content):
        self.stream = io.BytesIO(content)
        self.size = len(content)

    def at_end(self):
        return self.stream.tell() == self.size

    def take(self, count):
        taken = self.stream.read(count)
        assert len(taken) == count, "cut short"
        return taken

    def fields(self, layout):
        return struct.unpack("<" + layout, self.take(struct.calcsize("<" + layout)))

    def number(self, layout):
        return self.fields(layout)[0]

    def sized(self):
        length = shift = 0
        while (byte := self.number("B")) >= 0x80:
            length |= (byte & 0x7F) << shift
            shift += 7
        return self.take(length | byte << shift)

    def text(self):
        return self.sized().decode(errors="surrogateescape")

    def counted(self, read_one):
        return [read_one() for _ in range(self.number("Q"))]

    def acl(self):
        return self.counted(lambda: (self.number("i"), self.text(), self.text()))

    def acl_id(self, version):
        return self.number("I" if version >= 7 else "Q")


def read_node(reader, version):
    node = SimpleNamespace(data=reader.sized())
    node.acl = reader.acl() if version == 0 else None
    node.acl_id = reader.acl_id(version) if version >= 1 else None
    node.is_sequential = reader.number("B") if version <= 5 else None
    node.czxid, node.mzxid, node.ctime, node.mtime = reader.fields("4q")
    node.version, node.cversion, node.aversion, node.ephemeral_owner = reader.fields("3iq")
    node.data_length = reader.number("i") if version <= 5 else None
    node.num_children, node.pzxid = reader.fields("iq")
    node.seq_num = reader.number("q" if version >= 7 else "i")
    node.memory_size = reader.number("Q") if version in (4, 5) else None
    node.ttl = reader.number("q") if version >= 8 and reader.number("B") else None
    return node


def read_session(reader, version):
    session_id, timeout_ms = reader.fields("2q")
    auth = reader.counted(lambda: (reader.text(), reader.text())) if version >= 1 else []
    return session_id, SimpleNamespace(timeout_ms=timeout_ms, auth=auth)


def read_keeper(path):
    """`nodes` are keyed by path as text, `acls` and `sessions` by id. Absent fields are None."""
    reader = Reader(unpack(Path(path).read_bytes()))
    version = reader.number("B")
    assert version <= 9
    file = SimpleNamespace(version=version)
    metadata = reader.sized()
    _, file.index, file.term, _ = struct.unpack_from("<B3Q", metadata)
    file.embedded_config = metadata[25:]
    file.zxid, file.digest_version = reader.fields("qB") if version >= 5 else (file.index, 0)
    file.digest = reader.number("Q") if file.digest_version else None
    file.next_session_id = reader.number("q")
    file.acls = {}
    if version >= 1:
        file.acls = dict(reader.counted(lambda: (reader.acl_id(version), reader.acl())))
    nodes = reader.counted(lambda: (reader.text(), read_node(reader, version)))
    file.nodes = dict(nodes)
    assert len(file.nodes) == len(nodes), "a path is stored twice"
    file.sessions = dict(reader.counted(lambda: read_session(reader, version)))
    file.cluster_config = None if reader.at_end() else reader.sized()
    assert reader.at_end(), "bytes follow the end"
    return file
