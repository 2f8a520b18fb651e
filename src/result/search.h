/* The search for the highest rate: the steps so far, and which rate to try next. */
#pragma once

#include "stats/tally.h"

enum { MAX_SEARCH_STEPS = 32 };

typedef enum {
    SEARCH_STEP_PASSED,
    SEARCH_STEP_HAD_ERRORS,
    SEARCH_STEP_NOT_ACHIEVED,
    SEARCH_STEP_MISSED_THRESHOLD,
    SEARCH_STEP_VERDICT_COUNT
} SearchStepVerdict;

typedef enum {
    LIMIT_UNKNOWN,
    LIMIT_SERVER,
    LIMIT_THRESHOLDS,
    LIMIT_ERRORS,
    LIMIT_CLIENT,
    LIMIT_MAX_IN_FLIGHT,
    LIMIT_SCRIPT,
    LIMIT_COUNT
} SearchLimit;

/* As the JSON has them. */
extern const char *const SEARCH_STEP_VERDICT_NAMES[SEARCH_STEP_VERDICT_COUNT];
extern const char *const SEARCH_LIMIT_NAMES[LIMIT_COUNT];

typedef struct {
    double offered_rate, achieved_rate;
    double due_rate; /* of the arrivals really drawn, which it must achieve */
    double p50_ms, p99_ms, p999_ms, service_p50_ms; /* NAN without a successful request */
    uint64_t errors, unsent;
    SearchStepVerdict verdict;
    const char *missed; /* the first threshold that it missed, or NULL; borrowed */
    bool is_saturated;
    bool was_held_back;   /* many requests waited for room */
    bool was_server_idle; /* a script had no request under way for most of the time */
} SearchStep;

/* Start with the three rates alone set. */
typedef struct {
    double first_rate, min_rate, max_rate;
    SearchStep steps[MAX_SEARCH_STEPS];
    size_t step_count;
    SearchLimit limit; /* as search_limit told when it ran */
} RateSearch;

/*
 * The rate that the server kept up in a step: its successes over the step's time, plus the time by
 * which it fell behind. `duration_ns` runs to the last reply.
 */
double search_achieved_rate(const Tally *tally, int64_t step_ns, int64_t duration_ns);

/* Whether all requests together took under half of that time, and no session was reopened. */
bool search_server_was_idle(const Tally *tally, int64_t duration_ns);

/* 0 when the search is over. */
double search_next_rate(const RateSearch *search);

/* The step with the highest rate that passed, or NULL. */
const SearchStep *search_best(const RateSearch *search);

/* The step with the lowest rate above the best one's, or NULL. */
const SearchStep *search_ceiling(const RateSearch *search);

/* Whether the best step and the ceiling are within 5% of each other. */
bool search_has_converged(const RateSearch *search);

/* What made the ceiling fail. */
SearchLimit search_limit(const RateSearch *search);

/* Copies the steps, from the lowest rate to the highest. */
void search_sort_steps(const RateSearch *search, SearchStep *sorted);
