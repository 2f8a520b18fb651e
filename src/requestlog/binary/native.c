/* Native: blocks of columns. A block is checked whole before its first row is given out. */
#include <stdlib.h>

#include "base/memory.h"
#include "requestlog/binary/binary.h"
#include "requestlog/binary/native_column.h"

typedef struct {
    RowReader base;
    Stream *stream;
    uint64_t rows_read;

    /* The block at the front of the stream's window. */
    size_t block_bytes;
    uint64_t row_count, row_index;
    NativeColumn known[COLUMN_COUNT];
    size_t known_count;
    Arena arena;
} NativeReader;

static bool native_recognises(Bytes head)
{
    Cursor cursor = {.rest = head};
    uint64_t column_count, row_count;
    do {
        column_count = cursor_leb128(&cursor);
        row_count = cursor_leb128(&cursor);
    } while (column_count == 0 && row_count == 0 && !cursor.failed);
    return column_count && field_name_is_plausible(cursor_sized(&cursor)) &&
           type_is_plausible(cursor_sized(&cursor));
}

static bool scan_column(NativeReader *reader, Scanner *scanner, ColumnSet *seen)
{
    NativeColumn column = {0};
    if (!field_scan_name(&column.field, scanner, seen, &reader->arena) ||
        !field_scan_type(&column.field, scanner, &reader->arena) ||
        !native_column_scan(&column, scanner, reader->row_count, &reader->arena))
        return field_error_at(&column.field, reader->rows_read + 1, scanner->error);
    if (column.field.column != COLUMN_IGNORED)
        reader->known[reader->known_count++] = column;
    return true;
}

static bool scan_block(NativeReader *reader, Error *error)
{
    Scanner scanner = {reader->stream, 0, MAX_NATIVE_BLOCK_BYTES, "block that starts here", error};
    size_t column_count;
    if (!field_scan_count(&scanner, &column_count) || !scan_varint(&scanner, &reader->row_count))
        return row_error_at(error, reader->rows_read + 1, COLUMN_IGNORED);
    if (column_count == 0 && reader->row_count) {
        error_set(error, "a block has rows but no columns, so the file is damaged");
        return row_error_at(error, reader->rows_read + 1, COLUMN_IGNORED);
    }
    ColumnSet seen = 0;
    for (size_t i = 0; i < column_count; i++)
        if (!scan_column(reader, &scanner, &seen))
            return false;
    reader->block_bytes = scanner.offset;
    return column_count == 0 || field_settle_columns(&reader->base, seen, error) ||
           row_error_at(error, reader->rows_read + 1, COLUMN_IGNORED);
}

/* Moves on to the next block that has rows. */
OFF_PATH static ReadStatus next_block(NativeReader *reader, Error *error)
{
    do {
        stream_consume(reader->stream, reader->block_bytes);
        arena_free(&reader->arena);
        reader->block_bytes = reader->known_count = reader->row_count = reader->row_index = 0;
        if (!stream_fill(reader->stream, 1, error)) {
            row_error_at(error, reader->rows_read + 1, COLUMN_IGNORED);
            return READ_FAILED;
        }
        if (stream_window(reader->stream).size == 0)
            return READ_END;
        if (!scan_block(reader, error))
            return READ_FAILED;
    } while (reader->row_count == 0);
    return READ_OK;
}

HOT_PATH static ReadStatus native_next(RowReader *base, LogRow *row, Error *error)
{
    NativeReader *reader = (NativeReader *)base;
    ReadStatus status = reader->row_index < reader->row_count ? READ_OK : next_block(reader, error);
    if (status != READ_OK)
        return status;
    const uint8_t *block = stream_window(reader->stream).data;
    size_t row_index = reader->row_index++;
    reader->rows_read++;
    for (size_t i = 0; i < reader->known_count; i++) {
        if (!native_column_store(&reader->known[i], block, row_index, row, error)) {
            field_error_at(&reader->known[i].field, reader->rows_read, error);
            return READ_FAILED;
        }
    }
    return READ_OK;
}

static void native_close(RowReader *base)
{
    arena_free(&((NativeReader *)base)->arena);
    free(base);
}

static RowReader *native_open(Stream *stream, const char *path, Error *error)
{
    (void)path;
    NativeReader *reader = memory_zeroed(1, sizeof *reader);
    reader->base = (RowReader){.format = "Native", .next = native_next, .close = native_close};
    reader->stream = stream;
    if (next_block(reader, error) != READ_FAILED)
        return &reader->base;
    native_close(&reader->base);
    return NULL;
}

const LogFormat NATIVE_FORMAT = {native_recognises, native_open};
