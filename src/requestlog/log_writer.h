/* Writes a log in the format that its name asks for. */
#pragma once

#include "base/file.h"
#include "codec/compressor.h"
#include "requestlog/row.h"

typedef struct {
    void (*write_row)(const LogRow *row, Buffer *out);
    Compressor *compress; /* NULL for plain text */
    FileWriter file;
    Buffer text, packed;
} LogWriter;

/* "-" is standard output, as TSV. After a success, log_writer_end must follow. */
bool log_writer_begin(LogWriter *writer, const char *path, Error *error);
bool log_writer_add(LogWriter *writer, const LogRow *row, Error *error);

/* Without `commit`, a file is left as it was. */
bool log_writer_end(LogWriter *writer, bool commit, Error *error);
