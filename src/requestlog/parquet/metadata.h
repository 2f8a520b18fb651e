/* A Parquet file's footer: the schema, and where each row group keeps each column. */
#pragma once

#include "base/buffer.h"
#include "codec/block.h"
#include "requestlog/parquet/schema.h"

enum {
    PARQUET_MAX_FOOTER_BYTES = 64 << 20,
    /* Run lengths let a few bytes claim billions of rows. Real logs have less than one a byte. */
    PARQUET_MAX_ROWS_PER_BYTE = 1000,
};

/* One column's pages in one row group. It lies within the file. */
typedef struct {
    BlockCodec codec;
    uint64_t offset, size_bytes;
} Chunk;

typedef struct {
    uint64_t row_count;
    Chunk chunks[COLUMN_COUNT]; /* in the order of the schema's columns */
} RowGroup;

typedef struct {
    Schema schema;
    uint64_t row_count; /* checked to be the sum over the groups */

    Buffer footer;
    uint64_t footer_offset;
    Cursor groups; /* those not yet taken; they stay encoded, which is smaller */
    ThriftType group_type;
    size_t groups_left;
} Metadata;

/* Whether a file that starts with `head` is Parquet, encrypted or not. */
bool metadata_has_magic(Bytes head);

/* Reads and checks the whole footer. Free it even after a failure. */
bool metadata_read(Metadata *metadata, int fd, uint64_t file_bytes, Error *error);
void metadata_free(Metadata *metadata);

/* Takes the next row group, which must exist. One without rows has no valid chunks. */
bool metadata_next_group(Metadata *metadata, RowGroup *group, Error *error);
