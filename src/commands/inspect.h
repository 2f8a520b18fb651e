/* The `inspect` command. Both forms print to stdout, and fail on a malformed input. */
#pragma once

#include "requestlog/log_rows.h"

/* Of logs, or of one snapshot. */
bool inspect_summary(LogSource source, Error *error);

/* One JSON line for each row of the 15-column form, with `data` in hexadecimal. */
bool inspect_rows(LogSource source, Error *error);
