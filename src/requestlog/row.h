/* The one row model that every format yields, and the conversion of cells into it. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef enum {
    /* The 15 of ClickHouse's tool, in the order that a file without a header has them. */
    COLUMN_HOSTNAME,
    COLUMN_REQUEST_TIME,
    COLUMN_THREAD_ID,
    COLUMN_SESSION_ID,
    COLUMN_XID,
    COLUMN_HAS_WATCH,
    COLUMN_OP_NUM,
    COLUMN_PATH,
    COLUMN_DATA,
    COLUMN_IS_EPHEMERAL,
    COLUMN_IS_SEQUENTIAL,
    COLUMN_RESPONSE_TIME,
    COLUMN_ERROR,
    COLUMN_REQUESTS_SIZE,
    COLUMN_VERSION,
    /* What a raw export of system.zookeeper_log adds. */
    COLUMN_TYPE,
    COLUMN_EVENT_TIME,
    COLUMN_REQUEST_IDX,
    COLUMN_ZXID,
    COLUMN_PATH_CREATED,
    COLUMN_STAT_VERSION,
    COLUMN_STAT_DATA_LENGTH,
    COLUMN_STAT_NUM_CHILDREN,
    COLUMN_COUNT,
    COLUMN_IGNORED = COLUMN_COUNT,
} Column;

enum { STANDARD_COLUMN_COUNT = COLUMN_VERSION + 1 };

/* One bit for each Column. */
typedef uint32_t ColumnSet;

static inline ColumnSet column_bit(Column column)
{
    return (ColumnSet)1 << column;
}

/* The same as a constant: COLUMN_BIT(PATH). */
#define COLUMN_BIT(name) (1U << COLUMN_##name)

enum { ROW_REQUEST = 1, ROW_RESPONSE = 2, ROW_FINALIZE = 3 };

/* An operation or error whose name this program does not know: a newer ClickHouse may have more. */
#define UNKNOWN_CODE INT32_MIN

enum { MAX_ROW_BYTES = 64 << 20 };

/* A cell that is NULL or absent is 0 or empty, and not in `present`. Texts are borrowed. */
typedef struct {
    ColumnSet present;
    int64_t request_time_us, response_time_us, event_time_us; /* since 1970 */
    int64_t thread_id;                                        /* the bits of a UInt64 */
    int64_t session_id, xid, zxid;
    int64_t op_num, error, type;
    int64_t has_watch, is_ephemeral, is_sequential;
    int64_t requests_size, request_idx, version;
    int64_t stat_version, stat_data_length, stat_num_children;
    Bytes hostname, path, data, path_created;
} LogRow;

static inline bool row_has(const LogRow *row, Column column)
{
    return row->present & column_bit(column);
}

void row_clear(LogRow *row);

/* In any letter case, with blanks around it, or after a table alias such as "q."; else ignored. */
Column column_from_name(Bytes name);
const char *column_name(Column column);

typedef enum {
    CELL_BYTES,
    CELL_INTEGER,
    CELL_FLAG,
    CELL_TIME,
    CELL_OPERATION,
    CELL_ERROR,
    CELL_ROW_TYPE,
} CellKind;

CellKind column_kind(Column column);

/*
 * The setters fail if the value does not suit the column, and say so without naming row or
 * column: see row_error_at. A NULL needs no call.
 */

/*
 * For an unescaped string of any format. CELL_BYTES columns borrow it as it is. The others parse
 * it; for them an empty cell, NULL and \N are all NULL.
 */
bool row_set_text(LogRow *row, Column column, Bytes text, Error *error);

/* For an integer or enum value. In a CELL_TIME column, its size tells its unit. */
bool row_set_integer(LogRow *row, Column column, int64_t value, Error *error);

/* For a typed time: `ticks` of 10^-`digits` seconds since 1970, with `digits` from 0 to 9. */
bool row_set_time(LogRow *row, Column column, int64_t ticks, unsigned digits, Error *error);

/* Puts "row N, column NAME" before the error. Rows count from 1. Returns false. */
bool row_error_at(Error *error, uint64_t row_number, Column column);

/* A compact form for temporary files. The unpacked row borrows its texts from the cursor. */
void row_pack(const LogRow *row, Buffer *out);
void row_unpack(LogRow *row, Cursor *packed);
