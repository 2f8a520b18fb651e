/* Limits on a result's figures, such as "write.p99<=20ms", and their verdicts. */
#pragma once

#include "base/error.h"
#include "stats/tally.h"

enum { MAX_THRESHOLDS = 1000, MAX_THRESHOLD_BYTES = 200 };

typedef enum {
    METRIC_PERCENTILE,
    METRIC_MEAN,
    METRIC_RATE,
    METRIC_ERROR_RATE,
    /* The rest are of the whole run, and take no scope. */
    METRIC_MISMATCH_RATE,
    METRIC_OUTAGE,
    METRIC_SESSIONS_LOST,
    METRIC_UNSENT,
} Metric;

typedef struct {
    const char *expression; /* borrowed */
    Metric metric;
    double percent; /* of METRIC_PERCENTILE */
    unsigned kinds; /* 0 for the watch delay, and for a timing */
    char timing[MAX_FIGURE_NAME_BYTES +
                1]; /* a scenario's, in lower case and without spaces; or empty */
    bool is_upper_bound, is_strict;
    double limit; /* in threshold_unit, as is `value` */

    double value;     /* NAN if there is none */
    const char *note; /* why it is missed whatever the value, or NULL */
    bool is_met;
} Threshold;

struct Result;

bool threshold_parse(Threshold *threshold, const char *expression, Error *error);

/* Sets the value and the verdict. */
void threshold_judge(Threshold *threshold, const struct Result *result);

/* Judges all of the result's own. */
void thresholds_judge(struct Result *result);

/* A least rate would fail the low steps of a search, so it is held only against the outcome. */
static inline bool threshold_judges_steps(const Threshold *threshold)
{
    return threshold->metric != METRIC_RATE || threshold->is_upper_bound;
}

/* "ms", "/s", "%", or "" for a count. */
const char *threshold_unit(const Threshold *threshold);
