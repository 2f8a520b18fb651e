#include "run/replay_job.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "console/log.h"
#include "run/log_reading.h"

static void show_planning(void *reading, double fraction)
{
    if (progress_is_due(&((LogReading *)reading)->progress))
        progress_draw("Planning the replay", fraction, "%.0f%%", 100 * fraction);
}

static ReplayInputs keep_inputs(ReplayJob *job, const LogInputs *inputs)
{
    ReplayInput *items = arena_alloc(&job->arena, inputs->count * sizeof *items);
    for (size_t i = 0; i < inputs->count; i++) {
        const LogInput *input = &inputs->items[i];
        items[i] =
            (ReplayInput){arena_copy(&job->arena, bytes_of(log_file_name(input->path))),
                          arena_copy(&job->arena, bytes_of(input->format)), input->rows,
                          input->first_us / 1000, (double)(input->last_us - input->first_us) / 1e6};
    }
    return (ReplayInputs){items, inputs->count};
}

static void start_result(ReplayJob *job, const LogRows *log)
{
    size_t copy_count = job->settings.copies.count;
    ReplayResult *result = job->result = memory_zeroed(1, sizeof *result);
    result->inputs = keep_inputs(job, &log->inputs);
    result->copies = copy_count;
    result->log_requests = job->plan.request_count * copy_count;
    result->sessions = job->plan.session_count * copy_count;
    result->speed = job->settings.speed;
    for (SkipReason reason = 0; reason < SKIP_REASON_COUNT; reason++)
        result->skips[reason] =
            (SkipCount){SKIP_REASONS[reason].key, log->skips.requests[reason] * copy_count};
}

static void describe_log(ReplayJob *job, const LogRows *log)
{
    const ReplayPlan *plan = &job->plan;
    Buffer *out = &job->description;
    log_reading_describe_inputs(log, out);
    buffer_printf(out,
                  "To replay: %" PRIu64 " requests of %" PRIu64 " sessions, recorded over %.3f s\n",
                  plan->request_count, plan->session_count, (double)plan->span_us / 1e6);
    log_reading_describe_skips(&log->skips, "Skipped", out);
    buffer_printf(out, "Starting tree: %zu nodes; repairs planned: %" PRIu64 "\n",
                  plan->tree.paths.count, plan->script.repair_count);
}

static void describe_snapshot(ReplayJob *job)
{
    const StartTree *tree = &job->plan.tree;
    Buffer *out = &job->description;
    buffer_printf(out, "Start tree: ");
    text_append_printable(out, bytes_of(job->snapshot.name));
    buffer_printf(out, ": %s's snapshot, %" PRIu64 " nodes", job->snapshot.server,
                  tree->snapshot_nodes);
    if (tree->left_out_nodes)
        buffer_printf(out,
                      "; %" PRIu64 " more are left out, as the log shows that they were not "
                      "there at its start",
                      tree->left_out_nodes);
    buffer_printf(out, "\n");
}

static bool plan_log(ReplayJob *job, const SnapshotTree *snapshot, Error *error)
{
    LogReading reading;
    log_reading_start(&reading, job->flags.source);
    bool ok = replay_plan_make(&job->plan, &reading.log, snapshot, &job->settings, show_planning,
                               &reading, error);
    if (ok) {
        describe_log(job, &reading.log);
        start_result(job, &reading.log);
    }
    log_reading_free(&reading);
    if (ok && job->plan.request_count == 0)
        return error_set(error, "the log has no request that can be sent; "
                                "'keeper-bench inspect' shows what it holds and what is skipped");
    if (ok && job->settings.speed > 0 && !job->plan.has_times)
        return error_set(error,
                         "--speed needs the column request_event_time, and this log has no times");
    return ok;
}

bool replay_job_plan(ReplayJob *job, Error *error)
{
    const char *snapshot_path = job->settings.start_tree;
    if (snapshot_path && !snapshot_file_open(&job->snapshot, snapshot_path, error))
        return error_prefix(error, "the start tree");
    SnapshotTree *snapshot = snapshot_path ? &job->snapshot.image.tree : NULL;
    job->is_planned = true;
    job->preparation = (Preparation){.plan = &job->plan,
                                     .copies = &job->settings.copies,
                                     .creates_tree = !job->flags.no_prepare,
                                     .fills_gaps = snapshot != NULL};
    if (job->flags.source.path_count == 0)
        job->plan = replay_plan_of_snapshot(snapshot);
    else if (!plan_log(job, snapshot, error))
        return false;
    if (snapshot) {
        describe_snapshot(job);
        tree_free(snapshot); /* the plan needs only the content */
    }
    return true;
}

void replay_job_free(ReplayJob *job)
{
    if (job->is_planned)
        replay_plan_free(&job->plan);
    replay_result_destroy(job->result);
    arena_free(&job->arena);
    buffer_free(&job->description);
    preparation_free(&job->preparation);
    snapshot_file_free(&job->snapshot);
}

void replay_job_print_plan(const ReplayJob *job)
{
    Buffer text = {0};
    buffer_append(&text, buffer_bytes(&job->description));
    log_block(&text);
    const PathList *roots = &job->plan.tree.roots;
    if (roots->count) {
        Bytes root = copies_place(&job->settings.copies, 0, path_list_get(roots, 0), &text);
        log_line("The %s below %.*s%s", job->result ? "log works" : "start tree lies",
                 BYTES_SHOWN(root),
                 roots->count > 1 || job->settings.copies.count > 1 ? " and other roots" : "");
        buffer_free(&text);
    }
    const Oversized *oversized = &job->plan.oversized;
    if (oversized->count)
        log_line("Warning: requests above 1 MB: %" PRIu64 ", the first in row %" PRIu64
                 ", the largest of %zu bytes. A server hangs up on a request above its limit: "
                 "jute.maxbuffer in ZooKeeper, 1 MB by default, or max_request_size in Keeper",
                 oversized->count, oversized->first_row, oversized->largest_bytes);
}

static void add_phrase(PathList *phrases, const PathList *roots, Bytes path, const char *words)
{
    if (path_list_sorted_covers(roots, path))
        return;
    Buffer phrase = {0};
    buffer_append(&phrase, path);
    buffer_printf(&phrase, ": %s", words);
    path_list_add(phrases, buffer_bytes(&phrase));
    buffer_free(&phrase);
}

static void describe_top_nodes(const ReplayJob *job, const PathList *roots, PathList *phrases)
{
    const PathList *paths = &job->plan.tree.paths, *written = &job->plan.writes.roots;
    const Copies *copies = &job->settings.copies;
    Buffer placed = {0};
    for (size_t i = 0; i < paths->count && !job->flags.no_prepare; i++) {
        Bytes path = path_list_get(paths, i);
        if (path_parent(path).size == 1 && !path_list_sorted_contains(written, path))
            add_phrase(phrases, roots, copies_place(copies, 0, path, &placed),
                       "created if absent, with nodes below it");
    }
    for (size_t i = 0; i < written->count; i++)
        add_phrase(phrases, roots, copies_place(copies, 0, path_list_get(written, i), &placed),
                   "the log writes there, or below it");
    buffer_free(&placed);
}

void replay_job_describe_outside(const ReplayJob *job, const PathList *roots, PathList *phrases)
{
    const Copies *copies = &job->settings.copies;
    Bytes prefix = copies->prefix;
    for (size_t end = 1; end <= prefix.size; end++)
        if (end == prefix.size || prefix.data[end] == '/')
            add_phrase(phrases, roots, (Bytes){prefix.data, end}, "created if absent");
    if (!copies_have_folders(copies)) {
        describe_top_nodes(job, roots, phrases);
        return;
    }
    Buffer folder = {0};
    for (size_t i = 0; i < copies->count; i++)
        add_phrase(phrases, roots, copies_place(copies, i, bytes_of(""), &folder),
                   "a copy of the log works below it");
    buffer_free(&folder);
}

bool replay_job_changes_tree(const ReplayJob *job)
{
    return job->plan.writes.created.count || job->plan.writes.removed.count;
}

static bool check_loops(const ReplayJob *job, Error *error)
{
    const Preparation *preparation = &job->preparation;
    return job->settings.loop_count == 1 || !replay_job_changes_tree(job) ||
           !(preparation->is_in_place || preparation->has_root_from_setup) ||
           error_set(error, "--loop must make the log's tree anew for each loop, but some of it is "
                            "there already; replay below a new path with --prefix");
}

bool replay_job_examine(ReplayJob *job, const TrackedRoots *own, Session *session, bool is_forced,
                        Error *error)
{
    Preparation *preparation = &job->preparation;
    if (!preparation_examine(preparation, own, session, error))
        return false;
    if (!job->result)
        return true;
    job->settings.spares_nodes = preparation->is_in_place && !is_forced;
    job->result->is_in_place = preparation->is_in_place;
    job->result->missing_nodes = preparation->fills_gaps ? 0 : preparation->missing_nodes;
    return check_loops(job, error) &&
           (!job->plan.script.has_ttl ||
            subtree_ask_for_ttl(session, &job->settings.has_server_ttl, error));
}

static void report_preparation(const ReplayJob *job)
{
    const Preparation *preparation = &job->preparation;
    size_t node_count = job->plan.tree.paths.count * job->settings.copies.count;
    Bytes existing = preparation->is_in_place
                         ? path_list_get(&preparation->roots, preparation->existing_root)
                         : bytes_of("");
    if (preparation->is_in_place && preparation->fills_gaps)
        log_line("%.*s is there already, so the load runs in place. Of the start tree's %zu nodes, "
                 "the %" PRIu64
                 " missing ones were created; the others keep their values, and stay",
                 BYTES_SHOWN(existing), node_count, preparation->prepared_nodes);
    else if (preparation->is_in_place)
        log_line(
            "%.*s is there already, so the replay runs in place and cleans nothing up. %" PRIu64
            " of the %zu nodes that it starts from are missing",
            BYTES_SHOWN(existing), preparation->missing_nodes, node_count);
    else if (preparation->fills_gaps)
        log_detail("Created the start tree: %" PRIu64 " nodes with %" PRIu64 " bytes, in %.3f s",
                   job->start_tree.nodes, job->start_tree.bytes,
                   clock_seconds(job->start_tree.duration_ns));
    else if (preparation->creates_tree)
        log_detail("Created the %" PRIu64 " nodes that the log starts from",
                   preparation->prepared_nodes);
}

bool replay_job_prepare(ReplayJob *job, TrackedRoots *own, Session *session, Error *error)
{
    Preparation *preparation = &job->preparation;
    int64_t start_ns = clock_now_ns();
    bool ok = preparation_create_tree(preparation, own, session, error);
    if (job->result)
        job->result->prepared_nodes = preparation->prepared_nodes;
    if (ok && job->settings.start_tree)
        job->start_tree = (StartTreeResult){true, preparation->prepared_nodes,
                                            preparation->prepared_bytes, clock_now_ns() - start_ns};
    if (ok)
        report_preparation(job);
    return ok;
}
