/* Several files as one log of 15-column rows. Raw exports are joined, and come last. */
#pragma once

#include "requestlog/log_file.h"
#include "requestlog/raw_join.h"

/* Lets the caller tell the user how it goes. */
typedef struct {
    void *context;
    void (*on_open)(void *context, const LogFile *file);
    void (*on_progress)(void *context, const LogFile *file); /* every few thousand rows */
    void (*on_close)(void *context, const LogFile *file);    /* after its last row */
} LogObserver;

/* Start with the first three fields set and the rest zeroed. It must not move afterwards. */
typedef struct {
    const char *const *paths;
    size_t path_count;
    LogObserver observer;

    Skips skips;
    uint64_t rows_read; /* in the files, before joining */
    size_t paths_opened;
    LogFile file;
    bool has_file, is_joined;
    RawJoin join;
} LogRows;

/* The row's texts are valid until the next call. */
ReadStatus log_rows_next(LogRows *log, LogRow *row, Error *error);
void log_rows_free(LogRows *log);
