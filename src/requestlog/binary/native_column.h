/* Where one column's values lie in a Native block. */
#pragma once

#include "requestlog/binary/field.h"

/* Offsets count from the block's start. One of 0 means that there is no such part. */
typedef struct {
    Field field;
    size_t nulls_offset;
    size_t values_offset; /* of the next row's value, or of a dictionary's keys */

    size_t indexes_offset, index_bytes;
    uint64_t key_count;
    uint32_t *key_offsets; /* for a known column's dictionary of strings */
} NativeColumn;

/* Checks and passes the values of `row_count` rows. `field` must be set and the rest zeroed. */
bool native_column_scan(NativeColumn *column, Scanner *scanner, uint64_t row_count, Arena *arena);

/* Stores a known column's cell. It must be called for each row of the block, in order. */
bool native_column_store(NativeColumn *column, const uint8_t *block, size_t row_index, LogRow *row,
                         Error *error);
