/* Decompression of one block whose plain size is known, such as a Parquet page. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

typedef enum {
    BLOCK_STORED,
    BLOCK_SNAPPY,
    BLOCK_GZIP,
    BLOCK_BROTLI,
    BLOCK_ZSTD,
    BLOCK_LZ4,
    BLOCK_HADOOP_LZ4,
} BlockCodec;

/* Fails unless `packed` yields exactly `plain_bytes`. Both sizes must be below 2 GiB. */
bool block_decompress(BlockCodec codec, Bytes packed, uint8_t *plain, size_t plain_bytes,
                      Error *error);
