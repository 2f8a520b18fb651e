#include "run/job_plan_text.h"

#include <inttypes.h>

#include "report/log.h"

enum { MAX_LISTED_ROOTS = 10, MAX_LISTED_STAGES = 20 };

static void print_open_loop(const Job *job)
{
    const EngineSettings *engine = &job->engine;
    const Schedule *schedule = &engine->schedule;
    log_line("Open loop: %s arrivals, up to %zu in flight on a session, threads: %zu",
             schedule->is_poisson ? "Poisson" : "uniform", engine->pipeline_depth, engine->threads);
    if (schedule->stage_count == 0)
        log_line("Rate: %.10g a second%s", schedule->rate,
                 job->goals.finds_max_rate
                     ? " for the search's first step; the times are each step's"
                     : "");
    for (size_t i = 0; i < schedule->stage_count && i < MAX_LISTED_STAGES; i++)
        log_line("Rate: from %.10g to %.10g a second over %g s", schedule->stages[i].from_rate,
                 schedule->stages[i].to_rate, schedule->stages[i].seconds);
    if (schedule->stage_count > MAX_LISTED_STAGES)
        log_line("  and %zu more stages", schedule->stage_count - MAX_LISTED_STAGES);
}

static void print_limits(const Job *job)
{
    const EngineSettings *engine = &job->engine;
    const ReplaySettings *replay = &job->replay.settings;
    if (engine_is_open_loop(engine))
        print_open_loop(job);
    else if (!job_is_replay(job))
        log_line("Concurrency: %zu, pipeline depth: %zu, threads: %zu", engine->workers,
                 engine->pipeline_depth, engine->threads);
    else if (replay->speed > 0)
        log_line("Pace: %g times the recorded one", replay->speed);
    else
        log_line("Pace: flat out, with up to %zu requests in flight on a session",
                 replay->max_in_flight);
    if (engine->warmup_ns)
        log_line("Warm-up: %g s", clock_seconds(engine->warmup_ns));
    if (engine->iterations)
        log_line("Iterations: %" PRIu64, engine->iterations);
    if (engine->time_limit_ns)
        log_line("Time limit: %g s", clock_seconds(engine->time_limit_ns));
    if (!engine->iterations && !engine->time_limit_ns && !job_is_replay(job))
        log_line("No limit is set: the run goes on until Ctrl-C");
    log_line("On a %s: %s", job_is_replay(job) ? "lost session" : "failed request",
             engine->continue_on_error   ? "count it and go on"
             : job->goals.finds_max_rate ? "fail the step"
                                         : "stop");
    for (size_t i = 0; i < job->goals.threshold_count; i++)
        log_line("Threshold: %s", job->goals.thresholds[i].expression);
}

static void print_setup(const Job *job)
{
    if (job->roots.count == 0 || job->engine.shard.index)
        return;
    log_line("---- Parsing setup ----");
    if (job->flags.no_setup) {
        log_line("Using the tree that is there, and leaving it");
        return;
    }
    log_line("Nodes: %" PRIu64 ". These roots are wiped before the run%s:",
             job->workload.setup.node_count,
             job->flags.no_cleanup ? ", and left afterwards" : " and after it");
    for (size_t i = 0; i < job->roots.count && i < MAX_LISTED_ROOTS; i++)
        log_line("  %.*s", BYTES_SHOWN(path_list_get(&job->roots, i)));
    if (job->roots.count > MAX_LISTED_ROOTS)
        log_line("  and %zu more", job->roots.count - MAX_LISTED_ROOTS);
}

void job_print_plan(const Job *job)
{
    if (job_is_replay(job))
        replay_job_print_plan(&job->replay);
    else if (job->engine.shard.index)
        log_line("Generator seed: derived from shard 0's");
    else
        log_line("Generator seed: %" PRIu64, job->workload.seed);
    Buffer requests = {0};
    request_mix_describe(&job->workload.requests, &requests);
    log_block(&requests);

    log_line("---- Run options ----");
    if (job->flags.launch.is_shard)
        log_line("Shard %zu of %zu in run '%s', by %s; the rate and iterations below are its part",
                 job->engine.shard.index, job->engine.shard.count, job->flags.launch.run_id,
                 job->flags.launch.origin);
    if (job->name)
        log_line("Name: %s", job->name);
    for (size_t i = 0; i < job->endpoints.count; i++) {
        const Endpoint *endpoint = &job->endpoints.items[i];
        Buffer wanted = {0};
        for (const char *const *mode = endpoint->mode_names; *mode; mode++)
            buffer_printf(&wanted, ", %s", *mode);
        log_line("Endpoint %s: sessions %zu%s; timeouts: connection %d ms, operation %d ms, "
                 "session %d ms",
                 endpoint->label, endpoint->sessions, buffer_text(&wanted),
                 endpoint->connection_timeout_ms, endpoint->operation_timeout_ms,
                 endpoint->session_timeout_ms);
        buffer_free(&wanted);
    }
    print_limits(job);
    if (job->output.path)
        log_line("Output: %s%s", job->output.path,
                 job->output.with_timestamp ? ", with a timestamp in the name" : "");
    print_setup(job);
}
