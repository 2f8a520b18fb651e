"""The section on reading request logs: rows per CPU second, and memory that does not grow."""

import gzip
import json
import os
import re
import signal
import struct
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median
from typing import IO, Any, Callable, Iterator, Optional, Sequence

from baseline import RELEASE, baseline
from compare import alternate
from parquet_writer import write_parquet
from programs import PATIENCE_SECONDS, BenchError, Json, Programs
from scale import GROWTH_LIMIT, MB
from table import Targets, print_table, spread

EXCERPT = Path(__file__).resolve().parent.parent / "tests/data/logs/excerpt.expected.jsonl.gz"
SMALL_ROWS, LARGE_FACTOR = 2_000_000, 10
BLOCK_ROWS = 65_000
RSS_MB = 150
SPEEDUP = 1.45  # over the baseline, which meets the target too, for slower machines
POLL_SECONDS = 0.005

# The columns, with their types in system.zookeeper_log. An enum's members come from the rows.
TYPES = {
    "hostname": "LowCardinality(String)", "request_event_time": "DateTime64(6)",
    "thread_id": "UInt64", "session_id": "Int64", "xid": "Int64", "has_watch": "UInt8",
    "op_num": "Enum16", "path": "String", "data": "String", "is_ephemeral": "UInt8",
    "is_sequential": "UInt8", "response_event_time": "DateTime64(6)", "error": "Nullable(Enum8)",
    "requests_size": "UInt32", "version": "Nullable(Int32)",
}
PACKING = {"DateTime64(6)": "q", "UInt64": "Q", "Int64": "q", "UInt32": "I", "Int32": "i",
           "UInt8": "B", "Enum16": "h", "Enum8": "b"}
TSV_ESCAPES = {b"\\": b"\\\\", b"\t": b"\\t", b"\n": b"\\n", b"\r": b"\\r", b"\0": b"\\0"}


@dataclass
class Usage:
    cpu_seconds: float
    wall_seconds: float
    peak_bytes: int
    said: str


@dataclass(frozen=True)
class Log:
    """A header, and a block of rows that can be repeated."""

    header: bytes
    block: bytes

    def pieces(self, block_count: int) -> Iterator[bytes]:
        yield self.header
        yield from [self.block] * block_count


@dataclass(frozen=True)
class Reading:
    rows_per_cpu_second: float
    peak_rss_bytes: int


def cell(row: Json, column: str) -> Any:
    """Strings have one character for each byte, so Latin-1 gives those bytes back."""
    if column == "data":
        return bytes.fromhex(row["data_hex"]).decode("latin-1")
    value = row[f"{column}_us" if column.endswith("_time") else column]
    return value.encode().decode("latin-1") if isinstance(value, str) else value


def text_cell(row: Json, column: str) -> Any:
    value = cell(row, column)
    if column.endswith("_time"):
        return f"{datetime(1970, 1, 1) + timedelta(microseconds=value):%Y-%m-%d %H:%M:%S.%f}"
    return value


def tsv_cell(value: Any) -> bytes:
    text = str(value).encode("latin-1")
    for plain, escaped in TSV_ESCAPES.items():
        text = text.replace(plain, escaped)
    return b"\\N" if value is None else text


def tsv_log(rows: list[Json], repeat: int) -> Log:
    lines = (b"\t".join(tsv_cell(text_cell(row, name)) for name in TYPES) + b"\n" for row in rows)
    return Log("\t".join(TYPES).encode() + b"\n", b"".join(lines) * repeat)


def json_log(rows: list[Json], repeat: int) -> Log:
    lines = "".join(json.dumps({name: text_cell(row, name) for name in TYPES},
                               ensure_ascii=False, separators=(",", ":")) + "\n" for row in rows)
    return Log(b"", lines.replace("/", "\\/").encode("latin-1") * repeat)  # as ClickHouse does


def varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def strings(*texts: str) -> bytes:
    return b"".join(varint(len(text)) + text.encode("latin-1") for text in texts)


def native_column(type_name: str, values: list[Any]) -> tuple[str, bytes]:
    """The full name of the type, and the values in it."""
    if type_name.startswith("Nullable"):
        filler = next(value for value in values if value is not None)
        inner, data = native_column(type_name[len("Nullable("):-1],
                                    [filler if value is None else value for value in values])
        return f"Nullable({inner})", bytes(value is None for value in values) + data
    if type_name == "String":
        return type_name, strings(*values)
    keys = {key: index for index, key in enumerate(dict.fromkeys(values))}
    if type_name.startswith("LowCardinality"):
        return type_name, (struct.pack("<3Q", 1, 0x600, len(keys)) + strings(*keys)
                           + struct.pack("<Q", len(values)) + bytes(keys[key] for key in values))
    packing = f"<{len(values)}{PACKING[type_name]}"
    if type_name.startswith("Enum"):
        members = ", ".join(f"'{key}' = {index}" for key, index in keys.items())
        return f"{type_name}({members})", struct.pack(packing, *(keys[key] for key in values))
    return type_name, struct.pack(packing, *values)


def native_log(rows: list[Json], repeat: int) -> Log:
    block = varint(len(TYPES)) + varint(len(rows) * repeat)
    for name, type_name in TYPES.items():
        full_name, data = native_column(type_name, [cell(row, name) for row in rows] * repeat)
        block += strings(name, full_name) + data
    return Log(b"", block)


# For each format: its writer, if it can go through a pipe, and its target in M rows a CPU second.
FORMATS: dict[str, tuple[Optional[Callable[[list[Json], int], Log]], float]] = {
    "TSVWithNames": (tsv_log, 2.5), "JSONEachRow": (json_log, 1.5), "Native": (native_log, 5),
    "Parquet": (None, 1),
}


def feed(pipe: IO[bytes], pieces: Iterator[bytes]) -> None:
    with suppress(BrokenPipeError), pipe:  # the exit code tells why it stopped reading
        pipe.writelines(pieces)


def peak_resident_bytes(pid: int) -> int:
    """Unlike ru_maxrss, this leaves out our own size, which the child had before its exec."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 if found else 0


def run_fed(programs: Programs, words: Sequence[str], pieces: Iterator[bytes]) -> Usage:
    """Runs keeper-bench with the pieces as its standard input. It must succeed."""
    said = programs.scratch / "said.txt"
    start, peak_bytes = time.monotonic(), 0
    with said.open("wb") as output:
        process = subprocess.Popen([*programs.command("keeper-bench"), *words],
                                   stdin=subprocess.PIPE, stdout=output, stderr=output)
    feeder = threading.Thread(target=feed, args=(process.stdin, pieces), daemon=True)
    feeder.start()
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        peak_bytes = max(peak_bytes, peak_resident_bytes(process.pid))
        if time.monotonic() > start + PATIENCE_SECONDS:
            os.kill(process.pid, signal.SIGKILL)
        time.sleep(POLL_SECONDS)
    feeder.join()
    _, status, usage = ended
    process.returncode = os.waitstatus_to_exitcode(status)
    text = said.read_text(errors="replace")
    if process.returncode or any(pieces):
        raise BenchError(f"keeper-bench should have read the whole log, but exited with "
                         f"{process.returncode}:\n{text[-2000:]}")
    return Usage(usage.ru_utime + usage.ru_stime, time.monotonic() - start, peak_bytes, text)


def inspect(programs: Programs, source: Path | Iterator[bytes], row_count: int) -> Reading:
    path, pieces = (str(source), iter(())) if isinstance(source, Path) else ("-", source)
    usage = run_fed(programs, ["inspect", path], pieces)
    if not re.search(rf"^Rows: +{row_count}\b", usage.said, re.MULTILINE):
        raise BenchError(f"inspect should have read {row_count} rows:\n{usage.said[:2000]}")
    return Reading(row_count / usage.cpu_seconds, usage.peak_bytes)


def write_small_log(path: Path, name: str, rows: list[Json]) -> int:
    """Returns how many times it holds the rows."""
    writer, _ = FORMATS[name]
    per_block, block_count = round(BLOCK_ROWS / len(rows)), round(SMALL_ROWS / BLOCK_ROWS)
    if writer is None:
        write_parquet(path, rows, per_block * block_count)
    else:
        with path.open("wb") as file:
            file.writelines(writer(rows, per_block).pieces(block_count))
    return per_block * block_count


def read_large_log(programs: Programs, name: str, rows: list[Json], repeat: int) -> Reading:
    writer, _ = FORMATS[name]
    if writer is None:
        write_parquet(programs.scratch / "large", rows, repeat)
        return inspect(programs, programs.scratch / "large", len(rows) * repeat)
    per_block = round(BLOCK_ROWS / len(rows))
    return inspect(programs, writer(rows, per_block).pieces(repeat // per_block),
                   len(rows) * repeat)


def logs(programs: Programs, targets: Targets) -> None:
    rows = [json.loads(line) for line in gzip.decompress(EXCERPT.read_bytes()).splitlines()]
    path, release = programs.scratch / "log", baseline(programs)
    readers = {"ours": programs, **({RELEASE: release} if release else {})}
    table = []
    for name, (_, least_rate) in FORMATS.items():
        repeat = write_small_log(path, name, rows)
        readings = alternate(programs.rounds, {
            label: partial(inspect, reader, path, len(rows) * repeat)
            for label, reader in readers.items()})
        rate = median(reading.rows_per_cpu_second for reading in readings["ours"]) / 1e6
        speedups = [ours.rows_per_cpu_second / old.rows_per_cpu_second
                    for ours, old in zip(readings["ours"], readings.get(RELEASE, []))]
        small_bytes = max(reading.peak_rss_bytes for reading in readings["ours"])
        large = read_large_log(programs, name, rows, repeat * LARGE_FACTOR)
        growth = large.peak_rss_bytes / small_bytes
        is_fast = rate >= least_rate or (bool(speedups) and median(speedups) >= SPEEDUP)
        table.append([name, f"{rate:.2f}", spread(speedups) if speedups else "-",
                      *targets.judge(f">= {least_rate:g} or {SPEEDUP:g}x", is_fast),
                      f"{small_bytes / MB:.1f}", *targets.under(small_bytes / MB, RSS_MB),
                      f"{growth:.2f}", *targets.at_most(growth, GROWTH_LIMIT)])
    print_table(f"Reading a request log of 2M rows with inspect, medians of {programs.rounds}",
                ["format", "M rows/CPU s", f"times {RELEASE}", "target", "", "peak MB", "target",
                 "", "peak at 20M / 2M", "target", ""], table)
