/*
 * Several files as one log of rows that each hold a request with its result. Those of captures and
 * transaction logs follow the other files' rows, and joined raw exports come last.
 */
#pragma once

#include "requestlog/raw_join.h"
#include "requestlog/record_merge.h"

/* Lets the caller tell the user how it goes. */
typedef struct {
    void *context;
    void (*on_open)(void *context, const LogFile *file);
    void (*on_progress)(void *context, const LogFile *file); /* every few thousand rows */
} LogObserver;

typedef struct {
    const char *const *paths; /* files, or folders of transaction logs */
    size_t path_count;
    LogOptions options;
} LogSource;

typedef enum { READING_NOTHING_YET, READING_FILES, READING_RECORDS, READING_JOINED } ReadingPhase;

/* Start with the first fields set and the rest zeroed. It must not move afterwards. */
typedef struct {
    LogSource source;
    LogObserver observer;
    Stream *opened; /* may be NULL; else the only path, already open and taken from here */

    LogInputs inputs;
    Skips skips;
    Buffer notes;       /* whole, printable lines on what the files lack */
    uint64_t rows_read; /* in the files, before joining */

    ReadingPhase phase;
    size_t inputs_opened;
    LogFile *file; /* NULL between files */
    RecordMerge records;
    RawJoin join;
} LogRows;

/* The row's texts are valid until the next call. */
ReadStatus log_rows_next(LogRows *log, LogRow *row, Error *error);
void log_rows_free(LogRows *log);
