#include "replay/plan.h"

#include <unistd.h>

#include "base/file.h"
#include "replay/counters.h"
#include "replay/order.h"

static bool write_script(ReplayPlan *plan, Spool *spool,
                         void (*on_progress)(void *context, double fraction), void *context,
                         Error *error)
{
    plan->script.fd = file_open_temporary(error);
    if (plan->script.fd < 0)
        return false;
    Stage stage = {.model = {.nodes = &spool->nodes},
                   .writer = {.script = &plan->script, .origin_us = spool->first_request_us}};
    buffer_append(&stage.writer.out, bytes_of(SCRIPT_MAGIC));
    bool ordered = order_requests(spool, &stage, on_progress, context, error);
    return stage_finish(&stage, spool->sessions, spool->last_request_us, error) && ordered;
}

bool replay_plan_make(ReplayPlan *plan, LogRows *log, const ReplaySettings *settings,
                      void (*on_progress)(void *context, double fraction), void *context,
                      Error *error)
{
    *plan = (ReplayPlan){.script = {.fd = -1, .window_steps = settings->window_steps}};
    Spool spool = {.prefix_bytes = settings->prefix.size};
    bool ok = spool_read(&spool, log, error) && counters_survey(&spool, error) &&
              write_script(plan, &spool, on_progress, context, error);
    if (ok)
        start_tree_build(&plan->tree, &spool, settings->prefix);
    plan->request_count = spool.request_count;
    plan->session_count = HASH_COUNT(spool.sessions);
    plan->oversized = spool.oversized;
    plan->span_us = spool.last_request_us - spool.first_request_us;
    plan->has_times = spool.first_request_us != 0;
    spool_free(&spool);
    return ok;
}

void replay_plan_free(ReplayPlan *plan)
{
    if (plan->script.fd >= 0)
        close(plan->script.fd);
    start_tree_free(&plan->tree);
}
