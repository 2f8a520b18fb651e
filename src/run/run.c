#include "run/run.h"

#include <unistd.h>

#include "base/interrupt.h"
#include "client/four_letter.h"
#include "client/subtree.h"
#include "replay/player.h"
#include "report/log.h"
#include "report/terminal_report.h"
#include "report/text_report.h"
#include "run/measure.h"
#include "run/phase_view.h"
#include "run/rate_search.h"
#include "run/settings_json.h"
#include "run/shard_job.h"
#include "run/substitutes.h"
#include "workload/generator.h"
#include "workload/setup_tree.h"

/* Long enough for an election. */
#define CLEANUP_SEARCH_NS (5 * NS_PER_SECOND)

enum { CLEANUP_ATTEMPTS = 3, MAX_NAMED_ROOTS = 10 };

typedef struct {
    Job *job;
    Pool pool;
    Result result;
    PhaseView phase;
    Search search;
    Meeting *meeting;   /* NULL when running alone */
    PathList own_roots; /* what this run may have put on the server, and so cleans up */
    bool loaded;
} Run;

static void describe_endpoint(EndpointResult *result, const Session *session)
{
    const Endpoint *endpoint = session_endpoint(session);
    result->dialect = session->dialect;
    result->server_version = endpoint->server_version[0] ? endpoint->server_version : NULL;
    if (session->dialect.is_keeper)
        result->server_kind = "ClickHouse Keeper";
    else
        result->server_kind = result->server_version ? "ZooKeeper" : "ZooKeeper-compatible";
    result->modes = endpoint->mode_names; /* no session is open without them all */
    Buffer line = {0};
    text_report_endpoint(&line, result);
    log_block(&line);
}

static bool connect_all(Run *run, Error *error)
{
    EndpointList *endpoints = &run->job->endpoints;
    log_line("---- Creating connections ----");
    if (!endpoints_resolve(endpoints, error) || !pool_init(&run->pool, endpoints, error))
        return false;
    phase_view_begin(&run->phase, &run->pool, "Connecting", 0);
    four_letter_identify(endpoints, &run->pool.loop);
    if (!pool_connect(&run->pool, error))
        return false;
    for (size_t i = 0; i < endpoints->count; i++)
        describe_endpoint(&run->result.endpoints[i], pool_first_session(&run->pool, i));
    return true;
}

/* All but shard 0 go on only once its tree is there. The wait may have cost sessions. */
static bool meet_shards(Run *run, Error *error)
{
    Job *job = run->job;
    Workload *workload = &job->workload;
    Terms terms = {run->result.shard.token, workload->seed,
                   shard_job_fingerprint(job->config, &job->replay.plan), workload->has_given_seed};
    run->meeting = meeting_open(&run->pool, &job->flags.launch, terms, job->shard_timeout_ns);
    if (!run->meeting)
        return true;
    log_line("Waiting for the other shards");
    phase_view_begin(&run->phase, &run->pool, "Waiting for the other shards", 0);
    bool have_met = meeting_gather(run->meeting, &terms);
    workload_adopt_seed(workload, job->config, terms.seed);
    run->result.seed = shard_seed(job->engine.shard, terms.seed);
    run->result.shard.token = terms.token;
    return have_met && pool_sync(&run->pool, error);
}

static bool create_test_data(Run *run, Session *session, Error *error)
{
    const Workload *workload = &run->job->workload;
    log_line("---- Creating test data ----");
    path_list_add_all(&run->own_roots, &run->job->roots);
    phase_view_begin(&run->phase, &run->pool, "Removing old test data", 0);
    if (!subtree_remove(session, &run->job->roots, workload->setup.allow_remove_recursive, error))
        return error_prefix(error, "setup");
    phase_view_begin(&run->phase, &run->pool, "Creating test data", workload->setup.node_count);
    if (!setup_tree_create(&workload->setup, workload->seed, session, error))
        return error_prefix(error, "setup");
    log_line("---- Created test data ----");
    return true;
}

static bool prepare(Run *run, Error *error)
{
    Job *job = run->job;
    Session *session = &run->pool.sessions[0];
    substitutes_note(&job->workload.requests, &run->pool);
    log_line("Preparing to run");
    if (job->flags.no_setup || job->engine.shard.index
            ? !workload_recall_tags(&job->workload, session, error)
            : job->roots.count && !create_test_data(run, session, error))
        return false;
    phase_view_begin(&run->phase, &run->pool, "Preparing", 0);
    bool has_paths = job_is_replay(job)
                         ? replay_job_prepare(&job->replay, session, &run->own_roots, error)
                         : workload_resolve_paths(&job->workload, session, error);
    if (!has_paths || !pool_sync(&run->pool, error))
        return false;
    log_line("Prepared");
    return true;
}

static bool measure(Run *run, const RequestSource *source, Error *error)
{
    const Job *job = run->job;
    run->loaded = true;
    phase_view_end(&run->pool);
    Reporting reporting = {.delay_ns = job->report_delay_ns,
                           .servers = job->polls_servers ? server_poll_create(&run->pool) : NULL,
                           .side_loop = run->meeting ? &run->pool.loop : NULL};
    bool ok = job->goals.finds_max_rate
                  ? rate_search_run(&job->engine, &run->pool, source, reporting.servers,
                                    &run->search, &run->result, error)
                  : measure_load(&job->engine, &run->pool, source, reporting, &run->result, error);
    server_poll_destroy(reporting.servers);
    return ok;
}

static bool load(Run *run, Error *error)
{
    Job *job = run->job;
    ReplayJob *replay = &job->replay;
    Player *player = NULL;
    if (job_is_replay(job) && !(player = player_create(&replay->plan.script, &replay->settings,
                                                       &run->pool, replay->result, error)))
        return false;
    RequestSource source = player ? player_source(player) : generator_open(&job->workload);
    bool ok = meeting_start_together(run->meeting) && measure(run, &source, error);
    if (player)
        player_destroy(player);
    else
        generator_close(&source);
    return ok;
}

static void warn_of_leftovers(const PathList *roots, const Error *cause)
{
    Buffer names = {0};
    for (size_t i = 0; i < roots->count && i < MAX_NAMED_ROOTS; i++)
        buffer_printf(&names, "%s%.*s", i ? ", " : "", BYTES_SHOWN(path_list_get(roots, i)));
    if (roots->count > MAX_NAMED_ROOTS)
        buffer_printf(&names, " and %zu more", roots->count - MAX_NAMED_ROOTS);
    log_line("Warning: the clean-up failed: %s", cause->text);
    log_line("Left on the server, whole or in part: %s", buffer_text(&names));
    buffer_free(&names);
}

static void clean_up(Run *run)
{
    const Job *job = run->job;
    log_line("---- Cleaning up test data ----");
    phase_view_begin(&run->phase, &run->pool, "Cleaning up", 0);
    Error error;
    for (int attempt = 0; attempt < CLEANUP_ATTEMPTS; attempt++) {
        Session *session = pool_find_live(&run->pool, clock_now_ns() + CLEANUP_SEARCH_NS, &error);
        if (!session)
            break;
        if (subtree_remove(session, &run->own_roots, job->workload.setup.allow_remove_recursive,
                           &error))
            return;
    }
    warn_of_leftovers(&run->own_roots, &error);
}

static void print_final_report(const Result *result)
{
    Terminal terminal = terminal_of(STDERR_FILENO);
    Buffer report = {0};
    if (terminal.is_interactive) {
        terminal_report(&report, terminal, result, false);
        buffer_put_u8(&report, '\n');
    } else {
        text_report_final(&report, result);
    }
    log_block(&report);
}

static Result start_result(const Job *job, const Error *error)
{
    const Launch *launch = &job->flags.launch;
    Result result = {.name = job->name,
                     .failure = error->text,
                     .timestamp_ms = clock_read_ns(CLOCK_REALTIME) / NS_PER_MS,
                     .seed = job->workload.seed,
                     .client_version = KEEPER_BENCH_VERSION,
                     .endpoints = memory_zeroed(job->endpoints.count, sizeof(EndpointResult)),
                     .endpoint_count = job->endpoints.count,
                     .threads = job->engine.threads,
                     .replay = job->replay.result};
    if (launch->is_shard) {
        result.shard =
            (ShardResult){launch->shard.index, launch->shard.count,   launch->run_id,
                          random_fresh_seed(), job->goals.thresholds, job->goals.threshold_count};
    } else {
        result.thresholds = job->goals.thresholds;
        result.threshold_count = job->goals.threshold_count;
    }
    tally_init(&result.tally, job->endpoints.count);
    for (size_t i = 0; i < job->endpoints.count; i++)
        result.endpoints[i] = (EndpointResult){.host = job->endpoints.items[i].label,
                                               .sessions = job->endpoints.items[i].sessions};
    return result;
}

/* Before the load, an interrupt shows as a step that failed. Another shard's failure is one too. */
static bool conclude(Run *run, bool ok, Error *error)
{
    Result *result = &run->result;
    bool was_interrupted =
        run->loaded ? ok && result->status == RUN_INTERRUPTED : interrupt_received() != NULL;
    if (was_interrupted && meeting_failure(run->meeting)) {
        ok = error_set(error, "%s", meeting_failure(run->meeting));
    } else if (was_interrupted && !run->loaded) {
        log_line("Stopping launch of queries. %s received.", interrupt_received());
        result->status = RUN_INTERRUPTED;
        ok = true;
    }
    if (!ok)
        result->status = RUN_FAILED;
    meeting_report_end(run->meeting, result->status, error->text);
    for (size_t i = 0; i < result->endpoint_count; i++)
        result->endpoints[i].series = tally_select(&result->tally, ALL_KINDS, i);
    thresholds_judge(result);
    return ok;
}

static bool publish(Run *run, bool ok, Error *error)
{
    phase_view_end(&run->pool);
    if (run->loaded)
        print_final_report(&run->result);
    Error output_error;
    json_object *settings = settings_to_json(run->job->config);
    bool is_written = output_write(&run->job->output, &run->result, settings, &output_error);
    json_object_put(settings);
    if (is_written)
        return ok;
    return ok ? error_set(error, "%s", output_error.text)
              : error_prefix(error, "%s; before that", output_error.text);
}

static bool leave(Run *run, bool ok, Error *error)
{
    if (run->meeting)
        phase_view_begin(&run->phase, &run->pool, "Waiting for the other shards", 0);
    meeting_await_end(run->meeting);
    if (ok && meeting_failure(run->meeting))
        ok = error_set(error, "%s", meeting_failure(run->meeting));
    if (run->own_roots.count && !run->job->flags.no_cleanup)
        clean_up(run);
    meeting_await_last_cleanup(run->meeting);
    phase_view_end(&run->pool);
    meeting_close(run->meeting);
    pool_free(&run->pool);
    path_list_free(&run->own_roots);
    return ok;
}

Outcome run_job(Job *job, Error *error)
{
    Run run = {.job = job, .result = start_result(job, error)};
    bool ok = connect_all(&run, error) && meet_shards(&run, error) && prepare(&run, error) &&
              load(&run, error);
    ok = conclude(&run, ok, error);
    ok = publish(&run, ok, error);
    ok = leave(&run, ok, error);
    Outcome outcome = ok ? goals_outcome(&run.result, error) : OUTCOME_FAILED;
    result_free(&run.result);
    return outcome;
}
