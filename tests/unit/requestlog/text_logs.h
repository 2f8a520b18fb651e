/* Reads logs that a test spells out, for the tests of the text formats. */
#pragma once

#include <inttypes.h>

#include "base/file.h"
#include "base/random.h"
#include "requestlog/reader.h"
#include "support/unit.h"

#define BOM "\xef\xbb\xbf"

/* A string literal, NULs included. */
#define LITERAL(text) ((Bytes){(const uint8_t *)(text), sizeof(text) - 1})

typedef struct {
    const char *rows; /* each as "xid|path|data;", with "-" for what is absent; then any error */
    const char *format, *warning;
    ColumnSet columns;
} Reading;

static inline void describe_row(Buffer *out, const LogRow *row)
{
    buffer_printf(out, "%s|", row_has(row, COLUMN_XID) ? formatted("%" PRId64, row->xid) : "-");
    buffer_printf(out, "%s|", row_has(row, COLUMN_PATH) ? spelt(row->path) : "-");
    buffer_printf(out, "%s;", row_has(row, COLUMN_DATA) ? spelt(row->data) : "-");
}

/* Through a real file, so that the window moves as it does for users. */
static inline Reading read_log(const LogFormat *format, Bytes content)
{
    Error error = {""};
    Stream stream;
    assert_true(file_write_atomically("log", content, &error));
    assert_true(stream_open(&stream, "log", &error));
    Bytes head = {content.data,
                  content.size < FORMAT_HEAD_BYTES ? content.size : FORMAT_HEAD_BYTES};
    assert_true(format->recognises(head));

    Reading reading = {0};
    Buffer *out = new_buffer();
    ReadStatus status = READ_FAILED;
    RowReader *reader = format->open(&stream, "log", &error);
    if (reader) {
        reading = (Reading){NULL, reader->format, reader->warning, reader->columns};
        LogRow row;
        for (row_clear(&row); (status = reader->next(reader, &row, &error)) == READ_OK;
             row_clear(&row))
            describe_row(out, &row);
        reader->close(reader);
    }
    stream_close(&stream);
    if (status == READ_FAILED)
        buffer_printf(out, "FAILED %s", error.text);
    reading.rows = buffer_text(out);
    return reading;
}

/* Writes the row with this xid, the path /p and this value. */
typedef void RowWriter(Buffer *out, int xid, Bytes data);

/* Enough rows of random bytes, rich in the awkward ones, to cross several windows. */
static inline void check_round_trip(const LogFormat *format, const char *opening, RowWriter *write,
                                    const char *closing)
{
    static const char AWKWARD[] = "\\\"'\t\n\r\0,;|=N []{}u";
    Random random = {.state = 20240607};
    Buffer *log = new_buffer(), *expected = new_buffer(), *data = new_buffer();
    buffer_append(log, bytes_of(opening));
    for (int xid = 0; xid < 1500; xid++) {
        data->size = 0;
        for (uint64_t left = random_below(&random, xid % 10 ? 6 : 8000); left; left--)
            buffer_put_u8(data, random_chance(&random, 0.5)
                                    ? (uint8_t)AWKWARD[random_below(&random, sizeof AWKWARD - 1)]
                                    : (uint8_t)random_next(&random));
        write(log, xid, buffer_bytes(data));
        buffer_printf(expected, "%d|/p|%s;", xid, spelt(buffer_bytes(data)));
    }
    buffer_append(log, bytes_of(closing));
    assert_true(log->size > 2 * FORMAT_HEAD_BYTES);
    assert_true(strcmp(read_log(format, buffer_bytes(log)).rows, buffer_text(expected)) == 0);
}

/* `start` and then more bytes than a row may have. */
static inline const char *read_endless_row(const LogFormat *format, const char *start)
{
    Buffer *log = new_buffer();
    buffer_append(log, bytes_of(start));
    memset(buffer_extend(log, MAX_ROW_BYTES + 1), 'x', MAX_ROW_BYTES + 1);
    return read_log(format, buffer_bytes(log)).rows;
}
