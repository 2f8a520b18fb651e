/* What the fuzzers of the two binary log formats share. */
#pragma once

#include <stdlib.h>

#include "requestlog/binary/binary.h"

/* Reads `content` to its end or first fault, whether or not it is recognised. */
static inline void read_binary_log(const LogFormat *format, Bytes content)
{
    format->recognises(content);
    Stream stream;
    stream_open_bytes(&stream, content);
    Error error;
    RowReader *reader = format->open(&stream, "log", &error);
    Buffer copy = {0}; /* copying shows the sanitizer any text that is out of bounds */
    for (size_t row_count = 1; reader; row_count++) {
        LogRow row;
        row_clear(&row);
        if (reader->next(reader, &row, &error) != READ_OK)
            break;
        if (row.present & ~reader->columns || row_count > content.size)
            abort();
        copy.size = 0;
        buffer_append(&copy, row.hostname);
        buffer_append(&copy, row.path);
        buffer_append(&copy, row.data);
        buffer_append(&copy, row.path_created);
    }
    if (reader)
        reader->close(reader);
    buffer_free(&copy);
    stream_close(&stream);
}
