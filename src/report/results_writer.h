/* Saved results in one of the formats. They come one at a time, and none has to be kept. */
#pragma once

#include "console/terminal.h"
#include "report/formats/format.h"
#include "report/formats/junit.h"
#include "report/result_sheet.h"

/* Start with the first three set. */
typedef struct {
    ReportFormat format;
    Terminal terminal;
    size_t result_count; /* in Markdown, one result gets its tables and several share one */

    Buffer text;
    ResultSheet sheet;
    PathList failure_notes, other_notes; /* below the sheet */
    JunitDocument junit;
} ResultsWriter;

/* It may not be from ClickHouse's tool. */
void results_writer_add(ResultsWriter *writer, const SavedResult *saved);

/* Call it once. The writer owns the bytes. */
Bytes results_writer_finish(ResultsWriter *writer);
void results_writer_free(ResultsWriter *writer);
