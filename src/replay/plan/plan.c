/*
 * Planning goes through these phases. Each keeps its own record for a node, which is valid from
 * that phase on and is freed after the last one that reads it.
 *
 *   Phase                 File             For each node   Read until
 *   1. read and sort      spool.c          Node            the end
 *   2. scan               counters.c       CounterNode     the starting tree is made
 *   3. write the script   upcoming.c       AccessQueue     the script is written
 *                         script_writer.c  LastUses        the script is written
 *                         model.c          ModelNode       the starting tree is made
 *                         emitter.c        WriteTargets    the end
 *   4. collect            start_tree.c and log_writes.c make the rest of the plan from those
 */
#include "replay/plan/plan.h"

#include <unistd.h>

#include "base/file.h"
#include "replay/plan/order.h"
#include "replay/plan/snapshot_hints.h"

/* What the phases hand on to each other. */
typedef struct {
    Spool spool;
    Counters counters;
    Model model;
    WriteTargets targets;
} Phases;

static bool write_script(Script *script, Phases *phases,
                         void (*on_progress)(void *context, double fraction), void *context,
                         Error *error)
{
    script->fd = file_open_temporary(error);
    if (script->fd < 0)
        return false;
    Spool *spool = &phases->spool;
    phases->model = model_start(&spool->nodes);
    Emitter emitter = {.model = &phases->model,
                       .targets = &phases->targets,
                       .orders_sets = spool_has_exact_order(spool),
                       .writer = script_writer_start(script, spool->first_request_us)};
    bool ordered = order_requests(spool, &phases->counters, &emitter, on_progress, context, error);
    return emitter_finish(&emitter, spool->sessions, spool->last_request_us, error) && ordered;
}

bool replay_plan_make(ReplayPlan *plan, LogRows *log, const SnapshotTree *snapshot,
                      const ReplaySettings *settings,
                      void (*on_progress)(void *context, double fraction), void *context,
                      Error *error)
{
    *plan = (ReplayPlan){.script = {.fd = -1, .window_steps = settings->window_steps}};
    Phases phases = {.spool = {.prefix_bytes = copies_longest_prefix(&settings->copies)}};
    Spool *spool = &phases.spool;
    bool ok = spool_read(spool, log, error) && counters_scan(&phases.counters, spool, error);
    if (ok && snapshot)
        snapshot_hints_apply(snapshot, spool, &phases.counters);
    ok = ok && write_script(&plan->script, &phases, on_progress, context, error);
    if (ok)
        start_tree_build(&plan->tree, spool, &phases.counters, &phases.model, snapshot);
    model_free(&phases.model);
    counters_free(&phases.counters);
    memory_release_unused();
    if (ok)
        log_writes_collect(&plan->writes, &spool->nodes, &phases.targets);
    plan->request_count = spool->request_count - spool->opening_count;
    plan->session_count = HASH_COUNT(spool->sessions);
    plan->oversized = spool->oversized;
    plan->span_us = spool->last_request_us - spool->first_request_us;
    plan->has_times = spool->first_request_us != 0;
    write_targets_free(&phases.targets);
    spool_free(spool);
    return ok;
}

ReplayPlan replay_plan_of_snapshot(const SnapshotTree *snapshot)
{
    ReplayPlan plan = {.script = {.fd = -1}};
    start_tree_copy_snapshot(&plan.tree, snapshot);
    return plan;
}

void replay_plan_free(ReplayPlan *plan)
{
    if (plan->script.fd >= 0)
        close(plan->script.fd);
    start_tree_free(&plan->tree);
    log_writes_free(&plan->writes);
}
