#include "run/replay_job.h"

#include <inttypes.h>
#include <stdlib.h>

#include "replay/site.h"
#include "report/log.h"
#include "run/log_reading.h"

static void show_planning(void *reading, double fraction)
{
    if (progress_is_due(&((LogReading *)reading)->progress))
        progress_draw("Planning the replay", fraction, "%.0f%%", 100 * fraction);
}

static void describe_plan(ReplayJob *job, const LogReading *reading)
{
    const ReplayPlan *plan = &job->plan;
    Buffer *out = &job->description;
    buffer_append(out, buffer_bytes(&reading->files));
    buffer_printf(out,
                  "To replay: %" PRIu64 " requests of %" PRIu64 " sessions, recorded over %.3f s\n",
                  plan->request_count, plan->session_count, (double)plan->span_us / 1e6);
    log_reading_describe_skips(&reading->log.skips, "Skipped", out);
    buffer_printf(out, "Starting tree: %zu nodes; repairs planned: %" PRIu64 "\n",
                  plan->tree.paths.count - plan->tree.prefix_levels, plan->script.repair_count);

    ReplayResult *result = job->result = memory_zeroed(1, sizeof *result);
    result->log_requests = plan->request_count;
    result->sessions = plan->session_count;
    result->speed = job->settings.speed;
    for (SkipReason reason = 0; reason < SKIP_REASON_COUNT; reason++)
        result->skips[reason] =
            (SkipCount){SKIP_REASONS[reason].key, reading->log.skips.requests[reason]};
}

bool replay_job_plan(ReplayJob *job, Error *error)
{
    LogReading reading;
    log_reading_start(&reading, job->flags.logs, job->flags.log_count);
    bool ok =
        replay_plan_make(&job->plan, &reading.log, &job->settings, show_planning, &reading, error);
    describe_plan(job, &reading);
    log_reading_free(&reading);
    if (ok && job->settings.speed > 0 && job->plan.request_count && !job->plan.has_times)
        return error_set(error,
                         "--speed needs the column request_event_time, and this log has no times");
    return ok;
}

void replay_job_free(ReplayJob *job)
{
    if (!job->result)
        return;
    replay_result_destroy(job->result);
    buffer_free(&job->description);
    replay_plan_free(&job->plan);
}

void replay_job_print_plan(const ReplayJob *job)
{
    Buffer text = {0};
    buffer_append(&text, buffer_bytes(&job->description));
    log_block(&text);
    const PathList *roots = &job->plan.tree.roots;
    if (roots->count)
        log_line("The log works below %.*s%s", BYTES_SHOWN(path_list_get(roots, 0)),
                 roots->count > 1 ? " and other roots" : "");
    const Oversized *oversized = &job->plan.oversized;
    if (oversized->count)
        log_line("Warning: requests above 1 MB: %" PRIu64 ", the first in row %" PRIu64
                 ", the largest of %zu bytes. A server hangs up on a request above its limit: "
                 "jute.maxbuffer in ZooKeeper, 1 MB by default, or max_request_size in Keeper",
                 oversized->count, oversized->first_row, oversized->largest_bytes);
}

bool replay_job_prepare(ReplayJob *job, Session *session, PathList *roots, Error *error)
{
    const StartTree *tree = &job->plan.tree;
    PathList ours = {0};
    path_list_sort(roots);
    Site site = {.setup_roots = roots,
                 .creates_tree = !job->flags.no_prepare,
                 .is_forced = job->flags.force};
    bool ok = site_prepare(&site, tree, session, &ours, error);
    path_list_add_all(roots, &ours);
    path_list_free(&ours);
    job->settings.spares_nodes = site.is_in_place && !site.is_forced;
    job->result->is_in_place = site.is_in_place;
    job->result->prepared_nodes = site.prepared_nodes;
    job->result->missing_nodes = site.missing_nodes;
    if (ok && site.is_in_place)
        log_line(
            "%.*s is there already, so the replay runs in place and cleans nothing up. %" PRIu64
            " of the %zu nodes that it starts from are missing",
            BYTES_SHOWN(path_list_get(&tree->roots, site.existing_root)), site.missing_nodes,
            tree->paths.count - tree->prefix_levels);
    else if (ok && site.creates_tree)
        log_line("Created the %" PRIu64 " nodes that the log starts from", site.prepared_nodes);
    return ok;
}
