/* One log file in whatever format, told by its content. */
#pragma once

#include "requestlog/reader.h"

/* It must not move while it is open. */
typedef struct {
    const char *name; /* for messages; borrowed */
    Stream stream;
    RowReader *reader;
    bool is_raw; /* a plain export of system.zookeeper_log: requests and responses apart */
    uint64_t rows_read;
    Buffer decoded; /* the latest row's texts, if the file has them in hexadecimal */
} LogFile;

/* "-" is standard input. Fails if a required column is missing. Close it even then. */
bool log_file_open(LogFile *file, const char *path, Error *error);
void log_file_close(LogFile *file);

/* As log_file_open, for a path that has been opened to look at its head. Takes the stream. */
bool log_file_adopt(LogFile *file, const char *path, Stream *stream, Error *error);

/* What messages call the path. */
const char *log_file_name(const char *path);

/* The row's texts are valid until the next call. */
ReadStatus log_file_next(LogFile *file, LogRow *row, Error *error);

/* In place of log_file_next, if the reader has `next_record`. */
ReadStatus log_file_next_record(LogFile *file, LogRecord *record, Error *error);

/* From 0 to 1, or negative if unknown. */
double log_file_progress(const LogFile *file);

/* Appends the names of the missing columns that replay can do without but would use. */
void log_file_list_missing(const LogFile *file, Buffer *names);
