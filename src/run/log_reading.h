/* Reads request logs and tells the user about it: progress, warnings, and what each file was. */
#pragma once

#include "report/progress.h"
#include "requestlog/log_rows.h"

/* It must not move. */
typedef struct {
    LogRows log;
    Progress progress;
    Buffer files; /* a printable line for each file that has been read */
} LogReading;

void log_reading_start(LogReading *reading, const char *const *paths, size_t path_count);
void log_reading_free(LogReading *reading);

/* Appends a line on how many requests are skipped, and one for each reason. */
void log_reading_describe_skips(const Skips *skips, const char *title, Buffer *out);
