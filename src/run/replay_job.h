/* The replay's part of a job: its flags and plan, and its steps in a run. */
#pragma once

#include "client/pool.h"
#include "replay/plan.h"
#include "stats/replay_result.h"

typedef struct {
    const char *const *logs;
    size_t log_count; /* 0: this is no replay */
    bool no_prepare, force;
} ReplayFlags;

/* A zeroed one may be freed. */
typedef struct {
    ReplayFlags flags;
    ReplaySettings settings;
    ReplayPlan plan;
    Buffer description; /* of the log, printable */
    ReplayResult *result;
} ReplayJob;

/* Reads and plans the whole log, with progress on a terminal. Set `flags` and `settings` first. */
bool replay_job_plan(ReplayJob *job, Error *error);
void replay_job_free(ReplayJob *job);

void replay_job_print_plan(const ReplayJob *job);

/* `roots` holds the setup's, if it has run, and gains those that the clean-up may remove. */
bool replay_job_prepare(ReplayJob *job, Session *session, PathList *roots, Error *error);
