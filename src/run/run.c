#include "run/run.h"

#include <unistd.h>

#include "base/interrupt.h"
#include "client/four_letter.h"
#include "console/log.h"
#include "report/terminal_report.h"
#include "report/text_report.h"
#include "run/live_line.h"
#include "run/measure.h"
#include "run/metrics_endpoint.h"
#include "run/periodic_report.h"
#include "run/phase_view.h"
#include "run/rate_search.h"
#include "run/replay_run.h"
#include "run/scenario_run.h"
#include "run/server_poll.h"
#include "run/settings_json.h"
#include "run/shard_job.h"
#include "run/substitutes.h"
#include "run/test_data.h"
#include "run/verify_job.h"
#include "workload/generator.h"

typedef struct {
    Job *job;
    Pool pool;
    Result result;
    PhaseView phase;
    RateSearch search;
    Barrier *barrier; /* NULL when running alone */
    TestData data;
    VerifyJob verify;
    ScenarioRun script;
    ReplayRun replay;
    MetricsEndpoint *metrics; /* NULL without --metrics-listen */
    bool loaded;
} Run;

static void describe_endpoint(EndpointResult *result, const Session *session)
{
    const Endpoint *endpoint = session_endpoint(session);
    result->dialect = session->dialect;
    result->server_version = endpoint->server_version[0] ? endpoint->server_version : NULL;
    result->server_kind = session_server_kind(session);
    result->modes = endpoint->mode_names; /* no session is open without them all */
    if (log_is_brief())
        return;
    Buffer line = {0};
    text_report_endpoint(&line, result);
    log_block(&line);
}

static bool resolve_all(EndpointList *endpoints, Error *error)
{
    for (size_t i = 0; i < endpoints->count; i++) {
        if (endpoint_resolve(&endpoints->items[i], error))
            continue;
        if (!endpoints->allows_down)
            return false;
        log_line("Warning: %s; names are looked up only once, so it gets no load", error->text);
    }
    return true;
}

static bool connect_all(Run *run, Error *error)
{
    EndpointList *endpoints = &run->job->endpoints;
    log_detail("---- Creating connections ----");
    if (!resolve_all(endpoints, error) || !pool_init(&run->pool, endpoints, error))
        return false;
    phase_view_begin(&run->phase, &run->pool, "Connecting", 0);
    four_letter_identify(endpoints, &run->pool.loop);
    if (!pool_connect(&run->pool, error))
        return false;
    for (size_t i = 0; i < endpoints->count; i++) {
        if (!pool_is_down(&run->pool, i))
            describe_endpoint(&run->result.endpoints[i], pool_first_session(&run->pool, i));
        else if (endpoints->items[i].addresses)
            log_line("Warning: %s is down, and gets load once it answers: %s",
                     endpoints->items[i].label, run->pool.why_down[i]);
    }
    return true;
}

/* Of the endpoints that were down at first, and came up during the load. */
static void describe_late_endpoints(Run *run)
{
    for (size_t i = 0; i < run->pool.session_count; i++) {
        const Session *session = &run->pool.sessions[i];
        EndpointResult *endpoint = &run->result.endpoints[session->endpoint_index];
        if (session->state == SESSION_READY && !endpoint->server_kind)
            describe_endpoint(endpoint, session);
    }
}

/* All but shard 0 go on only once its tree is there. The wait may have cost sessions. */
static bool await_shards(Run *run, Error *error)
{
    Job *job = run->job;
    Workload *workload = &job->workload;
    RunParameters parameters = {
        run->result.shard.token, workload->seed,
        shard_job_fingerprint(job->config, &job->replay.plan,
                              scenario_job_fingerprint(&job->scenario, &job->engine)),
        workload->has_given_seed};
    run->barrier = barrier_open(&run->pool, &job->flags.launch, parameters, job->shard_timeout_ns);
    if (!run->barrier)
        return true;
    log_line("Waiting for the other shards");
    phase_view_begin(&run->phase, &run->pool, "Waiting for the other shards", 0);
    bool have_arrived = barrier_await_arrival(run->barrier, &parameters);
    workload_adopt_seed(workload, job->config, parameters.seed);
    run->result.seed = shard_seed(job->engine.shard, parameters.seed);
    run->data.run_token = run->result.shard.token = parameters.token;
    return have_arrived && pool_sync(&run->pool, error);
}

static bool prepare(Run *run, Error *error)
{
    substitutes_note(&run->job->workload.requests, &run->pool);
    log_detail("Preparing to run");
    if (!test_data_prepare(&run->data, error) || !scenario_run_prepare(&run->script, error) ||
        (run->job->verifies && !verify_job_prepare(&run->verify, error)) ||
        !pool_sync(&run->pool, error))
        return false;
    log_detail("Prepared");
    return true;
}

static bool measure(Run *run, const RequestSource *source, Error *error)
{
    const Job *job = run->job;
    run->loaded = true;
    phase_view_end(&run->pool);
    ShardObserver shards = shard_job_observer(&run->pool);
    PeriodicReport report = periodic_report_make(job->report_delay_ns);
    ServerPoll *servers = job->polls_servers ? server_poll_create(&run->pool) : NULL;
    LiveLine live_line = live_line_make();
    Load load = {.settings = job->engine, .pool = &run->pool, .source = source};
    if (job_is_replay(job) && job->replay.settings.loop_count != 1) {
        load.prepare_next_part = replay_run_prepare_next_loop;
        load.context = &run->replay;
    }
    if (run->barrier)
        observers_add(&load.observers, &shards.observer);
    if (job->report_delay_ns && !job->goals.finds_max_rate && !log_is_brief())
        observers_add(&load.observers, &report.observer);
    if (servers)
        observers_add(&load.observers, server_poll_observer(servers));
    if (job->verifies)
        observers_add(&load.observers, &run->verify.observer);
    if (job_is_scenario(job))
        observers_add(&load.observers, &run->script.observer);
    if (run->metrics)
        observers_add(&load.observers, metrics_endpoint_observer(run->metrics));
    observers_add(&load.observers, &live_line.observer);
    bool ok = job->goals.finds_max_rate ? rate_search_run(&load, &run->search, &run->result, error)
                                        : measure_load(&load, &run->result, error);
    server_poll_destroy(servers);
    describe_late_endpoints(run);
    return ok;
}

static bool start(Run *run, Error *error)
{
    return barrier_start_together(run->barrier) && verify_job_start(&run->verify, error);
}

static bool verify_alone(Run *run, Error *error)
{
    if (!start(run, error))
        return false;
    run->loaded = true;
    phase_view_begin(&run->phase, &run->pool, "Verifying", 0);
    run->result.status = verify_job_wait(&run->verify, run->job->engine.time_limit_ns);
    return true;
}

static bool play_log(Run *run, Error *error)
{
    bool ok = replay_run_begin(&run->replay, &run->data, error) && start(run, error) &&
              measure(run, &run->replay.source, error);
    replay_run_end(&run->replay);
    return ok;
}

static bool apply_load(Run *run, Error *error)
{
    Job *job = run->job;
    if (job_is_replay(job))
        return play_log(run, error);
    RequestSource source = job_is_scenario(job)
                               ? scenario_source(job->scenario.scenario, PHASE_LOAD)
                               : generator_open(&job->workload);
    bool ok = start(run, error) && measure(run, &source, error);
    if (!job_is_scenario(job))
        generator_close(&source);
    return ok;
}

static void finish_verification(Run *run)
{
    if (!run->verify.verifier)
        return;
    phase_view_begin(&run->phase, &run->pool, "Finishing the verification", 0);
    verify_job_finish(&run->verify, &run->result.verification);
}

/* A lost root explains whatever else went wrong. A log or a script misses nodes anyway. */
static bool check_roots(Run *run, Error *error)
{
    const Tally *tally = &run->result.tally;
    bool has_missed_nodes = !job_is_replay(run->job) && !job_is_scenario(run->job) &&
                            tally->errors_by_code[error_code_index(ZNONODE)];
    run->data.suspects_data_loss =
        run->result.suspects_data_loss || run->result.verification.lost_writes;
    return test_data_verify(&run->data, has_missed_nodes, error);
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
                     .series = job->flags.series,
                     .replay = job->replay.result};
    if (launch->is_shard) {
        result.shard =
            (ShardResult){launch->shard.index, launch->shard.count,   launch->run_id,
                          random_fresh_seed(), job->goals.thresholds, job->goals.threshold_count};
    } else {
        result.thresholds = job->goals.thresholds;
        result.threshold_count = job->goals.threshold_count;
    }
    if (job_is_scenario(job))
        result.scenario = scenario_result(job->scenario.scenario);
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
    if (was_interrupted && barrier_failure(run->barrier)) {
        ok = error_set(error, "%s", barrier_failure(run->barrier));
    } else if (was_interrupted && !run->loaded) {
        log_line("Stopping launch of queries. %s received.", interrupt_received());
        result->status = RUN_INTERRUPTED;
        ok = true;
    }
    if (!ok)
        result->status = RUN_FAILED;
    result->start_tree = run->job->replay.start_tree;
    scenario_run_share_totals(&run->script, run->barrier);
    barrier_report_end(run->barrier, result->status, error->text);
    if (ok && run->loaded && !(ok = scenario_run_check(&run->script, run->barrier, error)))
        result->status = RUN_FAILED;
    scenario_run_conclude(&run->script, result);
    for (size_t i = 0; i < result->endpoint_count; i++)
        result->endpoints[i].series = tally_select(&result->tally, ALL_KINDS, i);
    thresholds_judge(result);
    return ok;
}

static bool publish(Run *run, bool ok, Error *error)
{
    phase_view_end(&run->pool);
    if (run->loaded && !run->result.series.round)
        print_final_report(&run->result);
    /* ClickHouse's stress tests start a run again only if it has left no result. */
    if (!run->loaded && !ok && run->job->flags.is_called_as_clickhouse)
        return false;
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
    if (run->barrier)
        phase_view_begin(&run->phase, &run->pool, "Waiting for the other shards", 0);
    barrier_await_end(run->barrier);
    if (ok && barrier_failure(run->barrier))
        ok = error_set(error, "%s", barrier_failure(run->barrier));
    verify_job_clean_up(&run->verify);
    Error later_error;
    if (!run->job->flags.no_cleanup)
        ok = test_data_clean_up(&run->data, ok ? error : &later_error) && ok;
    test_data_remove_marker(&run->data);
    pool_close_sessions(&run->pool); /* shard 0 would take their ephemeral nodes for live data */
    barrier_await_last_cleanup(run->barrier);
    phase_view_end(&run->pool);
    barrier_close(run->barrier);
    pool_free(&run->pool);
    test_data_free(&run->data);
    return ok;
}

Outcome run_job(Job *job, Error *error)
{
    MetricsEndpoint *metrics = NULL;
    if (job->flags.metrics_address && !(metrics = metrics_endpoint_open(job, error)))
        return OUTCOME_BAD_INPUT;
    Run run = {.job = job, .result = start_result(job, error), .metrics = metrics};
    run.data = (TestData){
        .job = job, .pool = &run.pool, .phase = &run.phase, .run_token = random_fresh_seed()};
    run.script = (ScenarioRun){.job = job, .pool = &run.pool, .phase = &run.phase};
    run.verify = (VerifyJob){.pool = &run.pool, .is_alone = !job->has_load};
    bool ok = connect_all(&run, error) && test_data_check_endpoints(&run.data, error) &&
              await_shards(&run, error) && prepare(&run, error) &&
              (job->has_load ? apply_load : verify_alone)(&run, error);
    finish_verification(&run);
    ok = check_roots(&run, error) && ok;
    ok = conclude(&run, ok, error);
    ok = publish(&run, ok, error);
    ok = leave(&run, ok, error);
    metrics_endpoint_close(metrics);
    Outcome outcome = goals_outcome(&run.result, !ok, error);
    result_free(&run.result);
    return outcome;
}
