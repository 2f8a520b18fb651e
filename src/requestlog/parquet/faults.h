/* The two ways in which a Parquet file cannot be read, each with its way out. Both return false. */
#pragma once

#include "base/error.h"

#define parquet_corrupt(error, format, ...)                                                        \
    error_set(error, "the Parquet file is corrupt: " format "; copy or export it again",           \
              ##__VA_ARGS__)

#define parquet_unsupported(error, format, ...)                                                    \
    error_set(error,                                                                               \
              "cannot read Parquet with " format "; convert the file with: clickhouse local "      \
              "--max_threads 1 --input_format_parquet_preserve_order 1 "                           \
              "--query \"SELECT * FROM file('FILE', Parquet) FORMAT Native\" > log.native",        \
              ##__VA_ARGS__)
