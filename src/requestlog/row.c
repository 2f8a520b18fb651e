#include "requestlog/row.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "base/text.h"
#include "protocol/codes.h"
#include "requestlog/time_text.h"

typedef struct {
    const char *name;
    CellKind kind;
    size_t offset;
    int64_t min, max;
} ColumnInfo;

#define ANY_INT64 INT64_MIN, INT64_MAX
#define ANY_INT32 INT32_MIN, INT32_MAX
#define FIELD(name) offsetof(LogRow, name)

static const ColumnInfo COLUMNS[COLUMN_COUNT] = {
    [COLUMN_HOSTNAME] = {"hostname", CELL_BYTES, FIELD(hostname), 0, 0},
    [COLUMN_REQUEST_TIME] = {"request_event_time", CELL_TIME, FIELD(request_time_us), 0, 0},
    [COLUMN_THREAD_ID] = {"thread_id", CELL_INTEGER, FIELD(thread_id), ANY_INT64},
    [COLUMN_SESSION_ID] = {"session_id", CELL_INTEGER, FIELD(session_id), ANY_INT64},
    [COLUMN_XID] = {"xid", CELL_INTEGER, FIELD(xid), ANY_INT64},
    [COLUMN_HAS_WATCH] = {"has_watch", CELL_FLAG, FIELD(has_watch), 0, 1},
    [COLUMN_OP_NUM] = {"op_num", CELL_OPERATION, FIELD(op_num), ANY_INT32},
    [COLUMN_PATH] = {"path", CELL_BYTES, FIELD(path), 0, 0},
    [COLUMN_DATA] = {"data", CELL_BYTES, FIELD(data), 0, 0},
    [COLUMN_IS_EPHEMERAL] = {"is_ephemeral", CELL_FLAG, FIELD(is_ephemeral), 0, 1},
    [COLUMN_IS_SEQUENTIAL] = {"is_sequential", CELL_FLAG, FIELD(is_sequential), 0, 1},
    [COLUMN_RESPONSE_TIME] = {"response_event_time", CELL_TIME, FIELD(response_time_us), 0, 0},
    [COLUMN_ERROR] = {"error", CELL_ERROR, FIELD(error), ANY_INT32},
    [COLUMN_REQUESTS_SIZE] = {"requests_size", CELL_INTEGER, FIELD(requests_size), 0, UINT32_MAX},
    [COLUMN_VERSION] = {"version", CELL_INTEGER, FIELD(version), ANY_INT32},
    [COLUMN_TYPE] = {"type", CELL_ROW_TYPE, FIELD(type), ANY_INT32},
    [COLUMN_EVENT_TIME] = {"event_time", CELL_TIME, FIELD(event_time_us), 0, 0},
    [COLUMN_REQUEST_IDX] = {"request_idx", CELL_INTEGER, FIELD(request_idx), 0, UINT32_MAX},
    [COLUMN_ZXID] = {"zxid", CELL_INTEGER, FIELD(zxid), ANY_INT64},
    [COLUMN_PATH_CREATED] = {"path_created", CELL_BYTES, FIELD(path_created), 0, 0},
    [COLUMN_STAT_VERSION] = {"stat_version", CELL_INTEGER, FIELD(stat_version), ANY_INT32},
    [COLUMN_STAT_DATA_LENGTH] = {"stat_dataLength", CELL_INTEGER, FIELD(stat_data_length),
                                 ANY_INT32},
    [COLUMN_STAT_NUM_CHILDREN] = {"stat_numChildren", CELL_INTEGER, FIELD(stat_num_children),
                                  ANY_INT32},
};

void row_clear(LogRow *row)
{
    Bytes empty = bytes_of("");
    *row = (LogRow){.hostname = empty, .path = empty, .data = empty, .path_created = empty};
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
    Column column = 0;
    while (column < COLUMN_COUNT &&
           !text_is_word((Bytes){(const uint8_t *)key, name.size}, COLUMNS[column].name))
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
        return error_set(error, "it holds a time, which does not suit this column");
    if (!time_from_ticks(ticks, digits, &time_us))
        return error_set(error, "the time %" PRId64 " is out of range", ticks);
    return store(row, column, time_us);
}

bool row_set_integer(LogRow *row, Column column, int64_t value, Error *error)
{
    const ColumnInfo *info = &COLUMNS[column];
    if (info->kind == CELL_BYTES)
        return error_set(error, "expected a string, got the number %" PRId64, value);
    if (info->kind == CELL_TIME)
        return row_set_time(row, column, value, time_guess_digits(value), error);
    if (value < info->min || value > info->max)
        return error_set(error, "expected a value from %" PRId64 " to %" PRId64 ", got %" PRId64,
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
        if (opcode_from_name(text, &code))
            return store(row, column, code);
        return is_identifier(text)
                   ? store(row, column, UNKNOWN_CODE)
                   : error_set(error, "expected an operation's name or number, got '%.*s'",
                               BYTES_SHOWN(text));
    case CELL_ERROR:
        if (error_code_from_name(text, &code))
            return store(row, column, code);
        return is_identifier(text) && text.data[0] == 'Z'
                   ? store(row, column, UNKNOWN_CODE)
                   : error_set(error, "expected a result such as ZOK or -101, got '%.*s'",
                               BYTES_SHOWN(text));
    case CELL_ROW_TYPE: /* in a file that is no raw export, it is just an extra column */
        return store(row, column, parse_row_type(text, &code) ? code : UNKNOWN_CODE);
    default:
        return error_set(
            error, "expected a whole number, got '%.*s'%s", BYTES_SHOWN(text),
            isdigit(text.data[0])
                ? "; a spreadsheet or data frame may have rounded it, so use the original export"
                : "");
    }
}

bool row_set_text(LogRow *row, Column column, Bytes text, Error *error)
{
    const ColumnInfo *info = &COLUMNS[column];
    if (info->kind == CELL_BYTES) {
        *(Bytes *)((char *)row + info->offset) = text;
        row->present |= column_bit(column);
        return true;
    }
    if (text.size && (text.data[0] <= ' ' || text.data[text.size - 1] <= ' '))
        text = text_trim(text);
    if (text.size == 0)
        return true;
    int64_t value = 0;
    if (info->kind != CELL_TIME && parse_integer(text, &value))
        return row_set_integer(row, column, value, error);
    if (text.data[0] > '9' && (bytes_equal(text, bytes_of("\\N")) || text_is_word(text, "null")))
        return true;
    if (info->kind == CELL_TIME)
        return time_from_text(text, &value, error) && store(row, column, value);
    return set_word(row, column, text, error);
}

void row_pack(const LogRow *row, Buffer *out)
{
    buffer_put_leb128(out, row->present);
    for (ColumnSet left = row->present; left; left &= left - 1) {
        const ColumnInfo *info = &COLUMNS[__builtin_ctz(left)];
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
    row->present = (ColumnSet)cursor_leb128(packed) & (column_bit(COLUMN_COUNT) - 1);
    for (ColumnSet left = row->present; left; left &= left - 1) {
        const ColumnInfo *info = &COLUMNS[__builtin_ctz(left)];
        void *field = (char *)row + info->offset;
        if (info->kind == CELL_BYTES)
            *(Bytes *)field = cursor_sized(packed);
        else
            *(uint64_t *)field = cursor_leb128(packed) - 1;
    }
}
