#include "run/job.h"

#include "config/lookup.h"
#include "replay/player.h"
#include "run/rate_search.h"
#include "run/shard_job.h"
#include "workload/setup_tree.h"

#define DEFAULT_SHARD_TIMEOUT_NS (60 * NS_PER_SECOND)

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
    if (job->flags.launch.is_shard)
        job->replay.settings.prefix =
            shard_job_prefix(job->config, job->replay.settings.prefix, job->engine.shard);
    job->engine.workers = job->engine.pipeline_depth = job->engine.threads = 1;
    for (size_t i = 0; i < job->flags.replay.log_count; i++)
        output_spare_log(&job->output, job->config, job->flags.replay.logs[i]);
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

static void read_shard(Job *job)
{
    const Launch *launch = &job->flags.launch;
    ConfigNode *root = job->config->root, *timeout = config_child(root, "shard_timeout");
    job->shard_timeout_ns = config_duration_ns(timeout, DEFAULT_SHARD_TIMEOUT_NS);
    if (job->shard_timeout_ns == 0)
        config_reject(timeout, "expected seconds above 0");
    if (!launch->is_shard)
        return;
    if (job->goals.finds_max_rate)
        config_reject(config_find(root, "find_max_rate"),
                      "a search cannot be sharded, and %s makes this a shard; run it alone, or "
                      "give the shards a --rate",
                      launch->origin);
    engine_settings_divide(&job->engine, job->config, launch->shard);
    shard_job_name_outputs(job->config, launch->shard);
    job->polls_servers &= launch->shard.index == 0;
}

/* Otherwise a gate would pass for ever. */
static void require_result_for_merge(const Job *job)
{
    if (!job->flags.launch.is_shard || job->output.path || job->output.to_stdout)
        return;
    CONFIG_EACH_CHILD (node, job->config->root)
        if (config_name_starts_with(node, "threshold"))
            config_reject(
                node,
                "'keeper-bench merge' judges the thresholds of shards, so each needs --output");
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
    read_shard(job);
    warn_of_open_loop_key(job, "arrival");
    if (!job_is_replay(job))
        warn_of_open_loop_key(job, "max_in_flight");
    workload_read(&job->workload, config, &job->engine, workload_use(job));
    job->output = output_read(config);
    require_result_for_merge(job);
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
