/* What a run is held to: thresholds, and perhaps a search for the highest rate that meets them. */
#pragma once

#include "config/tree.h"
#include "run/outcome.h"
#include "stats/result.h"

/* It lives in the config's arena. */
typedef struct {
    Threshold *thresholds;
    size_t threshold_count;
    bool finds_max_rate;
} Goals;

/* Puts the values of --threshold in place of the config's thresholds. */
void goals_override(Config *config, const char *const *expressions, size_t count);

/* Faults go to the config. */
Goals goals_read(Config *config, bool is_replay);

/* Of a result whose thresholds are judged. With OUTCOME_MISSED, `error` says what was. */
Outcome goals_outcome(const Result *result, Error *error);
