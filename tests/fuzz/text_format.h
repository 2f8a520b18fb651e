/* Reads arbitrary bytes as a log in one of the text formats. */
#pragma once

#include <stdlib.h>

#include "requestlog/reader.h"

/* Copying the texts lets the sanitizer see any byte that is out of bounds. */
static inline void read_all_rows(RowReader *reader, size_t max_rows)
{
    Buffer copy = {0};
    LogRow row;
    Error error = {""};
    ReadStatus status;
    for (row_clear(&row); (status = reader->next(reader, &row, &error)) == READ_OK;
         row_clear(&row)) {
        copy.size = 0;
        buffer_append(&copy, row.hostname);
        buffer_append(&copy, row.path);
        buffer_append(&copy, row.data);
        buffer_append(&copy, row.path_created);
        if (max_rows-- == 0)
            abort();
    }
    if (status == READ_FAILED && !strstr(error.text, "row ")) /* each failure has a place */
        abort();
    buffer_free(&copy);
}

static inline void fuzz_text_format(const LogFormat *format, Bytes content)
{
    if (!format->recognises(content))
        return;
    Stream stream;
    stream_open_bytes(&stream, content);
    RowReader *reader = format->open(&stream, "log", &(Error){""});
    if (reader) {
        read_all_rows(reader, content.size);
        reader->close(reader);
    }
    stream_close(&stream);
}
