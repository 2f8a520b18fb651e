/* The runs that --sweep, --repeat and --against ask for. Each round runs every point once. */
#pragma once

#include "config/assign.h"

enum { MAX_SWEEPS = 4, MAX_SERIES_POINTS = 1000, MAX_SERIES_RUNS = 10000, AGAINST_ROUNDS = 3 };

/* As they were typed. */
typedef struct {
    const Assignment *sweeps; /* each value is a list */
    size_t sweep_count;
    const char *repeat;  /* may be NULL */
    const char *against; /* the new side's hosts, between commas; may be NULL */
} SeriesFlags;

/* It points into the flags. */
typedef struct {
    SeriesFlags flags;
    const char **values[MAX_SWEEPS];
    size_t value_counts[MAX_SWEEPS];
    size_t point_count, round_count;
    Arena arena;
} SeriesPlan;

/* Free the plan in any case. */
bool series_plan_make(SeriesPlan *plan, SeriesFlags flags, Error *error);
void series_plan_free(SeriesPlan *plan);

/* The swept values, then the hosts of a new side. There is room for one more. */
typedef struct {
    Assignment items[MAX_SWEEPS + 2];
    size_t count;
    bool is_new_side;
} SeriesPoint;

/* The last sweep changes fastest. A point of the new side directly follows that of the base. */
SeriesPoint series_plan_point(const SeriesPlan *plan, size_t index);
