/* CSV with the quoting of RFC 4180, whose text no spreadsheet takes for a formula. */
#pragma once

#include "base/buffer.h"

/* Start with `out` alone set. */
typedef struct {
    Buffer *out;
    bool is_within_row;
} CsvWriter;

/* Any bytes. Where a formula could start, it gets an apostrophe. */
void csv_text(CsvWriter *csv, const char *text);

/* The cell is empty unless the value is finite. */
void csv_number(CsvWriter *csv, double value);

void csv_end_row(CsvWriter *csv);
