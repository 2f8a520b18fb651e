/* Which of a Parquet file's columns are the log's, and how their values are stored. */
#pragma once

#include "requestlog/parquet/thrift.h"
#include "requestlog/row.h"

/* Numbered as in the file. */
typedef enum {
    PHYSICAL_BOOLEAN,
    PHYSICAL_INT32,
    PHYSICAL_INT64,
    PHYSICAL_INT96,
    PHYSICAL_FLOAT,
    PHYSICAL_DOUBLE,
    PHYSICAL_BYTE_ARRAY,
    PHYSICAL_FIXED_BYTE_ARRAY,
} PhysicalType;

typedef struct {
    Column column;
    Bytes name;        /* as the file spells it */
    size_t leaf_index; /* its place among a row group's chunks */
    PhysicalType type;
    size_t fixed_bytes; /* of a PHYSICAL_FIXED_BYTE_ARRAY */
    bool is_optional, is_unsigned;
    unsigned time_digits; /* of a second; 0 unless it is a timestamp */
} SchemaColumn;

typedef struct {
    SchemaColumn columns[COLUMN_COUNT]; /* in the file's order */
    size_t column_count;
    ColumnSet known;
    size_t leaf_count; /* skipped ones included */
} Schema;

/*
 * Takes the footer's list of schema elements, and borrows names from it. Of two columns with one
 * name the first counts.
 */
bool schema_read(Schema *schema, Cursor *cursor, ThriftType type, Error *error);
