/* keeper-bench compare: a table on stdout, and warnings on stderr. */
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "run/outcome.h"

typedef struct {
    const char *const *base_paths;
    size_t base_count;
    const char *const *new_paths;
    size_t new_count;
    const char *max_regression; /* as it was typed, or NULL */
} CompareRequest;

Outcome compare_results(CompareRequest request, Error *error);
