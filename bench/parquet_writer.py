"""Writes large request logs as Parquet without pyarrow, laid out as ClickHouse does by default.

Each column chunk is a dictionary page and v1 data pages, with zstd and checksums. A page is
encoded once and then repeated, so the time taken hardly depends on the number of rows.
"""

import ctypes
import struct
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

GROUP_ROWS = 1_000_000
PAGE_ROWS = 65_536
MAGIC = b"PAR1"

# Numbers from Thrift's compact protocol and from parquet.thrift.
I32, I64, BINARY, LIST, STRUCT = 5, 6, 8, 9, 12
INT32, INT64, BYTE_ARRAY = 1, 2, 6
UTF8, ENUM, TIMESTAMP_MICROS = 0, 4, 10
UINT_8, UINT_32, UINT_64, INT_32, INT_64 = 11, 13, 14, 17, 18
PLAIN, RLE, RLE_DICTIONARY = 0, 3, 8
DATA_PAGE, DICTIONARY_PAGE = 0, 2
ZSTD = 6


class Column(NamedTuple):
    name: str
    physical_type: int
    converted_type: int
    key_suffix: str = ""
    is_optional: bool = False


COLUMNS = [
    Column("hostname", BYTE_ARRAY, UTF8),
    Column("request_event_time", INT64, TIMESTAMP_MICROS, "_us"),
    Column("thread_id", INT64, UINT_64),
    Column("session_id", INT64, INT_64),
    Column("xid", INT64, INT_64),
    Column("has_watch", INT32, UINT_8),
    Column("op_num", BYTE_ARRAY, ENUM),
    Column("path", BYTE_ARRAY, UTF8),
    Column("data", BYTE_ARRAY, UTF8, "_hex"),
    Column("is_ephemeral", INT32, UINT_8),
    Column("is_sequential", INT32, UINT_8),
    Column("response_event_time", INT64, TIMESTAMP_MICROS, "_us"),
    Column("error", BYTE_ARRAY, ENUM, is_optional=True),
    Column("requests_size", INT32, UINT_32),
    Column("version", INT32, INT_32, is_optional=True),
]


class Thrift(NamedTuple):
    type: int
    encoded: bytes


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def integer(number: int, thrift_type: int = I32) -> Thrift:
    return Thrift(thrift_type, varint(number << 1 ^ number >> 63))


def text(value: str) -> Thrift:
    return Thrift(BINARY, varint(len(value.encode())) + value.encode())


def listed(items: list[Thrift], item_type: int = STRUCT) -> Thrift:
    head = bytes([min(len(items), 15) << 4 | item_type])
    count = varint(len(items)) if len(items) >= 15 else b""
    return Thrift(LIST, head + count + b"".join(item.encoded for item in items))


def record(fields: dict[int, Thrift]) -> Thrift:
    """The field numbers must rise, in steps of at most 15."""
    encoded = b""
    for previous, (number, value) in zip([0, *fields], fields.items()):
        encoded += bytes([number - previous << 4 | value.type]) + value.encoded
    return Thrift(STRUCT, encoded + b"\0")


@cache
def libzstd() -> ctypes.CDLL:
    library = ctypes.CDLL("libzstd.so.1")
    pointer, size = ctypes.c_char_p, ctypes.c_size_t
    library.ZSTD_compress.argtypes = [pointer, size, pointer, size, ctypes.c_int]
    library.ZSTD_compress.restype = size
    return library


def compress(plain: bytes) -> bytes:
    room = ctypes.create_string_buffer(2 * len(plain) + 1024)
    size = libzstd().ZSTD_compress(room, len(room), plain, len(plain), 3)
    if size > len(room):
        raise RuntimeError("zstd could not compress a page")
    return room.raw[:size]


class Page(NamedTuple):
    stored: bytes
    plain_bytes: int


def make_page(page_type: int, details: dict[int, Thrift], plain: bytes) -> Page:
    packed = compress(plain)
    header = record({
        1: integer(page_type),
        2: integer(len(plain)),
        3: integer(len(packed)),
        4: integer(ctypes.c_int32(zlib.crc32(packed)).value),
        7 if page_type == DICTIONARY_PAGE else 5: record(details),
    }).encoded
    return Page(header + packed, len(header) + len(plain))


def sized(content: bytes) -> bytes:
    return struct.pack("<I", len(content)) + content


def bit_packed(numbers: list[int], width_bits: int) -> bytes:
    """One run of the RLE encoding, in groups of eight numbers."""
    groups = []
    for start in range(0, len(numbers), 8):
        bits = sum(number << i * width_bits for i, number in enumerate(numbers[start:start + 8]))
        groups.append(bits.to_bytes(width_bits, "little"))
    return varint(len(groups) << 1 | 1) + b"".join(groups) if groups else b""


def plain_value(column: Column, value: Any) -> bytes:
    if column.physical_type == BYTE_ARRAY:
        return sized(bytes.fromhex(value) if column.key_suffix == "_hex" else value.encode())
    size_bytes = 4 if column.physical_type == INT32 else 8
    return int(value).to_bytes(size_bytes, "little", signed=value < 0)


@dataclass
class ChunkWriter:
    column: Column
    values: list[Any]

    def __post_init__(self) -> None:
        distinct = dict.fromkeys(value for value in self.values if value is not None)
        self.indexes = {value: index for index, value in enumerate(distinct)}
        self.dictionary = make_page(
            DICTIONARY_PAGE, {1: integer(len(distinct)), 2: integer(PLAIN)},
            b"".join(plain_value(self.column, value) for value in distinct))
        self.data_page = cache(self.encode_data_page)

    def encode_data_page(self, repeat: int) -> Page:
        values = self.values * repeat
        plain = b""
        if self.column.is_optional:
            plain = sized(bit_packed([int(value is not None) for value in values], 1))
        width_bits = max(1, (len(self.indexes) - 1).bit_length())
        indexes = [self.indexes[value] for value in values if value is not None]
        plain += bytes([width_bits]) + bit_packed(indexes, width_bits)
        details = {1: len(values), 2: RLE_DICTIONARY, 3: RLE, 4: RLE}
        return make_page(DATA_PAGE, {key: integer(value) for key, value in details.items()}, plain)

    def write(self, file: BinaryIO, repeat: int) -> tuple[Thrift, int]:
        """Returns the chunk's entry for the footer, and its size before compression."""
        offset = file.tell()
        pages = [self.dictionary]
        pages += map(self.data_page, portions(repeat, PAGE_ROWS // len(self.values)))
        file.writelines(page.stored for page in pages)
        plain_bytes = sum(page.plain_bytes for page in pages)
        details = record({
            1: integer(self.column.physical_type),
            2: listed([integer(PLAIN), integer(RLE), integer(RLE_DICTIONARY)], I32),
            3: listed([text(self.column.name)], BINARY),
            4: integer(ZSTD),
            5: integer(len(self.values) * repeat, I64),
            6: integer(plain_bytes, I64),
            7: integer(file.tell() - offset, I64),
            9: integer(offset + len(self.dictionary.stored), I64),
            11: integer(offset, I64),
        })
        return record({2: integer(offset, I64), 3: details}), plain_bytes


def portions(total: int, largest: int) -> list[int]:
    step = max(1, largest)
    return [min(step, total - start) for start in range(0, total, step)]


def write_group(file: BinaryIO, writers: list[ChunkWriter], repeat: int) -> Thrift:
    chunks = [writer.write(file, repeat) for writer in writers]
    return record({
        1: listed([entry for entry, _ in chunks]),
        2: integer(sum(plain_bytes for _, plain_bytes in chunks), I64),
        3: integer(len(writers[0].values) * repeat, I64),
    })


def schema() -> Thrift:
    root = record({4: text("schema"), 5: integer(len(COLUMNS))})
    return listed([root] + [
        record({1: integer(column.physical_type), 3: integer(int(column.is_optional)),
                4: text(column.name), 6: integer(column.converted_type)})
        for column in COLUMNS])


def write_parquet(path: Path, rows: list[dict[str, Any]], repeat: int) -> None:
    """Writes `rows`, which are as `inspect --rows` prints them, `repeat` times over."""
    writers = [ChunkWriter(column, [row[column.name + column.key_suffix] for row in rows])
               for column in COLUMNS]
    repeats = portions(repeat, GROUP_ROWS // len(rows)) if rows else []
    with path.open("wb") as file:
        file.write(MAGIC)
        groups = [write_group(file, writers, group_repeat) for group_repeat in repeats]
        footer = record({1: integer(2), 2: schema(), 3: integer(len(rows) * repeat, I64),
                         4: listed(groups)}).encoded
        file.write(footer + struct.pack("<I", len(footer)) + MAGIC)
