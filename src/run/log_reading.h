/* Reads request logs and tells the user about it: progress, warnings, and what each file was. */
#pragma once

#include "console/progress.h"
#include "requestlog/log_rows.h"

/* It must not move. */
typedef struct {
    LogRows log;
    Progress progress;
} LogReading;

void log_reading_start(LogReading *reading, LogSource source);
void log_reading_free(LogReading *reading);

/* Once the log has been read: appends a printable line for each file, and the notes. */
void log_reading_describe_inputs(const LogRows *log, Buffer *out);

/* Appends a line on how many requests are skipped, and one for each reason. */
void log_reading_describe_skips(const Skips *skips, const char *title, Buffer *out);
