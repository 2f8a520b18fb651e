/* The one row model that every format yields, and the conversion of cells into it. */
#pragma once

#include <assert.h>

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
    COLUMN_ADDRESS,
    COLUMN_PORT,
    COLUMN_DURATION_US,
    COLUMN_DURATION_MS, /* of older releases */
    /* The arguments that only captures and transaction logs have. */
    COLUMN_TTL_MS,
    COLUMN_WATCH_MODE,
    /* What `inspect --rows` writes. */
    COLUMN_SERVICE_INDEX,
    COLUMN_REQUEST_TIME_US,
    COLUMN_RESPONSE_TIME_US,
    COLUMN_PATH_HEX,
    COLUMN_DATA_HEX,
    COLUMN_COUNT,
    COLUMN_IGNORED = COLUMN_COUNT,
} Column;

enum { STANDARD_COLUMN_COUNT = COLUMN_VERSION + 1 };

/* One bit for each Column. */
typedef uint64_t ColumnSet;

static inline ColumnSet column_bit(Column column)
{
    return (ColumnSet)1 << column;
}

/* The same as a constant: COLUMN_BIT(PATH). */
#define COLUMN_BIT(name) (UINT64_C(1) << COLUMN_##name)

#define ALL_COLUMNS (column_bit(COLUMN_COUNT) - 1)

/* The set must not be empty. */
static inline Column column_set_first(ColumnSet columns)
{
    assert(columns);
    return (Column)__builtin_ctzll(columns);
}

enum { ROW_REQUEST = 1, ROW_RESPONSE = 2, ROW_FINALIZE = 3 };

/* An operation or error whose name this program does not know: a newer ClickHouse may have more. */
#define UNKNOWN_CODE INT32_MIN
#define UNKNOWN_NAME "Unknown"

enum { MAX_ROW_BYTES = 64 << 20 };

/* A cell that is NULL or absent is 0 or empty, and not in `present`. Texts are borrowed. */
typedef struct {
    ColumnSet present;
    ColumnSet unreadable;                                     /* see the setters */
    int64_t request_time_us, response_time_us, event_time_us; /* since 1970 */
    int64_t thread_id;                                        /* the bits of a UInt64 */
    int64_t session_id, xid, zxid;
    int64_t op_num, error, type;
    int64_t has_watch, is_ephemeral, is_sequential;
    int64_t requests_size, request_idx, version;
    int64_t stat_version, stat_data_length, stat_num_children;
    int64_t port, duration_us, duration_ms;
    int64_t ttl_ms, watch_mode;
    int64_t service_index; /* tells apart the sessions to which two services gave one id */
    Bytes hostname, path, data, path_created;
    Bytes address; /* the server's, as text or as the bytes of an IPv6 column */
    Bytes path_hex, data_hex;
} LogRow;

static inline bool row_has(const LogRow *row, Column column)
{
    return row->present & column_bit(column);
}

void row_clear(LogRow *row);

/* Sets a number and marks its column as present: ROW_PUT(row, ZXID, zxid, 7). */
#define ROW_PUT(row, column, member, value)                                                        \
    ((row)->present |= COLUMN_BIT(column), (row)->member = (value))

/* The member that holds the column. */
int64_t row_number_of(const LogRow *row, Column column);
Bytes row_bytes_of(const LogRow *row, Column column);

/* Keeper numbers sessions from 1, so an id alone does not name one. It has no padding. */
typedef struct {
    int64_t id, service_index;
    uint64_t host_hash;
} SessionKey;

SessionKey row_session_key(const LogRow *row);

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

/* Where a column lies in a row, for a reader that has checked its type once for many rows. */
typedef struct {
    size_t offset;
    ColumnSet bit;
    int64_t min, max; /* of a time, in microseconds */
} CellPlace;

CellPlace column_place(Column column);

static inline void row_put_bytes(LogRow *row, CellPlace place, Bytes text)
{
    *(Bytes *)((char *)row + place.offset) = text;
    row->present |= place.bit;
}

/* False if it is out of range; a setter then says why. */
static inline bool row_put_number(LogRow *row, CellPlace place, int64_t value)
{
    if (value < place.min || value > place.max)
        return false;
    *(int64_t *)((char *)row + place.offset) = value;
    row->present |= place.bit;
    return true;
}

/*
 * The setters fail if the value does not suit the column, and say so without naming row or
 * column: see row_error_at. A NULL needs no call. Other files may use the names from `address` to
 * `watch_mode` freely, so a bad value of those is just noted in `unreadable`.
 */

/*
 * For an unescaped string of any format. CELL_BYTES columns borrow it as it is. The others parse
 * it; for them an empty cell, NULL, \N and ᴺᵁᴸᴸ are all NULL.
 */
bool row_set_text(LogRow *row, Column column, Bytes text, Error *error);

/* For an integer or enum value. For a CELL_TIME column, see time_from_number. */
bool row_set_integer(LogRow *row, Column column, int64_t value, Error *error);

/* For a typed time: `ticks` of 10^-`digits` seconds since 1970, with `digits` from 0 to 9. */
bool row_set_time(LogRow *row, Column column, int64_t ticks, unsigned digits, Error *error);

/* Puts "row N, column NAME" before the error. Rows count from 1. Returns false. */
bool row_error_at(Error *error, uint64_t row_number, Column column);

/* A compact form for temporary files. The unpacked row borrows its texts from the cursor. */
void row_pack(const LogRow *row, Buffer *out);
void row_unpack(LogRow *row, Cursor *packed);
