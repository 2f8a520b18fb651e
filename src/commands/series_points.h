/* Before a series runs: each point's config is read and checked, and its warnings are printed. */
#pragma once

#include "commands/series.h"

typedef struct {
    json_object *values; /* its `series.values` */
    int64_t expected_ns; /* how long a run takes; 0 if that is not known */
    bool has_given_seed;
    bool leaves_nodes;   /* it may create some outside its roots */
    bool has_new_places; /* no earlier point wipes and writes the same ones */
} PointFacts;

typedef struct {
    PointFacts *items;
    size_t count;
    char *html_path; /* may be NULL */
    bool has_gate;   /* a threshold or a verification */
} SeriesPoints;

/*
 * `points` must start zeroed, and be freed in any case. A dry run prints the plan of each point
 * that has new places.
 */
bool series_points_check(SeriesPoints *points, const SeriesRequest *request, const SeriesPlan *plan,
                         Error *error);
void series_points_free(SeriesPoints *points);
