#include "requestlog/row_writer.h"

#include <inttypes.h>
#include <json-c/json.h>

#include "base/memory.h"
#include "base/text.h"
#include "protocol/operations.h"
#include "requestlog/time_text.h"

/* Beyond the 15. */
enum {
    ARGUMENTS = COLUMN_BIT(TTL_MS) | COLUMN_BIT(WATCH_MODE),
    FURTHER_NUMBERS = ARGUMENTS | COLUMN_BIT(REQUEST_IDX) | COLUMN_BIT(ZXID) |
                      COLUMN_BIT(STAT_VERSION) | COLUMN_BIT(STAT_DATA_LENGTH) |
                      COLUMN_BIT(STAT_NUM_CHILDREN),
};

static const ColumnSet TSV_COLUMNS =
    (COLUMN_BIT(TYPE) - 1) | FURTHER_NUMBERS | COLUMN_BIT(PATH_CREATED) | COLUMN_BIT(SERVICE_INDEX);

/* NULL for a number that has no name. */
static const char *name_of_code(const LogRow *row, Column column)
{
    int64_t code = row_number_of(row, column);
    if (code == UNKNOWN_CODE)
        return UNKNOWN_NAME;
    if (column == COLUMN_OP_NUM)
        return opcode_name(code);
    return error_code_is_known((int32_t)code) ? error_code_name((int32_t)code) : NULL;
}

/* A `requests_size` of 0 would say that a multi has no parts. */
static bool is_null(const LogRow *row, Column column)
{
    if (column == COLUMN_REQUESTS_SIZE)
        return !row_has(row, column) && operation_effect(row->op_num) == EFFECT_MULTI;
    if (column == COLUMN_SERVICE_INDEX)
        return row->service_index == 0;
    return (column == COLUMN_ERROR || column >= COLUMN_VERSION) && !row_has(row, column);
}

/* For any column but one of bytes. A time is its number of microseconds. */
static void append_value(Buffer *out, const LogRow *row, Column column, const char *quote)
{
    const char *name =
        column == COLUMN_OP_NUM || column == COLUMN_ERROR ? name_of_code(row, column) : NULL;
    if (name)
        buffer_printf(out, "%s%s%s", quote, name, quote);
    else if (column == COLUMN_THREAD_ID)
        buffer_printf(out, "%" PRIu64, (uint64_t)row->thread_id);
    else
        buffer_printf(out, "%" PRId64, row_number_of(row, column));
}

/* ---- JSON ---- */

static void append_key(Buffer *out, Column column)
{
    buffer_put_u8(out, '"');
    buffer_append(out, bytes_of(column_name(column)));
    buffer_append(out, bytes_of("\":"));
}

/* False if it is no UTF-8, so that some bytes had to be spelt out. */
static bool append_string(Buffer *out, Column column, Bytes text)
{
    Buffer valid = {0};
    text_append_valid(&valid, text);
    json_object *string =
        memory_require(json_object_new_string_len(buffer_text(&valid), (int)valid.size));
    append_key(out, column);
    buffer_printf(out, "%s,",
                  json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(string);
    bool is_whole = valid.size == text.size;
    buffer_free(&valid);
    return is_whole;
}

static void append_hex(Buffer *out, Column column, Bytes bytes)
{
    append_key(out, column);
    buffer_put_u8(out, '"');
    for (size_t i = 0; i < 2 * bytes.size; i++)
        buffer_put_u8(out, (uint8_t) "0123456789abcdef"[bytes.data[i / 2] >> (i % 2 ? 0 : 4) & 15]);
    buffer_append(out, bytes_of("\","));
}

static void append_member(Buffer *out, const LogRow *row, Column column)
{
    append_key(out, column == COLUMN_REQUEST_TIME    ? COLUMN_REQUEST_TIME_US
                    : column == COLUMN_RESPONSE_TIME ? COLUMN_RESPONSE_TIME_US
                                                     : column);
    if (is_null(row, column))
        buffer_append(out, bytes_of("null"));
    else
        append_value(out, row, column, "\"");
    buffer_put_u8(out, ',');
}

static void append_members(Buffer *out, const LogRow *row, Column first, Column last)
{
    for (Column column = first; column <= last; column++)
        append_member(out, row, column);
}

static void append_object(Buffer *out, const LogRow *row, ColumnSet further)
{
    buffer_put_u8(out, '{');
    append_string(out, COLUMN_HOSTNAME, row->hostname);
    append_members(out, row, COLUMN_REQUEST_TIME, COLUMN_HAS_WATCH);
    if (row->service_index)
        append_member(out, row, COLUMN_SERVICE_INDEX);
    append_member(out, row, COLUMN_OP_NUM);
    if (!append_string(out, COLUMN_PATH, row->path))
        append_hex(out, COLUMN_PATH_HEX, row->path);
    append_hex(out, COLUMN_DATA_HEX, row->data);
    append_members(out, row, COLUMN_IS_EPHEMERAL, COLUMN_VERSION);
    for (ColumnSet left = further & FURTHER_NUMBERS & row->present; left; left &= left - 1)
        append_member(out, row, column_set_first(left));
    size_t size_before = out->size;
    /* A replay can work the name out, and must not be told a wrong one. */
    if (further & COLUMN_BIT(PATH_CREATED) && row->path_created.size &&
        !append_string(out, COLUMN_PATH_CREATED, row->path_created))
        out->size = size_before;
    out->data[out->size - 1] = '}';
    buffer_put_u8(out, '\n');
}

void row_write_brief_json(const LogRow *row, Buffer *out)
{
    append_object(out, row, ARGUMENTS);
}

void row_write_json(const LogRow *row, Buffer *out)
{
    append_object(out, row, TSV_COLUMNS);
}

/* ---- TSV ---- */

void row_write_tsv_header(Buffer *out)
{
    for (ColumnSet left = TSV_COLUMNS; left; left &= left - 1)
        buffer_printf(out, "%s%c", column_name(column_set_first(left)),
                      left & (left - 1) ? '\t' : '\n');
}

static void append_escaped(Buffer *out, Bytes text)
{
    static const char SPECIAL[] = "\0\t\n\r\\'", LETTERS[] = "0tnr\\'";
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        const char *special = memchr(SPECIAL, byte, strlen(LETTERS));
        if (special)
            buffer_append(out, (Bytes){(uint8_t[]){'\\', (uint8_t)LETTERS[special - SPECIAL]}, 2});
        else if (byte < ' ' || byte == 0x7f) /* a terminal might act on it */
            buffer_printf(out, "\\x%02X", byte);
        else
            buffer_put_u8(out, byte);
    }
}

void row_write_tsv(const LogRow *row, Buffer *out)
{
    for (ColumnSet left = TSV_COLUMNS; left; left &= left - 1) {
        Column column = column_set_first(left);
        if (column_kind(column) == CELL_BYTES)
            append_escaped(out, row_bytes_of(row, column));
        else if (is_null(row, column))
            buffer_append(out, bytes_of("\\N"));
        else if (column_kind(column) == CELL_TIME)
            time_append_text(out, row_number_of(row, column));
        else
            append_value(out, row, column, "");
        buffer_put_u8(out, left & (left - 1) ? '\t' : '\n');
    }
}
