#include "run/job.h"

#include <inttypes.h>

#include "base/file.h"
#include "config/lookup.h"
#include "replay/player.h"
#include "report/log.h"
#include "run/rate_search.h"
#include "workload/setup_tree.h"

enum { MAX_LISTED_ROOTS = 10, MAX_LISTED_STAGES = 20 };

static void warn_of_storage(ConfigNode *root)
{
    ConfigNode *storage = config_child(root, "storage");
    if (storage)
        config_warn(storage, "ignored: it is for --storage, which works only inside ClickHouse");
}

/* One loop plays the recorded sessions, whatever `concurrency` and `threads` say. */
static void read_replay(Job *job)
{
    if (engine_is_open_loop(&job->engine)) {
        ConfigNode *root = job->config->root, *rate = config_find(root, "rate");
        config_reject(rate ? rate : root, "a replay takes no rate; set its pace with --speed");
    }
    job->replay.flags = job->flags.replay;
    job->replay.settings = replay_settings_read(job->config, job->engine.queue_depth);
    job->engine.workers = job->engine.pipeline_depth = job->engine.threads = 1;
    for (size_t i = 0; job->output.path && i < job->flags.replay.log_count; i++)
        if (file_is_same(job->output.path, job->flags.replay.logs[i]))
            config_reject(config_child(job->config->root, "output"),
                          "%s is the log itself; choose another name", job->output.path);
}

static void refuse_replay_keys(ConfigNode *root)
{
    const ConfigNode *section = config_child(root, "replay");
    if (section)
        config_reject(section->first_child ? section->first_child : section,
                      "this is for a replay, so it needs --input-request-log");
}

static void warn_of_open_loop_key(const Job *job, const char *key)
{
    const ConfigNode *node = config_child(job->config->root, key);
    if (node && !engine_is_open_loop(&job->engine))
        config_warn(node, "not used: it is for an open loop, which --rate or rate_stage selects");
}

static WorkloadUse workload_use(const Job *job)
{
    if (job_is_replay(job))
        return WORKLOAD_SETUP_ONLY;
    return job->flags.no_setup ? WORKLOAD_ON_EXISTING_TREE : WORKLOAD_WHOLE;
}

bool job_read(Job *job, Config *config, RunFlags flags, Error *error)
{
    ConfigNode *root = config->root;
    *job = (Job){.config = config, .flags = flags};
    warn_of_storage(root);
    job->name = config_string(config_child(root, "name"), NULL);
    int64_t by_old_name_ns = config_duration_ns(config_child(root, "delay"), NS_PER_SECOND);
    job->report_delay_ns = config_duration_ns(config_child(root, "report_delay"), by_old_name_ns);
    job->polls_servers = config_boolean(config_child(root, "server_metrics"), true);
    endpoints_read(config, &job->endpoints);
    job->goals = goals_read(config, job_is_replay(job));
    job->engine = engine_settings_read(config, job->endpoints.total_sessions,
                                       job->goals.finds_max_rate ? FIRST_SEARCH_RATE : 0);
    if (job->goals.finds_max_rate)
        rate_search_adjust(config, &job->engine);
    warn_of_open_loop_key(job, "arrival");
    if (!job_is_replay(job))
        warn_of_open_loop_key(job, "max_in_flight");
    workload_read(&job->workload, config, &job->engine, workload_use(job));
    job->output = output_read(config);
    if (job_is_replay(job))
        read_replay(job);
    else
        refuse_replay_keys(root);
    if (!flags.needs_no_host)
        endpoints_require_some(config, &job->endpoints);
    config_warn_of_unread(config);
    if (config->failed) {
        *error = config->error;
        return false;
    }
    return setup_tree_roots(&job->workload.setup, job->workload.seed, &job->roots, error);
}

bool job_plan(Job *job, Error *error)
{
    if (job_is_replay(job) && !replay_job_plan(&job->replay, error))
        return false;
    if (job_is_replay(job))
        player_size_endpoints(&job->replay.plan.script, &job->endpoints);
    return job->endpoints.count == 0 ||
           pool_reserve_descriptors(&job->endpoints, job->engine.threads, error);
}

void job_free(Job *job)
{
    path_list_free(&job->roots);
    replay_job_free(&job->replay);
    workload_free(&job->workload);
    endpoints_free(&job->endpoints);
}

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
    if (job->roots.count == 0)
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
    else
        log_line("Generator seed: %" PRIu64, job->workload.seed);
    Buffer requests = {0};
    request_mix_describe(&job->workload.requests, &requests);
    log_block(&requests);

    log_line("---- Run options ----");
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
