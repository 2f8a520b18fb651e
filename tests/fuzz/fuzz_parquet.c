/* Reads the input as a Parquet file. Uncompressed files without checksums are the best seeds. */
#include <stdlib.h>

#include "requestlog/parquet/parquet.h"

/* A small file may rightly claim millions of rows, and reading them all finds nothing new. */
enum { MAX_ROWS = 2000 };

static void read_rows(RowReader *reader)
{
    Buffer copy = {0}; /* copying the texts lets the sanitizer check them */
    for (int i = 0; i < MAX_ROWS; i++) {
        LogRow row;
        row_clear(&row);
        Error error = {""};
        ReadStatus status = reader->next(reader, &row, &error);
        double progress = reader->progress(reader);
        if ((status == READ_FAILED && !error.text[0]) || (status == READ_END && progress != 1) ||
            progress > 1 || row.present & ~reader->columns)
            abort();
        if (status != READ_OK)
            break;
        copy.size = 0;
        buffer_append(&copy, row.hostname);
        buffer_append(&copy, row.path);
        buffer_append(&copy, row.data);
        buffer_append(&copy, row.path_created);
    }
    buffer_free(&copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Bytes content = {data, size};
    if (!PARQUET_FORMAT.recognises(content))
        return 0;
    Stream stream;
    stream_open_bytes(&stream, content);
    RowReader *reader = PARQUET_FORMAT.open(&stream, "log.parquet", &(Error){""});
    if (reader) {
        read_rows(reader);
        reader->close(reader);
    }
    stream_close(&stream);
    return 0;
}
