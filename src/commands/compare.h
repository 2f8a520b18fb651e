/* keeper-bench compare: the comparison on stdout or as a page, and warnings on stderr. */
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "run/outcome.h"

typedef struct {
    const char *const *base_paths; /* of files or folders, as are the new ones */
    size_t base_count;
    const char *const *new_paths;
    size_t new_count;
    const char *max_regression; /* as it was typed, or NULL */
    bool is_strict;             /* a gate that cannot be decided is missed */
    const char *format;         /* as it was typed, or NULL for text */
    const char *html_path;      /* NULL for no page */
} CompareRequest;

Outcome compare_results(CompareRequest request, Error *error);
