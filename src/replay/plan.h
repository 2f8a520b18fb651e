/* From a log to all that a replay needs, with no server involved. */
#pragma once

#include "replay/script.h"
#include "replay/settings.h"
#include "replay/start_tree.h"

typedef struct {
    Script script;
    StartTree tree;
    uint64_t request_count, session_count;
    Oversized oversized;
    int64_t span_us;
    bool has_times;
} ReplayPlan;

/* `on_progress` gets the fraction of the requests that are planned. Free the plan in any case. */
bool replay_plan_make(ReplayPlan *plan, LogRows *log, const ReplaySettings *settings,
                      void (*on_progress)(void *context, double fraction), void *context,
                      Error *error);
void replay_plan_free(ReplayPlan *plan);
