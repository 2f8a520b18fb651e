/* keeper-bench merge: the shards of one run, as one ordinary result. */
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "run/outcome.h"

/* `output_path` may be "-". It also prints the report, and judges the thresholds. */
Outcome merge_results(const char *const *paths, size_t count, const char *output_path,
                      Error *error);
