/* The gate of --max-regression. */
#pragma once

#include "base/path_list.h"
#include "report/comparison.h"

typedef struct {
    double limit_percent;
    PathList reasons; /* why it is not passed; not yet safe to print */
    size_t unjudged;  /* gated figures that could not be held against the limit */
    bool judged_bare_change;
} Gate;

/* Takes "5" and "5%". */
bool regression_parse_limit(const char *text, double *limit_percent, Error *error);

/* Marks the gated rows. Free the gate's `reasons`. */
Gate regression_judge(Comparison *comparison, double limit_percent);

/* Why a run's figures cannot vouch for a server, as in "was interrupted"; or NULL. */
const char *regression_run_fault(const RunFigures *run);
