/* The runs on one side of a comparison. It keeps a few kilobytes of each, and no result. */
#pragma once

#include "base/path_list.h"
#include "compare/run_figures.h"
#include "config/defaults.h"

/* No text here is safe to print. The path is borrowed, and the rest is the side's. */
typedef struct {
    const char *path;
    uint64_t digest; /* of its JSON, however that is laid out */
    RunFigures figures;
    bool is_upstream, is_saturated, was_paused;
    size_t shard_count;
    const char *fault;   /* why it cannot vouch for a server, as in "was interrupted"; or NULL */
    const char *failure; /* the run's own message, or NULL */
    const char *workload_differences; /* from the side's `workload`, or NULL */
} ComparedRun;

/* What the runs that know it say. A run that reached no server knows no version. */
typedef struct {
    const char *first; /* NULL if no run knows */
    bool varies;
} SideFact;

/* A zeroed one is empty. */
typedef struct {
    ComparedRun *runs; /* no two are the same result */
    size_t count, capacity;
    PathList repeats; /* a sentence on each result that was given again */

    /* Of the first run that has settings and measured something; NULL without one. */
    json_object *workload;
    const char *workload_path;

    /* Of the first run that is of a sweep, such as "concurrency=4"; NULL without one. */
    const char *point, *point_path;

    SideFact hosts, servers;

    Arena arena;
} Side;

/*
 * A result that it has already counts once. It fails as run_figures_read does, and for a second
 * point of a series. Points that differ only in their seeds count as one.
 */
bool side_add(Side *side, const SavedResult *saved, TimingNames *timings,
              DefaultFinder *find_default, Error *error);
void side_free(Side *side);

/* The run with that digest, whatever its file's name; or NULL. */
const ComparedRun *side_find(Side side, uint64_t digest);

/* Of those that are not from ClickHouse's tool, the one with the middle p50; or NULL. */
const ComparedRun *side_middle_run(Side side);
