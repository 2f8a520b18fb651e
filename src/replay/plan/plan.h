/* From a log to all that a replay needs, with no server involved. */
#pragma once

#include "replay/plan/log_writes.h"
#include "replay/plan/start_tree.h"
#include "replay/script.h"
#include "replay/settings.h"

typedef struct {
    Script script;
    StartTree tree;
    LogWrites writes;
    uint64_t request_count, session_count;
    Oversized oversized;
    int64_t span_us;
    bool has_times;
} ReplayPlan;

/*
 * The plan is the same for every copy. `snapshot` may be NULL; what its nodes borrow must outlive
 * the plan. `on_progress` gets the fraction of the requests that are planned. Free the plan in any
 * case.
 */
bool replay_plan_make(ReplayPlan *plan, LogRows *log, const SnapshotTree *snapshot,
                      const ReplaySettings *settings,
                      void (*on_progress)(void *context, double fraction), void *context,
                      Error *error);

/* A plan without requests, for the start tree of another kind of load. */
ReplayPlan replay_plan_of_snapshot(const SnapshotTree *snapshot);

void replay_plan_free(ReplayPlan *plan);
