#include "run/test_data.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/interrupt.h"
#include "client/batch.h"
#include "client/one_service.h"
#include "console/log.h"
#include "run/impacts.h"
#include "workload/footprint.h"
#include "workload/setup_tree.h"

/* Long enough for an election. */
#define CLEANUP_SEARCH_NS (5 * NS_PER_SECOND)
/* The result waits for these two. */
#define VERIFY_SEARCH_NS (2 * NS_PER_SECOND)
#define WIPE_UNDER_WAY_NS (1 * NS_PER_SECOND)
#define RECHECK_PAUSE_NS (50 * NS_PER_MS)

enum { CLEANUP_ATTEMPTS = 3 };

void test_data_free(TestData *data)
{
    tracked_roots_free(&data->own);
    free(data->marker);
}

static void begin_phase(const TestData *data, const char *title, uint64_t node_count)
{
    phase_view_begin(data->phase, data->pool, title, node_count);
}

/* ---- Before the load ---- */

static bool mark_for_down_endpoints(TestData *data, Error *error)
{
    EndpointList *endpoints = &data->job->endpoints;
    for (size_t i = 0; i < endpoints->count; i++) {
        if (!pool_is_down(data->pool, i) || !endpoints->items[i].addresses)
            continue;
        if (!data->marker && !one_service_place_marker(data->pool, &data->marker, error) &&
            !data->job->flags.force)
            return error_prefix(error,
                                "%s is down, and cannot be checked later for being of the same "
                                "service; leave it out, or pass --force",
                                endpoints->items[i].label);
        endpoints->items[i].required_marker = data->marker;
    }
    return true;
}

bool test_data_check_endpoints(TestData *data, Error *error)
{
    Job *job = data->job;
    if (!job_may_write(job))
        return true;
    Buffer foreign = {0};
    const char *first = pool_setup_session(data->pool)->home->label;
    bool ok = one_service_find_foreign(data->pool, &foreign, error) ||
              error_prefix(error, "checking that the endpoints are one service");
    data->has_foreign_endpoints = foreign.size > 0;
    if (ok && data->has_foreign_endpoints && job->flags.force)
        log_line("Warning: the tree of %s is not on %s. Only the first is checked for live data, "
                 "set up and cleaned up",
                 first, buffer_text(&foreign));
    else if (ok && data->has_foreign_endpoints)
        ok = error_set(error,
                       "the endpoints are not one service: the tree of %s is not on %.600s. Give "
                       "only members of one cluster, or, to write to them all, pass --force",
                       first, buffer_text(&foreign));
    buffer_free(&foreign);
    job->endpoints.pins_sessions |= data->has_foreign_endpoints;
    job->endpoints.are_one_service = ok && !data->has_foreign_endpoints;
    data->checked_endpoint = pool_setup_session(data->pool)->home;
    /* Even by force: the clean-up and every judgement of lost data rely on one service. */
    return ok && (data->has_foreign_endpoints || mark_for_down_endpoints(data, error));
}

static bool pass_guard(const TestData *data, Impact impact, Session *session, Error *error)
{
    begin_phase(data, "Looking for live data", 0);
    impact.has_chroot = data->job->endpoints.chroot.size > 0;
    bool ok = guard_check(&impact, session, data->job->flags.force, error);
    impact_free(&impact);
    return ok;
}

/* What is wiped is the very tree that the guard has seen, and not one that follows it. */
static bool wipe(const TestData *data, const PathList *existing, Session *session, Error *error)
{
    Job *job = data->job;
    TrackedRoots old = {0};
    PathList kept = {0};
    for (size_t i = 0; i < existing->count; i++)
        tracked_roots_add(&old, path_list_get(existing, i), EXTENT_SUBTREE);
    bool ok = tracked_roots_inspect(&old, session, error) &&
              pass_guard(data, impact_of_wipe(job, existing), session, error) &&
              (job->flags.force || guard_check_root_names(existing, error));
    begin_phase(data, "Removing old test data", 0);
    ok = ok && tracked_roots_remove(&old, session, job->workload.setup.allow_remove_recursive,
                                    &kept, error);
    path_list_free(&kept);
    tracked_roots_free(&old);
    return ok;
}

static bool create_setup_tree(TestData *data, Session *session, Error *error)
{
    const Workload *workload = &data->job->workload;
    log_detail("---- Creating test data ----");
    PathList existing = {0};
    bool ok = subtree_select_existing(session, &data->job->roots, &existing, error) &&
              (existing.count == 0 || wipe(data, &existing, session, error));
    path_list_free(&existing);
    begin_phase(data, "Creating test data", workload->setup.node_count);
    ok = ok && setup_tree_create(&workload->setup, workload->seed, session, &data->own, error);
    if (!ok)
        return error_prefix(error, "setup");
    log_detail("---- Created test data ----");
    return true;
}

/* The other shards run the same load on the same tree, after shard 0 has passed. */
static bool prepare_load(TestData *data, Session *session, Error *error)
{
    Job *job = data->job;
    if (!workload_resolve_paths(&job->workload, session, error))
        return false;
    PathList own_roots = {0};
    path_list_add_all(&own_roots, &data->own.paths);
    path_list_sort(&own_roots);
    bool ok = job->engine.shard.index ||
              pass_guard(data, impact_of_load(job, &own_roots), session, error);
    path_list_free(&own_roots);
    return ok;
}

static bool prepare_planned_tree(TestData *data, Session *session, Error *error)
{
    ReplayJob *replay = &data->job->replay;
    bool is_forced = data->job->flags.force;
    if (!replay_job_examine(replay, &data->own, session, is_forced, error) ||
        !pass_guard(data, impact_of_replay(&replay->preparation), session, error))
        return false;
    const Preparation *preparation = &replay->preparation;
    if (preparation->fills_gaps && preparation->missing_nodes && !is_forced &&
        !guard_spare_system_roots(&preparation->existing, error))
        return false;
    begin_phase(data, "Preparing", 0);
    return replay_job_prepare(replay, &data->own, session, error);
}

static bool create_private_root(TestData *data, Session *session, Error *error)
{
    const char *root = data->job->private_root;
    if (data->job->flags.no_cleanup)
        log_line("Private root: %s, which is left afterwards", root);
    else
        log_detail("Private root: %s", root);
    PathList paths = {0};
    path_list_add(&paths, bytes_of(root));
    Batcher batcher;
    batcher_start(&batcher, session, OP_CREATE, error);
    batcher_create(&batcher, bytes_of(root), bytes_of(""));
    batcher_finish(&batcher);
    int32_t code = batcher.first_error;
    bool ok = (code == ZOK || error_code_is_session_fault(code)) &&
              tracked_roots_claim(&data->own, &paths, EXTENT_SUBTREE, code, session, error);
    path_list_free(&paths);
    return ok;
}

/* A script may change all that is below its roots. Those that the run has made hold nothing else.
 */
static bool prepare_scenario(TestData *data, Session *session, Error *error)
{
    Job *job = data->job;
    if (job_script_has_private_root(job))
        snprintf(job->private_root, sizeof job->private_root, PRIVATE_ROOT_PREFIX "%016" PRIx64,
                 data->run_token);
    if (job->engine.shard.index)
        return true;
    if (job_script_has_private_root(job))
        return create_private_root(data, session, error);
    PathList existing = {0};
    bool ok =
        !job->flags.no_setup || (subtree_select_existing(session, &job->roots, &existing, error) &&
                                 pass_guard(data, impact_of_scenario(job), session, error) &&
                                 (job->flags.force || guard_check_root_names(&existing, error)));
    path_list_free(&existing);
    return ok;
}

static bool may_remove_itself(const Job *job, Bytes root)
{
    return job_is_replay(job) ? preparation_may_remove(&job->replay.preparation, root)
                              : footprint_may_remove(&job->workload, root);
}

static void mark_lasting_roots(TestData *data, bool is_prepared)
{
    for (size_t i = 0; i < data->own.paths.count; i++)
        data->own.items[i].must_last =
            data->own.items[i].extent != EXTENT_NODE &&
            !(is_prepared && may_remove_itself(data->job, path_list_get(&data->own.paths, i)));
}

bool test_data_prepare(TestData *data, Error *error)
{
    Job *job = data->job;
    Session *session = pool_setup_session(data->pool);
    bool ok = job->flags.no_setup || job->engine.shard.index
                  ? workload_recall_tags(&job->workload, session, error)
                  : job->roots.count == 0 || create_setup_tree(data, session, error);
    begin_phase(data, "Preparing", 0);
    ok = ok && (!job_has_planned_tree(job) || prepare_planned_tree(data, session, error)) &&
         (job_is_replay(job) ||
          (job_is_scenario(job) ? prepare_scenario : prepare_load)(data, session, error));
    mark_lasting_roots(data, ok);
    return ok;
}

/* ---- After the load ---- */

static Session *find_session(const TestData *data, int64_t limit_ns, Error *error)
{
    return pool_find_live(data->pool, data->has_foreign_endpoints ? data->checked_endpoint : NULL,
                          clock_now_ns() + limit_ns, error);
}

static bool require_roots(const TestData *data, Error *error)
{
    const TrackedRoots *own = &data->own;
    size_t lost = tracked_roots_find_lost(own);
    return lost == SIZE_MAX ||
           error_set(error,
                     "the root %.*s was %s during the run, so the figures are not those of its "
                     "workload. %s",
                     BYTES_SHOWN(path_list_get(&own->paths, lost)),
                     own->items[lost].state == ROOT_REPLACED ? "wiped and made anew" : "removed",
                     data->suspects_data_loss
                         ? "The service seems to have lost data"
                         : "Most likely another run uses the same root; give each its own");
}

bool test_data_verify(TestData *data, bool has_missed_nodes, Error *error)
{
    Error ignored;
    Session *session =
        data->own.paths.count ? find_session(data, VERIFY_SEARCH_NS, &ignored) : NULL;
    int64_t end_ns = clock_now_ns() + (has_missed_nodes ? WIPE_UNDER_WAY_NS : 0);
    while (session && tracked_roots_inspect(&data->own, session, &ignored)) {
        bool is_intact = require_roots(data, error);
        /* Other shards may still be loading. */
        data->is_verified = !is_intact || data->job->engine.shard.count == 1;
        if (!is_intact || clock_now_ns() >= end_ns)
            return is_intact;
        io_loop_turn_for(&data->pool->loop, RECHECK_PAUSE_NS);
    }
    return true;
}

bool test_data_reset(TestData *data, int64_t *unserved_ns, Error *error)
{
    Preparation *preparation = &data->job->replay.preparation;
    for (int attempt = 0; attempt < CLEANUP_ATTEMPTS && !interrupt_received(); attempt++) {
        int64_t asked_ns = clock_now_ns();
        Session *session = find_session(data, RESET_SEARCH_NS, error);
        *unserved_ns += clock_now_ns() - asked_ns;
        if (!session || !replay_job_changes_tree(&data->job->replay))
            return session != NULL;
        if (!tracked_roots_inspect(&data->own, session, error))
            continue;
        if (!require_roots(data, error))
            return false;
        for (size_t i = 0; i < data->own.paths.count; i++) /* a later attempt finds them gone */
            data->own.items[i].must_last &= !preparation_is_reset_root(preparation, &data->own, i);
        if (preparation_remove_tree(preparation, &data->own, session, error) &&
            preparation_create_tree(preparation, &data->own, session, error)) {
            mark_lasting_roots(data, true);
            return true;
        }
    }
    return interrupt_received();
}

static void say_left(const char *how, const PathList *roots)
{
    Buffer names = {0};
    path_list_describe(roots, &names);
    if (roots->count)
        log_line("Left on the server, %s: %s", how, buffer_text(&names));
    buffer_free(&names);
}

static bool is_made_by_run(const void *context, Bytes path)
{
    const Job *job = context;
    return preparation_may_make(&job->replay.preparation, path) ||
           footprint_may_create(&job->workload, path);
}

static bool remove_own(TestData *data, Session *session, Error *error)
{
    Job *job = data->job;
    TrackedRoots *own = &data->own;
    if (job_has_planned_tree(job)) {
        preparation_index_nodes(&job->replay.preparation);
        own->filter = (PathFilter){is_made_by_run, job};
    }
    PathList kept = {0};
    bool ok = tracked_roots_remove(own, session, job->workload.setup.allow_remove_recursive, &kept,
                                   error);
    if (ok)
        say_left("for the sake of nodes that this run did not make", &kept);
    path_list_free(&kept);
    return ok;
}

/* A setup root goes with all below it, unless a system has moved in while the load ran. */
static bool check_setup_roots(TestData *data, Session *session, bool *is_live, Error *error)
{
    PathList roots = {0};
    tracked_roots_select_intact(&data->own, EXTENT_SUBTREE, &roots);
    Impact impact = impact_of_wipe(data->job, &roots);
    bool ok = data->job->flags.force || guard_check_briefly(&impact, session, is_live, error);
    impact_free(&impact);
    path_list_free(&roots);
    return ok;
}

bool test_data_clean_up(TestData *data, Error *error)
{
    if (data->own.paths.count == 0)
        return true;
    log_detail("---- Cleaning up test data ----");
    begin_phase(data, "Cleaning up", 0);
    bool ok = true, is_live = false;
    Error cause;
    for (int attempt = 0; attempt < CLEANUP_ATTEMPTS && !is_live; attempt++) {
        Session *session = find_session(data, CLEANUP_SEARCH_NS, &cause);
        if (!session)
            break;
        if (!tracked_roots_inspect(&data->own, session, &cause))
            continue;
        ok = ok && (data->is_verified || require_roots(data, error));
        data->is_verified = true;
        if (check_setup_roots(data, session, &is_live, &cause) && remove_own(data, session, &cause))
            return ok;
    }
    log_line("Warning: the clean-up failed: %s", cause.text);
    say_left("whole or in part", &data->own.paths);
    return ok;
}

void test_data_remove_marker(TestData *data)
{
    if (!data->marker)
        return;
    Error cause;
    Session *session = find_session(data, CLEANUP_SEARCH_NS, &cause);
    if (!session || !one_service_remove_marker(session, data->marker, &cause))
        log_line("Warning: the empty node %s is left on the server: %s", data->marker, cause.text);
}
