/* keeper-bench merge: the shards of one run, as one ordinary result. */
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "run/outcome.h"

typedef struct {
    const char *const *paths;
    size_t count;
    const char *output_path, *html_path; /* each may be "-"; the second may be NULL */
} MergeRequest;

/* It also prints the report, and judges the thresholds. */
Outcome merge_results(MergeRequest request, Error *error);
