#include "run/job.h"

#include <inttypes.h>

#include "client/pool.h"
#include "config/lookup.h"
#include "report/log.h"
#include "workload/setup_tree.h"

enum { MAX_LISTED_ROOTS = 10 };

static void refuse_unbuilt_keys(ConfigNode *root)
{
    static const char *const KEYS[] = {"rate",      "arrival",       "max_in_flight", "rate_stage",
                                       "threshold", "find_max_rate", "replay"};
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        config_refuse_unbuilt(root, KEYS[i]);
    ConfigNode *storage = config_child(root, "storage");
    if (storage)
        config_warn(storage, "ignored: it is for --storage, which works only inside ClickHouse");
}

bool job_read(Job *job, Config *config, RunFlags flags, Error *error)
{
    ConfigNode *root = config->root;
    *job = (Job){.config = config, .flags = flags};
    refuse_unbuilt_keys(root);
    job->name = config_string(config_child(root, "name"), NULL);
    int64_t by_old_name_ns = config_duration_ns(config_child(root, "delay"), NS_PER_SECOND);
    job->report_delay_ns = config_duration_ns(config_child(root, "report_delay"), by_old_name_ns);
    endpoints_read(config, &job->endpoints);
    job->engine = engine_settings_read(config, job->endpoints.total_sessions);
    workload_read(&job->workload, config, &job->engine, flags.no_setup);
    job->output = output_read(config);
    endpoints_require_some(config, &job->endpoints);
    config_warn_of_unread(config);
    if (config->failed) {
        *error = config->error;
        return false;
    }
    return setup_tree_roots(&job->workload.setup, job->workload.seed, &job->roots, error) &&
           pool_reserve_descriptors(job->endpoints.total_sessions, job->engine.threads, error);
}

void job_free(Job *job)
{
    path_list_free(&job->roots);
    workload_free(&job->workload);
    endpoints_free(&job->endpoints);
}

static void print_limits(const EngineSettings *engine)
{
    if (engine->warmup_ns)
        log_line("Warm-up: %g s", clock_seconds(engine->warmup_ns));
    if (engine->iterations)
        log_line("Iterations: %" PRIu64, engine->iterations);
    if (engine->time_limit_ns)
        log_line("Time limit: %g s", clock_seconds(engine->time_limit_ns));
    if (!engine->iterations && !engine->time_limit_ns)
        log_line("No limit is set: the run goes on until Ctrl-C");
    log_line("On a failed request: %s", engine->continue_on_error ? "count it and go on" : "stop");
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
    log_line("Concurrency: %zu, pipeline depth: %zu, threads: %zu", job->engine.workers,
             job->engine.pipeline_depth, job->engine.threads);
    print_limits(&job->engine);
    if (job->output.path)
        log_line("Output: %s%s", job->output.path,
                 job->output.with_timestamp ? ", with a timestamp in the name" : "");
    print_setup(job);
}
