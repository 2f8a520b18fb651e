#include "engine/settings.h"

#include <sched.h>
#include <sys/sysinfo.h>

#include "config/lookup.h"

enum { DEFAULT_CONCURRENCY = 1, DEFAULT_PIPELINE_DEPTH = 1, DEFAULT_QUEUE_DEPTH = 1 };

const ConfigDefault ENGINE_DEFAULTS[] = {{"concurrency", .number = DEFAULT_CONCURRENCY},
                                         {"pipeline_depth", .number = DEFAULT_PIPELINE_DEPTH},
                                         {"queue_depth", .number = DEFAULT_QUEUE_DEPTH},
                                         {"max_in_flight", .number = DEFAULT_MAX_IN_FLIGHT},
                                         {"iterations", .number = 0},
                                         {"timelimit", .number = 0},
                                         {"warmup_seconds", .number = 0},
                                         {"continue_on_error", .number = false},
                                         {"rate", .number = 0},
                                         {"arrival", .text = DEFAULT_ARRIVAL},
                                         {0}};

static size_t usable_cores(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed)
                                                               : MAX_THREADS;
}

/* Of the whole machine's cores: a process that is confined to some may use them all. */
static size_t default_threads(bool leaves_cores_to_server)
{
    size_t usable = usable_cores(), half = (size_t)(get_nprocs() + 1) / 2;
    return leaves_cores_to_server && half < usable ? half : usable;
}

size_t engine_settings_read_threads(ConfigNode *root, size_t session_count, size_t workers,
                                    bool leaves_cores_to_server)
{
    ConfigNode *node = config_child(root, "threads");
    size_t wanted = config_unsigned(node, default_threads(leaves_cores_to_server), 1, MAX_THREADS);
    size_t useful = session_count < workers ? session_count : workers;
    if (node && wanted > useful && useful > 0)
        config_warn(node, "using %zu, not %zu: each thread needs a session and a worker of its own",
                    useful, wanted);
    return wanted < useful ? wanted : useful;
}

static void read_closed_loop(EngineSettings *settings, ConfigNode *root)
{
    ConfigNode *depth = config_child(root, "pipeline_depth");
    settings->workers =
        config_unsigned(config_child(root, "concurrency"), DEFAULT_CONCURRENCY, 1, MAX_WORKERS);
    settings->pipeline_depth =
        config_unsigned(depth, DEFAULT_PIPELINE_DEPTH, 1, MAX_REQUESTS_IN_FLIGHT);
    if (settings->workers * settings->pipeline_depth > MAX_REQUESTS_IN_FLIGHT)
        config_reject(depth,
                      "concurrency x pipeline_depth passes the limit of %d requests in flight",
                      MAX_REQUESTS_IN_FLIGHT);
}

static void read_open_loop(EngineSettings *settings, ConfigNode *root, size_t session_count)
{
    ConfigNode *limit = config_child(root, "max_in_flight");
    settings->workers = session_count ? session_count : 1;
    size_t most = MAX_REQUESTS_IN_FLIGHT / settings->workers;
    settings->pipeline_depth = config_unsigned(
        limit, most < DEFAULT_MAX_IN_FLIGHT ? most : DEFAULT_MAX_IN_FLIGHT, 1, UINT32_MAX);
    if (settings->pipeline_depth > most)
        config_reject(limit, "sessions x max_in_flight passes the limit of %d requests in flight",
                      MAX_REQUESTS_IN_FLIGHT);
}

EngineSettings engine_settings_read(Config *config, size_t session_count, double default_rate)
{
    ConfigNode *root = config->root;
    EngineSettings settings = {.shard = {0, 1}, .schedule = schedule_read(config)};
    if (settings.schedule.rate == 0)
        settings.schedule.rate = default_rate;
    read_closed_loop(&settings, root); /* one config may serve both kinds of loop */
    if (engine_is_open_loop(&settings))
        read_open_loop(&settings, root, session_count);
    settings.queue_depth =
        config_unsigned(config_child(root, "queue_depth"), DEFAULT_QUEUE_DEPTH, 1, UINT32_MAX);
    settings.iterations = config_unsigned(config_child(root, "iterations"), 0, 0, INT64_MAX);
    settings.time_limit_ns = config_duration_ns(config_child(root, "timelimit"), 0);
    int64_t stages_ns = schedule_length_ns(&settings.schedule);
    if (stages_ns && (settings.time_limit_ns == 0 || stages_ns < settings.time_limit_ns))
        settings.time_limit_ns = stages_ns;
    settings.warmup_ns = config_duration_ns(config_child(root, "warmup_seconds"), 0);
    bool by_old_name = config_boolean(config_child(root, "continue_on_errors"), false);
    settings.continue_on_error =
        config_boolean(config_child(root, "continue_on_error"), by_old_name);
    return settings;
}

void engine_settings_divide(EngineSettings *settings, Config *config, Shard shard)
{
    uint64_t total = settings->iterations;
    if (total && total < shard.count)
        config_reject(config_find(config->root, "iterations"),
                      "it is the total of all %zu shards, so it must be at least that",
                      shard.count);
    settings->shard = shard;
    settings->iterations = total / shard.count + (shard.index < total % shard.count);
    schedule_divide(&settings->schedule, shard.count);
}
