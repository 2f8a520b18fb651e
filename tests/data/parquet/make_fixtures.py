"""Rewrites ../logs/excerpt.parquet with pyarrow (25.0 made these files), in this folder.

Every excerpt.*.parquet holds exactly the excerpt's rows. The others must be refused.
"""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

FOLDER = Path(__file__).resolve().parent
TIMES = ["request_event_time", "response_event_time"]
FLAGS = ["has_watch", "is_ephemeral", "is_sequential"]
STRINGS = ["hostname", "op_num", "path", "data", "error"]


def cast(table, names, new_type):
    for name in names:
        column = table[name].cast(new_type, safe=False)
        table = table.set_column(table.schema.get_field_index(name), name, column)
    return table


def write(name, table, compression="zstd", store_schema=False, **options):
    pq.write_table(table, FOLDER / f"{name}.parquet", compression=compression,
                   store_schema=store_schema, **options)


def as_data_frame(table):
    """As pandas leaves it: every column optional, and NaN for a NULL integer."""
    table = cast(cast(table, ["version"], pa.float64()), ["requests_size"], pa.float32())
    columns = {name: table[name] for name in table.column_names}
    return pa.table(columns | {"version": table["version"].fill_null(float("nan"))})


def with_nested_columns(table):
    """Their leaves come first, and are named like the log's own columns."""
    rows = table.num_rows
    table = table.add_column(0, "q", pa.array([{"path": "/no", "in": {"xid": [1, 2]}}] * rows))
    table = table.add_column(1, "zxid", pa.array([[1, 2, 3]] * rows))
    return table.add_column(5, "address", pa.array([bytes(16)] * rows, pa.binary(16)))


def main():
    # `data` is labelled as text but is not UTF-8, so it must never become a Python string.
    table = pq.read_table(FOLDER.parent / "logs" / "excerpt.parquet")
    booleans = cast(table, FLAGS, pa.bool_())
    nanoseconds = cast(table, TIMES, pa.timestamp("ns"))
    deltas = {name: "DELTA_BYTE_ARRAY" if name in STRINGS else "DELTA_BINARY_PACKED"
              for name in table.column_names} | {"data": "DELTA_LENGTH_BYTE_ARRAY"}

    pq.write_table(table, FOLDER / "excerpt.default.parquet")
    write("excerpt.v2-pages", booleans, "gzip", data_page_version="2.0")
    write("excerpt.no-dictionary", booleans, "brotli", use_dictionary=False)
    write("excerpt.small-pages", table, data_page_size=64, write_batch_size=50, row_group_size=300,
          dictionary_pagesize_limit=512, write_statistics=False, write_page_checksum=True)
    write("excerpt.ns-times", nanoseconds, "lz4")
    write("excerpt.int96-times", nanoseconds, use_deprecated_int96_timestamps=True)
    write("excerpt.deltas", table, use_dictionary=False, column_encoding=deltas,
          data_page_version="2.0")
    write("excerpt.data-frame", as_data_frame(table))
    write("excerpt.nested", with_nested_columns(table))

    few = table.slice(0, 3)
    write("rounded-ids", cast(few, ["session_id"], pa.float64()))
    write("byte-stream-split", few, use_dictionary=False,
          column_encoding={"xid": "BYTE_STREAM_SPLIT"})


if __name__ == "__main__":
    main()
