/* What a run is held to: thresholds, and perhaps a search for the highest rate that meets them. */
#pragma once

#include "config/defaults.h"
#include "config/tree.h"
#include "result/result.h"
#include "run/outcome.h"

/* It lives in the config's arena. */
typedef struct {
    Threshold *thresholds;
    size_t threshold_count;
    bool finds_max_rate;
} Goals;

extern const ConfigDefault GOAL_DEFAULTS[];

/* Puts the values of --threshold in place of the config's thresholds. */
void goals_override(Config *config, const char *const *expressions, size_t count);

/* Faults go to the config. */
Goals goals_read(Config *config, bool is_replay, bool is_scenario);

/*
 * Of a result whose thresholds are judged. With `has_failed`, `error` must say why; only a missed
 * verification or a scenario's violation outranks that. With OUTCOME_MISSED, `error` then says what
 * was missed.
 */
Outcome goals_outcome(const Result *result, bool has_failed, Error *error);
