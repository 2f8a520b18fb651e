#include "requestlog/log_writer.h"

#include <stdlib.h>
#include <strings.h>

#include "base/memory.h"
#include "requestlog/row_writer.h"

enum { PIECE_BYTES = 4 << 20 };

static bool choose_format(LogWriter *writer, const char *path, Error *error)
{
    static const struct {
        const char *suffix;
        void (*write_row)(const LogRow *row, Buffer *out);
    } FORMATS[] = {{".tsv", row_write_tsv},
                   {".jsonl", row_write_json},
                   {".ndjson", row_write_json},
                   {".json", row_write_json}};
    writer->compress = compressor_of_suffix(file_extension(path));
    size_t length = strlen(path) - (writer->compress ? strlen(file_extension(path)) : 0);
    char *plain_name = memory_format("%.*s", (int)length, path);
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        if (strcasecmp(file_extension(plain_name), FORMATS[i].suffix) == 0)
            writer->write_row = FORMATS[i].write_row;
    free(plain_name);
    if (bytes_start_with(bytes_of(path), bytes_of("/dev/")) && !writer->write_row)
        writer->write_row = row_write_tsv;
    return writer->write_row || error_set(error,
                                          "%s names no format; end it with .tsv or .jsonl, and for "
                                          "compression add " COMPRESSOR_SUFFIXES,
                                          path);
}

bool log_writer_begin(LogWriter *writer, const char *path, Error *error)
{
    *writer = (LogWriter){0};
    path = strcmp(path, "-") == 0 ? "/dev/stdout" : path;
    if (!choose_format(writer, path, error) || !file_writer_begin(&writer->file, path, error))
        return false;
    if (writer->write_row == row_write_tsv)
        row_write_tsv_header(&writer->text);
    return true;
}

static bool flush(LogWriter *writer, Error *error)
{
    Bytes piece = buffer_bytes(&writer->text);
    writer->text.size = writer->packed.size = 0;
    if (writer->compress && piece.size) {
        writer->compress(piece, &writer->packed);
        piece = buffer_bytes(&writer->packed);
    }
    return file_writer_add(&writer->file, piece, error);
}

bool log_writer_add(LogWriter *writer, const LogRow *row, Error *error)
{
    writer->write_row(row, &writer->text);
    return writer->text.size < PIECE_BYTES || flush(writer, error);
}

bool log_writer_end(LogWriter *writer, bool commit, Error *error)
{
    bool is_whole = commit && flush(writer, error);
    buffer_free(&writer->text);
    buffer_free(&writer->packed);
    return file_writer_end(&writer->file, is_whole, error) && is_whole == commit;
}
