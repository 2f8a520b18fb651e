/* The `inspect` command. Both forms print to stdout, and fail on a malformed log. */
#pragma once

#include <stddef.h>

#include "base/error.h"

bool inspect_summary(const char *const *paths, size_t path_count, Error *error);

/* One JSON line for each row of the 15-column form, with `data` in hexadecimal. */
bool inspect_rows(const char *const *paths, size_t path_count, Error *error);
