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
} LogFile;

/* "-" is standard input. Fails if a required column is missing. Close it even then. */
bool log_file_open(LogFile *file, const char *path, Error *error);
void log_file_close(LogFile *file);

/* The row's texts are valid until the next call. */
ReadStatus log_file_next(LogFile *file, LogRow *row, Error *error);

/* From 0 to 1, or negative if unknown. */
double log_file_progress(const LogFile *file);

/* Appends the names of the missing columns that replay can do without but would use. */
void log_file_list_missing(const LogFile *file, Buffer *names);
