#include "requestlog/row.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "base/hash_map.h"
#include "base/memory.h"
#include "base/text.h"
#include "protocol/operations.h"
#include "requestlog/time_text.h"

typedef struct {
    const char *name;
    CellKind kind;
    size_t offset;
    int64_t min, max;
} ColumnInfo;

#define ANY_INT64 INT64_MIN, INT64_MAX
#define ANY_INT32 INT32_MIN, INT32_MAX
#define ANY_TIME MIN_TIME_US, MAX_TIME_US
#define FIELD(name) offsetof(LogRow, name)

static const ColumnInfo COLUMNS[COLUMN_COUNT] = {
    [COLUMN_HOSTNAME] = {"hostname", CELL_BYTES, FIELD(hostname), 0, 0},
    [COLUMN_REQUEST_TIME] = {"request_event_time", CELL_TIME, FIELD(request_time_us), ANY_TIME},
    [COLUMN_THREAD_ID] = {"thread_id", CELL_INTEGER, FIELD(thread_id), ANY_INT64},
    [COLUMN_SESSION_ID] = {"session_id", CELL_INTEGER, FIELD(session_id), ANY_INT64},
    [COLUMN_XID] = {"xid", CELL_INTEGER, FIELD(xid), ANY_INT64},
    [COLUMN_HAS_WATCH] = {"has_watch", CELL_FLAG, FIELD(has_watch), 0, 1},
    [COLUMN_OP_NUM] = {"op_num", CELL_OPERATION, FIELD(op_num), ANY_INT32},
    [COLUMN_PATH] = {"path", CELL_BYTES, FIELD(path), 0, 0},
    [COLUMN_DATA] = {"data", CELL_BYTES, FIELD(data), 0, 0},
    [COLUMN_IS_EPHEMERAL] = {"is_ephemeral", CELL_FLAG, FIELD(is_ephemeral), 0, 1},
    [COLUMN_IS_SEQUENTIAL] = {"is_sequential", CELL_FLAG, FIELD(is_sequential), 0, 1},
    [COLUMN_RESPONSE_TIME] = {"response_event_time", CELL_TIME, FIELD(response_time_us), ANY_TIME},
    [COLUMN_ERROR] = {"error", CELL_ERROR, FIELD(error), ANY_INT32},
    [COLUMN_REQUESTS_SIZE] = {"requests_size", CELL_INTEGER, FIELD(requests_size), 0, UINT32_MAX},
    [COLUMN_VERSION] = {"version", CELL_INTEGER, FIELD(version), ANY_INT32},
    [COLUMN_TYPE] = {"type", CELL_ROW_TYPE, FIELD(type), ANY_INT32},
    [COLUMN_EVENT_TIME] = {"event_time", CELL_TIME, FIELD(event_time_us), ANY_TIME},
    [COLUMN_REQUEST_IDX] = {"request_idx", CELL_INTEGER, FIELD(request_idx), 0, UINT32_MAX},
    [COLUMN_ZXID] = {"zxid", CELL_INTEGER, FIELD(zxid), ANY_INT64},
    [COLUMN_PATH_CREATED] = {"path_created", CELL_BYTES, FIELD(path_created), 0, 0},
    [COLUMN_STAT_VERSION] = {"stat_version", CELL_INTEGER, FIELD(stat_version), ANY_INT32},
    [COLUMN_STAT_DATA_LENGTH] = {"stat_dataLength", CELL_INTEGER, FIELD(stat_data_length),
                                 ANY_INT32},
    [COLUMN_STAT_NUM_CHILDREN] = {"stat_numChildren", CELL_INTEGER, FIELD(stat_num_children),
                                  ANY_INT32},
    [COLUMN_ADDRESS] = {"address", CELL_BYTES, FIELD(address), 0, 0},
    [COLUMN_PORT] = {"port", CELL_INTEGER, FIELD(port), 0, UINT16_MAX},
    [COLUMN_DURATION_US] = {"duration_microseconds", CELL_INTEGER, FIELD(duration_us), ANY_INT64},
    [COLUMN_DURATION_MS] = {"duration_ms", CELL_INTEGER, FIELD(duration_ms), 0, INT32_MAX},
    [COLUMN_TTL_MS] = {"ttl_ms", CELL_INTEGER, FIELD(ttl_ms), 0, INT64_MAX},
    [COLUMN_WATCH_MODE] = {"watch_mode", CELL_INTEGER, FIELD(watch_mode), ANY_INT32},
    [COLUMN_SERVICE_INDEX] = {"service_index", CELL_INTEGER, FIELD(service_index), 0, INT32_MAX},
    [COLUMN_REQUEST_TIME_US] = {"request_event_time_us", CELL_INTEGER, FIELD(request_time_us),
                                ANY_TIME},
    [COLUMN_RESPONSE_TIME_US] = {"response_event_time_us", CELL_INTEGER, FIELD(response_time_us),
                                 ANY_TIME},
    [COLUMN_PATH_HEX] = {"path_hex", CELL_BYTES, FIELD(path_hex), 0, 0},
    [COLUMN_DATA_HEX] = {"data_hex", CELL_BYTES, FIELD(data_hex), 0, 0},
};

/* True if the column is one whose bad value is only noted in the row. */
static bool defer_bad_value(LogRow *row, Column column)
{
    bool is_deferred = column >= COLUMN_ADDRESS && column <= COLUMN_WATCH_MODE;
    row->unreadable |= is_deferred ? column_bit(column) : 0;
    return is_deferred;
}

void row_clear(LogRow *row)
{
    Bytes empty = bytes_of("");
    *row = (LogRow){.hostname = empty, .path = empty, .data = empty, .path_created = empty};
}

SessionKey row_session_key(const LogRow *row)
{
    return (SessionKey){row->session_id, row->service_index,
                        XXH3_64bits(row->hostname.data, row->hostname.size)};
}

Column column_from_name(Bytes name)
{
    name = text_trim(name);
    const uint8_t *dot = name.size ? memchr(name.data, '.', name.size) : NULL;
    if (dot)
        name = bytes_after(name, (size_t)(dot + 1 - name.data));
    char key[32];
    if (name.size > sizeof key)
        return COLUMN_IGNORED;
    for (size_t i = 0; i < name.size; i++) /* as in "Session Id" */
        key[i] = (char)(name.data[i] == ' ' || name.data[i] == '-' ? '_' : name.data[i]);
    name.data = (const uint8_t *)key;
    /* ClickHouse joins the last two words of these. */
    if (text_is_word(name, "stat_data_length"))
        return COLUMN_STAT_DATA_LENGTH;
    if (text_is_word(name, "stat_num_children"))
        return COLUMN_STAT_NUM_CHILDREN;
    Column column = 0;
    while (column < COLUMN_COUNT && !text_is_word(name, COLUMNS[column].name))
        column++;
    return column;
}

const char *column_name(Column column)
{
    return COLUMNS[column].name;
}

CellKind column_kind(Column column)
{
    return COLUMNS[column].kind;
}

CellPlace column_place(Column column)
{
    const ColumnInfo *info = &COLUMNS[column];
    return (CellPlace){info->offset, column_bit(column), info->min, info->max};
}

int64_t row_number_of(const LogRow *row, Column column)
{
    assert(COLUMNS[column].kind != CELL_BYTES);
    return *(const int64_t *)((const char *)row + COLUMNS[column].offset);
}

Bytes row_bytes_of(const LogRow *row, Column column)
{
    assert(COLUMNS[column].kind == CELL_BYTES);
    return *(const Bytes *)((const char *)row + COLUMNS[column].offset);
}

bool row_error_at(Error *error, uint64_t row_number, Column column)
{
    if (column == COLUMN_IGNORED)
        return error_prefix(error, "row %" PRIu64, row_number);
    return error_prefix(error, "row %" PRIu64 ", column %s", row_number, column_name(column));
}

static inline bool store(LogRow *row, Column column, int64_t value)
{
    *(int64_t *)((char *)row + COLUMNS[column].offset) = value;
    row->present |= column_bit(column);
    return true;
}

bool row_set_time(LogRow *row, Column column, int64_t ticks, unsigned digits, Error *error)
{
    int64_t time_us;
    if (COLUMNS[column].kind != CELL_TIME)
        return defer_bad_value(row, column) ||
               error_set(error, "it holds a time, which does not suit this column");
    if (!time_from_ticks(ticks, digits, &time_us))
        return error_set(error, "the time %" PRId64 " is out of range", ticks);
    return store(row, column, time_us);
}

bool row_set_integer(LogRow *row, Column column, int64_t value, Error *error)
{
    const ColumnInfo *info = &COLUMNS[column];
    if (info->kind == CELL_BYTES)
        return defer_bad_value(row, column) ||
               error_set(error, "expected a string, got the number %" PRId64, value);
    if (info->kind == CELL_TIME)
        return time_from_number(value, &value, error) && store(row, column, value);
    if (value < info->min || value > info->max)
        return defer_bad_value(row, column) ||
               error_set(error, "expected a value from %" PRId64 " to %" PRId64 ", got %" PRId64,
                         info->min, info->max, value);
    return store(row, column, value);
}

/* Above INT64_MAX it keeps the bits, as an unsigned column would. Data frames write "5.0" for 5. */
static inline bool parse_integer(Bytes text, int64_t *value)
{
    bool negative = text.data[0] == '-';
    size_t start = negative || text.data[0] == '+', end = start;
    uint64_t magnitude = 0;
    for (unsigned digit; end < text.size && (digit = text.data[end] - '0') <= 9; end++)
        if (__builtin_mul_overflow(magnitude, 10, &magnitude) ||
            __builtin_add_overflow(magnitude, digit, &magnitude))
            return false;
    if (end == start || (negative && magnitude > (uint64_t)INT64_MAX + 1))
        return false;
    *value = (int64_t)(negative ? -magnitude : magnitude);
    if (end == text.size)
        return true;
    /* Past 2^53, whatever wrote a decimal point may have rounded the number. */
    if ((text.data[end] != '.' && text.data[end] != ',') || magnitude > UINT64_C(1) << 53 ||
        text.size - end == 4)
        return false;
    while (++end < text.size)
        if (text.data[end] != '0')
            return false;
    return true;
}

/* ZooKeeper's tools write session ids, xids and zxids so, as the 64 bits without a sign. */
static bool parse_hexadecimal(Bytes text, int64_t *value)
{
    char copy[sizeof "0x0123456789abcdef"] = "";
    uint64_t bits;
    if (text.size >= sizeof copy || memchr(text.data, '\0', text.size) ||
        !text_to_unsigned(memcpy(copy, text.data, text.size), &bits))
        return false;
    *value = (int64_t)bits;
    return true;
}

/* The last is how ClickHouse's *Strings formats write it. */
static bool is_null(Bytes text)
{
    return bytes_equal(text, bytes_of("\\N")) || text_is_word(text, "null") ||
           bytes_equal(text, bytes_of("ᴺᵁᴸᴸ"));
}

static const char *advise_on_number(Bytes text)
{
    if (!isdigit(text.data[0]) || text_consists_of(text, "0123456789"))
        return "";
    if (text_consists_of(text, "0123456789abcdefABCDEF"))
        return "; write 0x before a hexadecimal one";
    return text_consists_of(text, "0123456789.,eE+")
               ? "; a spreadsheet or data frame may have rounded it, so use the original export"
               : "";
}

static bool is_identifier(Bytes text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!isalnum(text.data[i]) && text.data[i] != '_')
            return false;
    return isalpha(text.data[0]);
}

static bool parse_row_type(Bytes text, int32_t *type)
{
    static const char *const NAMES[] = {
        [ROW_REQUEST] = "Request", [ROW_RESPONSE] = "Response", [ROW_FINALIZE] = "Finalize"};
    for (*type = ROW_REQUEST; *type <= ROW_FINALIZE; ++*type)
        if (text_is_word(text, NAMES[*type]))
            return true;
    return false;
}

static bool set_word(LogRow *row, Column column, Bytes text, Error *error)
{
    int32_t code;
    switch (COLUMNS[column].kind) {
    case CELL_FLAG:
        if (text_is_word(text, "true") || text_is_word(text, "false"))
            return store(row, column, text.size == strlen("true"));
        return error_set(error, "expected 0 or 1, got '%.*s'", BYTES_SHOWN(text));
    case CELL_OPERATION:
        if (opcode_from_any_name(text, &code))
            return store(row, column, code);
        return is_identifier(text)
                   ? store(row, column, UNKNOWN_CODE)
                   : error_set(error, "expected an operation's name or number, got '%.*s'",
                               BYTES_SHOWN(text));
    case CELL_ERROR:
        if (error_code_from_any_name(text, &code))
            return store(row, column, code);
        return (is_identifier(text) && text.data[0] == 'Z') || text_is_word(text, UNKNOWN_NAME)
                   ? store(row, column, UNKNOWN_CODE)
                   : error_set(error, "expected a result such as ZOK or -101, got '%.*s'",
                               BYTES_SHOWN(text));
    case CELL_ROW_TYPE: /* in a file that is no raw export, it is just an extra column */
        return store(row, column, parse_row_type(text, &code) ? code : UNKNOWN_CODE);
    default:
        return error_set(error, "expected a whole number, got '%.*s'%s", BYTES_SHOWN(text),
                         advise_on_number(text));
    }
}

OFF_PATH static bool set_parsed_text(LogRow *row, Column column, Bytes text, Error *error)
{
    const ColumnInfo *info = &COLUMNS[column];
    if (text.size && (text.data[0] <= ' ' || text.data[text.size - 1] <= ' '))
        text = text_trim(text);
    if (text.size == 0)
        return true;
    int64_t value = 0;
    if (info->kind != CELL_TIME && parse_integer(text, &value))
        return row_set_integer(row, column, value, error);
    if (text.data[0] > '9' && is_null(text))
        return true;
    if (info->kind == CELL_TIME)
        return time_from_text(text, &value, error) && store(row, column, value);
    if (text.data[0] == '0' && parse_hexadecimal(text, &value))
        return row_set_integer(row, column, value, error);
    return defer_bad_value(row, column) || set_word(row, column, text, error);
}

/* Nothing but digits, and too few to overflow. */
static inline bool parse_plain_digits(Bytes text, int64_t *value)
{
    enum { MAX_DIGITS = 18 };
    if (text.size == 0 || text.size > MAX_DIGITS)
        return false;
    int64_t number = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned digit = text.data[i] - '0';
        if (digit > 9)
            return false;
        number = 10 * number + digit;
    }
    *value = number;
    return true;
}

/* As ClickHouse writes nearly every cell. */
static inline bool parse_usual_spelling(CellKind kind, Bytes text, int64_t *value)
{
    if (kind == CELL_TIME)
        return time_from_clickhouse_text(text, value);
    if (kind != CELL_OPERATION && kind != CELL_ERROR)
        return parse_plain_digits(text, value);
    int32_t code = 0;
    bool is_named =
        kind == CELL_OPERATION ? opcode_from_name(text, &code) : error_code_from_name(text, &code);
    *value = code;
    return is_named;
}

bool row_set_text(LogRow *row, Column column, Bytes text, Error *error)
{
    const ColumnInfo *info = &COLUMNS[column];
    if (info->kind == CELL_BYTES) {
        row_put_bytes(row, column_place(column), text);
        return true;
    }
    int64_t value;
    return (parse_usual_spelling(info->kind, text, &value) &&
            row_put_number(row, column_place(column), value)) ||
           set_parsed_text(row, column, text, error);
}

void row_pack(const LogRow *row, Buffer *out)
{
    buffer_put_leb128(out, row->present);
    for (ColumnSet left = row->present; left; left &= left - 1) {
        const ColumnInfo *info = &COLUMNS[column_set_first(left)];
        const void *field = (const char *)row + info->offset;
        if (info->kind == CELL_BYTES)
            buffer_put_sized(out, *(const Bytes *)field);
        else /* plus one, so that the common -1 takes a single byte */
            buffer_put_leb128(out, *(const uint64_t *)field + 1);
    }
}

void row_unpack(LogRow *row, Cursor *packed)
{
    row_clear(row);
    row->present = (ColumnSet)cursor_leb128(packed) & ALL_COLUMNS;
    for (ColumnSet left = row->present; left; left &= left - 1) {
        const ColumnInfo *info = &COLUMNS[column_set_first(left)];
        void *field = (char *)row + info->offset;
        if (info->kind == CELL_BYTES)
            *(Bytes *)field = cursor_sized(packed);
        else
            *(uint64_t *)field = cursor_leb128(packed) - 1;
    }
}
