/* The formats of --format. */
#pragma once

#include "base/error.h"
#include "console/units.h"

typedef enum { FORMAT_TEXT, FORMAT_MARKDOWN, FORMAT_CSV, FORMAT_JUNIT, FORMAT_COUNT } ReportFormat;

/* In any letter case. NULL is text. */
bool format_parse(const char *name, ReportFormat *format, Error *error);

/* A finite value for programs to read: a whole number exactly, and any other to ten digits. */
Figure format_number(double value);
