/* What a series asks of each of its points, so that none fails an hour in for a typing mistake. */
#pragma once

#include "run/job.h"
#include "run/series_plan.h"

/* The key of `series.values` that --against adds, and its values. */
#define SIDE_KEY "side"
#define BASE_SIDE "base"
#define NEW_SIDE "new"

/* `job` has been read from the config that the point's nodes are of. */
bool series_check_point(const Job *job, const SeriesPlan *plan, const SeriesPoint *point,
                        Error *error);

/* Of the two sides of one point of --against. Names them, and prints warnings. */
bool series_check_sides(const Job *base, const Job *changed, const char *hosts, Error *error);

/* The point's `series.values`, which the caller owns. */
json_object *series_point_values(const SeriesPlan *plan, const SeriesPoint *point);
