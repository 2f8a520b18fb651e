#include "run/job_plan_text.h"

#include <inttypes.h>

#include "client/one_service.h"
#include "console/log.h"
#include "console/units.h"
#include "verify/probe_tree.h"
#include "workload/footprint.h"

enum { MAX_LISTED_ROOTS = 10, MAX_LISTED_STAGES = 20 };

static void print_open_loop(const Job *job)
{
    const EngineSettings *engine = &job->engine;
    const Schedule *schedule = &engine->schedule;
    if (job_is_scenario(job))
        log_line("Open loop of iterations: %s arrivals, workers: %zu, threads: %zu",
                 schedule->is_poisson ? "Poisson" : "uniform", engine->workers, engine->threads);
    else
        log_line("Open loop: %s arrivals, up to %zu in flight on a session, threads: %zu",
                 schedule->is_poisson ? "Poisson" : "uniform", engine->pipeline_depth,
                 engine->threads);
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

static void print_copies_and_loops(const Job *job)
{
    const ReplaySettings *replay = &job->replay.settings;
    if (copies_have_folders(&replay->copies))
        log_line("Copies: %zu of %zu, threads: %zu", replay->copies.count, replay->copies.total,
                 job->engine.threads);
    if (replay->loop_count > 1)
        log_line("Loops: %" PRIu64 ", with the clock stopped between them", replay->loop_count);
    else if (replay->loop_count == 0)
        log_line("Loops: until a limit, with the clock stopped between them");
}

static void print_limits(const Job *job)
{
    const EngineSettings *engine = &job->engine;
    const ReplaySettings *replay = &job->replay.settings;
    if (engine_is_open_loop(engine))
        print_open_loop(job);
    else if (!job->has_load)
        log_line("Verification: alone, without a load");
    else if (job_is_scenario(job))
        log_line("Workers: %zu, threads: %zu", engine->workers, engine->threads);
    else if (!job_is_replay(job))
        log_line("Concurrency: %zu, pipeline depth: %zu, threads: %zu", engine->workers,
                 engine->pipeline_depth, engine->threads);
    else if (replay->speed > 0)
        log_line("Pace: the recorded pace times %g", replay->speed);
    else
        log_line("Pace: flat out, with up to %zu requests in flight on a session",
                 replay->max_in_flight);
    if (job_is_replay(job))
        print_copies_and_loops(job);
    if (job->endpoints.chroot.size)
        log_line("Chroot: all paths are below %.*s", BYTES_SHOWN(job->endpoints.chroot));
    if (engine->warmup_ns)
        log_line("Warm-up: %g s", clock_seconds(engine->warmup_ns));
    if (engine->iterations)
        log_line("Iterations: %" PRIu64, engine->iterations);
    if (engine->time_limit_ns)
        log_line("Time limit: %g s", clock_seconds(engine->time_limit_ns));
    if (job_is_endless(job))
        log_line("No limit is set: the run goes on until Ctrl-C");
    if (!job->has_load)
        return;
    if (job->verifies)
        log_line("Verification: beside the load");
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
    log_detail("---- Parsing setup ----");
    if (job->private_root[0]) {
        log_line("Nodes: %" PRIu64 ", in the private root %s, which is %s afterwards",
                 job->workload.setup.node_count,
                 job->flags.series.round && !job->flags.no_cleanup ? PRIVATE_ROOT_PREFIX "*"
                                                                   : job->private_root,
                 job->flags.no_cleanup ? "left" : "removed");
        return;
    }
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

static void add_own_nodes(const Job *job, PathList *phrases)
{
    if (job->endpoints.count > 1 && job_may_write(job))
        path_list_add(phrases, bytes_of(PROBE_NODE_PREFIX "*: an ephemeral node, for a moment"));
    if (job->endpoints.count > 1 && job_may_write(job) && job->endpoints.allows_down)
        path_list_add(phrases, bytes_of(PROBE_NODE_PREFIX "*: an empty node, if a host is down"));
    if (job->verifies)
        path_list_add(phrases, bytes_of(PROBE_TREE_PREFIX "*: a small tree, for the probes"));
    if (job->engine.shard.count > 1)
        path_list_add(phrases, bytes_of(SHARD_NODE_PREFIX "*: an ephemeral node of each shard"));
}

static void print_writes_outside(const Job *job)
{
    PathList roots = {0}, phrases = {0};
    path_list_add_all(&roots, &job->roots);
    path_list_sort(&roots);
    if (job_has_planned_tree(job))
        replay_job_describe_outside(&job->replay, &roots, &phrases);
    if (!job_is_replay(job))
        footprint_describe_outside(&job->workload, &roots, &phrases);
    if (job_is_scenario(job) && job->roots.count && job->flags.force)
        path_list_add(&phrases, bytes_of("wherever the script does, as --force is given"));
    if (job_script_has_private_root(job))
        path_list_add(&phrases,
                      bytes_of(PRIVATE_ROOT_PREFIX "*: a private root, which is the script's /"));
    if (job->flags.dry_run)
        add_own_nodes(job, &phrases);
    path_list_sort_unique(&phrases);
    size_t limit = job->flags.dry_run ? SIZE_MAX : MAX_LISTED_ROOTS;
    if (phrases.count)
        log_line("Outside the setup's roots, the run may write:");
    for (size_t i = 0; i < phrases.count && i < limit; i++) {
        Bytes phrase = path_list_get(&phrases, i);
        log_line("  %.*s", (int)phrase.size, phrase.data);
    }
    if (phrases.count > limit)
        log_line("  and %zu more; --dry-run lists them all", phrases.count - limit);
    path_list_free(&roots);
    path_list_free(&phrases);
}

static void describe_load(Buffer *out, const Job *job)
{
    const EngineSettings *engine = &job->engine;
    if (job->goals.finds_max_rate)
        buffer_printf(out, "a search for the highest rate, in steps");
    else if (engine->schedule.stage_count)
        buffer_printf(out, "rates in %zu stages", engine->schedule.stage_count);
    else if (engine_is_open_loop(engine))
        buffer_printf(out, "%s a second", units_rate(engine->schedule.rate).text);
    else if (job_is_replay(job) && job->replay.settings.speed > 0)
        buffer_printf(out, "at speed %g", job->replay.settings.speed);
    else if (job_is_replay(job))
        buffer_printf(out, "flat out");
    else
        buffer_printf(out, "%zu worker%s", job->has_load ? engine->workers : 0,
                      engine->workers == 1 && job->has_load ? "" : "s");
    buffer_printf(out, ", %zu session%s", job->endpoints.total_sessions,
                  job->endpoints.total_sessions == 1 ? "" : "s");
    if (engine->iterations)
        buffer_printf(out, ", %s iterations", units_count(engine->iterations).text);
    if (engine->time_limit_ns)
        buffer_printf(out, ", %s%g s", engine->iterations || job_is_replay(job) ? "at most " : "",
                      clock_seconds(engine->time_limit_ns));
    if (job_is_endless(job))
        buffer_printf(out, ", until Ctrl-C");
    if (engine->warmup_ns)
        buffer_printf(out, ", after a warm-up of %g s", clock_seconds(engine->warmup_ns));
}

/* What it is run on, and what it may change. The runs of a series differ in the rest. */
static void print_brief_plan(const Job *job)
{
    if (job_has_planned_tree(job))
        replay_job_print_plan(&job->replay);
    Buffer line = {0};
    buffer_printf(&line, "%s on ",
                  job->name              ? job->name
                  : job_is_scenario(job) ? job->scenario.settings.name
                  : job_is_replay(job)   ? "Replay"
                  : job->has_load        ? "Load"
                                         : "Verification");
    endpoints_describe(&job->endpoints, &line);
    if (job->flags.launch.is_shard)
        buffer_printf(&line, ", as shard %zu of %zu", job->engine.shard.index,
                      job->engine.shard.count);
    buffer_printf(&line, ": ");
    describe_load(&line, job);
    if (!job->flags.series.round)
        log_line("%s", buffer_text(&line));
    buffer_free(&line);
    print_writes_outside(job);
    print_setup(job);
}

void job_print_plan(const Job *job)
{
    if (log_is_brief()) {
        print_brief_plan(job);
        return;
    }
    if (job_has_planned_tree(job))
        replay_job_print_plan(&job->replay);
    if (!job_is_replay(job) && job->engine.shard.index)
        log_line("Generator seed: derived from shard 0's");
    else if (!job_is_replay(job) && (job->has_load || job->roots.count))
        log_line("Generator seed: %" PRIu64, job->workload.seed);
    if (job_is_scenario(job))
        scenario_job_print_plan(&job->scenario);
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
    print_writes_outside(job);
    print_setup(job);
}
