/*
 * The part of a job that is planned from a log or a snapshot: its flags and plan, and its steps in
 * a run. With --start-tree alone, the plan has a tree and no requests.
 */
#pragma once

#include "client/pool.h"
#include "replay/preparation.h"
#include "result/result.h"
#include "snapshot/snapshot_file.h"

typedef struct {
    LogSource source; /* without paths, this is no replay */
    bool no_prepare;
} ReplayFlags;

/* A zeroed one may be freed. */
typedef struct {
    ReplayFlags flags;
    ReplaySettings settings;
    bool is_planned;
    SnapshotFile snapshot; /* of --start-tree */
    ReplayPlan plan;
    Preparation preparation;
    Buffer description;   /* of the inputs, printable */
    Arena arena;          /* of the result's inputs */
    ReplayResult *result; /* NULL without a log */
    StartTreeResult start_tree;
} ReplayJob;

/* Reads and plans the inputs, with progress on a terminal. Set `flags` and `settings` first. */
bool replay_job_plan(ReplayJob *job, Error *error);
void replay_job_free(ReplayJob *job);

void replay_job_print_plan(const ReplayJob *job);

/* Appends a phrase for each subtree outside the sorted roots that may be written. */
void replay_job_describe_outside(const ReplayJob *job, const PathList *roots, PathList *phrases);

/* Looks at the server, and writes nothing. `own` holds the setup's roots, if it has run. */
bool replay_job_examine(ReplayJob *job, const TrackedRoots *own, Session *session, bool is_forced,
                        Error *error);

/* Then creates the starting tree. `own` gains the roots that the clean-up may remove. */
bool replay_job_prepare(ReplayJob *job, TrackedRoots *own, Session *session, Error *error);

/* Whether a loop leaves other nodes than it found, so that the next needs the tree anew. */
bool replay_job_changes_tree(const ReplayJob *job);
