/* The search for the highest rate: the steps so far, and which rate to try next. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_SEARCH_STEPS = 32 };

typedef enum {
    STEP_PASSED,
    STEP_HAD_ERRORS,
    STEP_NOT_ACHIEVED,
    STEP_MISSED_THRESHOLD,
    STEP_VERDICT_COUNT
} StepVerdict;

typedef enum {
    LIMIT_UNKNOWN,
    LIMIT_SERVER,
    LIMIT_THRESHOLDS,
    LIMIT_ERRORS,
    LIMIT_CLIENT,
    LIMIT_MAX_IN_FLIGHT,
    LIMIT_COUNT
} SearchLimit;

/* As the JSON has them. */
extern const char *const STEP_VERDICT_NAMES[STEP_VERDICT_COUNT];
extern const char *const SEARCH_LIMIT_NAMES[LIMIT_COUNT];

typedef struct {
    double offered_rate, achieved_rate;
    double due_rate; /* of the arrivals really drawn, which it must achieve */
    double p50_ms, p99_ms, p999_ms, service_p50_ms; /* NAN without a successful request */
    uint64_t errors, unsent;
    StepVerdict verdict;
    const char *missed; /* the first threshold that it missed, or NULL; borrowed */
    bool is_saturated;
    bool was_held_back; /* many requests waited for room */
} SearchStep;

/* Start with the three rates alone set. */
typedef struct {
    double first_rate, min_rate, max_rate;
    SearchStep steps[MAX_SEARCH_STEPS];
    size_t step_count;
    SearchLimit limit; /* as search_limit told when it ran */
} Search;

/* 0 when the search is over. */
double search_next_rate(const Search *search);

/* The step with the highest rate that passed, or NULL. */
const SearchStep *search_best(const Search *search);

/* The step with the lowest rate above the best one's, or NULL. */
const SearchStep *search_ceiling(const Search *search);

/* Whether the best step and the ceiling are within 5% of each other. */
bool search_has_converged(const Search *search);

/* What made the ceiling fail. */
SearchLimit search_limit(const Search *search);

/* Copies the steps, from the lowest rate to the highest. */
void search_sort_steps(const Search *search, SearchStep *sorted);
