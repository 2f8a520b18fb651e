/* RowBinaryWithNamesAndTypes: a header, then row after row with nothing between them. */
#include <stdlib.h>

#include "base/memory.h"
#include "requestlog/binary/binary.h"
#include "requestlog/binary/field.h"

/* This much is at hand before each row, to see whether another file's header starts there. */
enum { LOOKAHEAD_BYTES = 32 << 10 };

#define NULL_OFFSET SIZE_MAX

typedef struct {
    RowReader base;
    Stream *stream;
    uint64_t rows_read;
    Field *fields;
    size_t field_count;
    Arena arena;
} RowBinaryReader;

static bool starts_with_header(Bytes bytes)
{
    Cursor cursor = {.rest = bytes};
    uint64_t field_count = cursor_leb128(&cursor);
    for (uint64_t i = 0; i < field_count; i++)
        if (!field_name_is_plausible(cursor_sized(&cursor)))
            return false;
    return field_count && type_is_plausible(cursor_sized(&cursor));
}

OFF_PATH static bool read_header(RowBinaryReader *reader, Error *error)
{
    Scanner scanner = {reader->stream, 0, MAX_ROW_BYTES, "header", error};
    uint64_t row_number = reader->rows_read + 1;
    if (!field_scan_count(&scanner, &reader->field_count))
        return row_error_at(error, row_number, COLUMN_IGNORED);
    if (reader->field_count == 0)
        return error_set(error, "the header has no columns");
    arena_free(&reader->arena);
    Field *fields = arena_alloc(&reader->arena, reader->field_count * sizeof *fields);
    reader->fields = fields;
    ColumnSet seen = 0;
    for (size_t i = 0; i < reader->field_count; i++)
        if (!field_scan_name(&fields[i], &scanner, &seen, &reader->arena))
            return field_error_at(&fields[i], row_number, error);
    for (size_t i = 0; i < reader->field_count; i++)
        if (!field_scan_type(&fields[i], &scanner, &reader->arena))
            return field_error_at(&fields[i], row_number, error);
    stream_consume(reader->stream, scanner.offset);
    return field_settle_columns(&reader->base, seen, error) ||
           row_error_at(error, row_number, COLUMN_IGNORED);
}

static bool scan_compound(Scanner *scanner, const Type *type, size_t *offset);

/* Passes one value. For a scalar, however wrapped, `offset` is its start or NULL_OFFSET. */
static inline bool scan_value(Scanner *scanner, const Type *type, size_t *offset)
{
    Bytes text;
    type = type_unwrap(type, TYPE_LOW_CARDINALITY);
    *offset = scanner->offset;
    if (type->inner)
        return scan_compound(scanner, type, offset);
    return type->width_bytes ? scan_bytes(scanner, type->width_bytes) : scan_string(scanner, &text);
}

static bool scan_nullable(Scanner *scanner, const Type *type, size_t *offset)
{
    if (!scan_bytes(scanner, 1))
        return false;
    uint8_t is_null = *scanner_at(scanner, scanner->offset - 1);
    *offset = NULL_OFFSET;
    if (is_null > 1)
        return error_set(scanner->error, "a NULL mark is neither 0 nor 1, so the file is damaged");
    return is_null || scan_value(scanner, type->inner, offset);
}

static bool scan_compound(Scanner *scanner, const Type *type, size_t *offset)
{
    if (type->kind == TYPE_NULLABLE)
        return scan_nullable(scanner, type, offset);
    uint64_t count = 1;
    if (type->kind == TYPE_ARRAY && !scan_varint(scanner, &count))
        return false;
    for (; count; count--)
        for (const Type *inner = type->inner; inner; inner = inner->sibling)
            if (!scan_value(scanner, inner, offset))
                return false;
    return true;
}

/* Scanning may move the window, so cells are stored only once the whole row is in it. */
static bool read_row(RowBinaryReader *reader, LogRow *row, Error *error)
{
    Scanner scanner = {reader->stream, 0, MAX_ROW_BYTES, "row", error};
    struct {
        const Field *field;
        size_t offset;
    } cells[COLUMN_COUNT];
    size_t cell_count = 0;
    reader->rows_read++;
    for (size_t i = 0; i < reader->field_count; i++) {
        const Field *field = &reader->fields[i];
        size_t offset;
        if (!scan_value(&scanner, field->type, &offset))
            return field_error_at(field, reader->rows_read, error);
        if (field->column != COLUMN_IGNORED && offset != NULL_OFFSET) {
            cells[cell_count].field = field;
            cells[cell_count++].offset = offset;
        }
    }
    for (size_t i = 0; i < cell_count; i++)
        if (!field_store(cells[i].field, scanner_at(&scanner, cells[i].offset), row, error))
            return field_error_at(cells[i].field, reader->rows_read, error);
    stream_consume(reader->stream, scanner.offset);
    return true;
}

/* Where files were joined, the next one's header would otherwise pass for a row. */
static bool pass_headers(RowBinaryReader *reader, Error *error)
{
    while (stream_fill(reader->stream, LOOKAHEAD_BYTES, error)) {
        if (!starts_with_header(stream_window(reader->stream)))
            return true;
        if (!read_header(reader, error))
            return false;
    }
    return row_error_at(error, reader->rows_read + 1, COLUMN_IGNORED);
}

HOT_PATH static ReadStatus row_binary_next(RowReader *base, LogRow *row, Error *error)
{
    RowBinaryReader *reader = (RowBinaryReader *)base;
    if (!pass_headers(reader, error))
        return READ_FAILED;
    if (stream_window(reader->stream).size == 0)
        return READ_END;
    return read_row(reader, row, error) ? READ_OK : READ_FAILED;
}

static void row_binary_close(RowReader *base)
{
    arena_free(&((RowBinaryReader *)base)->arena);
    free(base);
}

static RowReader *row_binary_open(Stream *stream, const char *path, Error *error)
{
    (void)path;
    RowBinaryReader *reader = memory_zeroed(1, sizeof *reader);
    reader->base = (RowReader){
        .format = "RowBinaryWithNamesAndTypes", .next = row_binary_next, .close = row_binary_close};
    reader->stream = stream;
    if (read_header(reader, error))
        return &reader->base;
    row_binary_close(&reader->base);
    return NULL;
}

const LogFormat ROW_BINARY_FORMAT = {starts_with_header, row_binary_open};
