/* What `inspect` finds out about a log's requests, and how it prints that. */
#pragma once

#include "requestlog/assembler.h"

typedef struct LogSummary LogSummary;

LogSummary *log_summary_create(void);
void log_summary_destroy(LogSummary *summary);
void log_summary_add(LogSummary *summary, const LogRequest *request);

/* Appends printable text. Nothing may be added to the summary afterwards. */
void log_summary_describe(LogSummary *summary, Buffer *out);
