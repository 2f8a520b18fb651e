#include "run/job.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "config/lookup.h"
#include "run/metrics_endpoint.h"
#include "run/rate_search.h"
#include "run/shard_job.h"
#include "workload/footprint.h"
#include "workload/setup_tree.h"

#define DEFAULT_SHARD_TIMEOUT_NS (60 * NS_PER_SECOND)

static void warn_of_storage(ConfigNode *root)
{
    ConfigNode *storage = config_child(root, "storage");
    if (storage)
        config_warn(storage, "ignored: it is for --storage, which works only inside ClickHouse");
}

/* A request costs a server far more than it costs us. Only a user's script may cost us more. */
static size_t read_threads(const Job *job, size_t session_count, size_t workers)
{
    bool may_need_all_cores = job_is_scenario(job) && !job->scenario.settings.is_builtin;
    return engine_settings_read_threads(job->config->root, session_count, workers,
                                        !may_need_all_cores &&
                                            endpoints_share_this_machine(&job->endpoints));
}

/* The sessions are the recorded ones, whatever `concurrency` says. Each copy needs one thread. */
static void read_replay(Job *job)
{
    ConfigNode *root = job->config->root;
    ReplaySettings *settings = &job->replay.settings;
    if (engine_is_open_loop(&job->engine)) {
        ConfigNode *rate = config_find(root, "rate");
        config_reject(rate ? rate : root, "a replay takes no rate; set its pace with --speed");
    }
    job->replay.flags = job->flags.replay;
    if (job->flags.launch.is_shard)
        settings->copies.prefix =
            shard_job_prefix(job->config, settings->copies.prefix, job->engine.shard);
    replay_settings_read(settings, job->config, job->engine.queue_depth, job->engine.shard);
    size_t copy_count = settings->copies.count;
    job->engine.workers = job->engine.pipeline_depth = 1;
    job->engine.threads =
        copies_have_folders(&settings->copies) ? read_threads(job, copy_count, copy_count) : 1;
    for (size_t i = 0; i < job->flags.replay.source.path_count; i++)
        output_spare_log(&job->output, job->config, job->flags.replay.source.paths[i]);
}

static bool has_copies(const Job *job)
{
    ConfigNode *section = config_find(job->config->root, "replay");
    return job_is_replay(job) && section &&
           config_unsigned(config_find(section, "copies"), 1, 1, REPLAY_MAX_COPIES) > 1;
}

static void refuse_replay_keys(const Job *job)
{
    const ConfigNode *section = config_child(job->config->root, "replay"), *culprit = section;
    if (section && section->first_child)
        culprit = NULL;
    CONFIG_EACH_CHILD (key, section ? section : &(ConfigNode){0})
        if (!culprit && !(job->replay.settings.start_tree && config_name_is(key, "prefix")))
            culprit = key;
    if (culprit)
        config_reject(culprit, "this is for a replay, so it needs --input-request-log%s",
                      config_name_is(culprit, "prefix") ? " or --start-tree" : "");
}

static void read_start_tree(Job *job)
{
    job->replay.settings = replay_settings_read_tree(job->config, job_is_replay(job));
    if (!job->replay.settings.start_tree)
        return;
    output_spare_log(&job->output, job->config, job->replay.settings.start_tree);
    if (job->flags.replay.no_prepare)
        config_reject(config_find(job->config->root, "start_tree"),
                      "--no-prepare would keep it from being created; give one of the two");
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

/* Any key but the seed counts, so that a misspelt `requests` is still an error. */
static bool has_generator(const Config *config)
{
    CONFIG_EACH_CHILD (node, config->root)
        CONFIG_EACH_CHILD (key, node)
            if (config_name_is(node, "generator") && !config_name_is(key, "seed"))
                return true;
    return false;
}

/* A limit that is never reached, or a gate that is never judged, must not pass unnoticed. */
static void refuse_load_keys(const Job *job)
{
    const EngineSettings *engine = &job->engine;
    if (engine->iterations || engine->warmup_ns || engine_is_open_loop(engine) ||
        job->goals.threshold_count)
        config_reject(job->config->root,
                      "there are no requests to send, so --verify runs alone, and takes no "
                      "iterations, rate, search, warm-up or threshold; limit it with --time-limit");
}

static WorkloadUse workload_use(const Job *job)
{
    if (job_is_replay(job) || job_is_scenario(job) || !job->has_load)
        return WORKLOAD_SETUP_ONLY;
    return job->flags.no_setup ? WORKLOAD_ON_EXISTING_TREE : WORKLOAD_WHOLE;
}

/* Shards need its name before they meet, and so take it from their run id. */
static const char *read_private_root(Job *job)
{
    ConfigNode *node = config_child(job->config->root, "private_root");
    if (!config_boolean(node, false))
        return NULL;
    if (job_is_replay(job))
        config_reject(node, node->line ? "a replay is kept apart by --prefix; remove the key"
                                       : "a run has one load; keep this or the log");
    else if (job_is_scenario(job) || !job->has_load)
        config_reject(node, "this is for generated requests; a script without 'setup' and the "
                            "probes have a private root anyway");
    else if (job->flags.no_setup)
        config_reject(node, "a private root is new in each run, so --no-setup would find no tree; "
                            "give both runs --set private_root=false");
    const Launch *launch = &job->flags.launch;
    snprintf(job->private_root, sizeof job->private_root, PRIVATE_ROOT_PREFIX "%016" PRIx64,
             launch->is_shard ? (uint64_t)XXH3_64bits(launch->run_id, strlen(launch->run_id))
                              : random_fresh_seed());
    return job->private_root;
}

/* Only a yes counts, as a key such as private_key is spelt much alike. */
static bool is_misspelt_private_root(const ConfigNode *node)
{
    static const char *const YES[] = {"true", "yes", "on", "1"};
    bool says_yes = false;
    for (size_t i = 0; i < COUNT_OF(YES); i++)
        says_yes |= strcasecmp((const char *)node->text.data, YES[i]) == 0;
    const char *nearest =
        says_yes && !node->used && !node->referenced ? config_nearest_key(node) : NULL;
    return nearest && strcmp(nearest, "private_root") == 0;
}

/* After all readers. If the key were passed over, the run would wipe the setup's own roots. */
static void refuse_stray_private_root(const ConfigNode *node)
{
    if (config_attribute(node, "private_root"))
        config_reject(node, "an attribute cannot give 'private_root'; write it as an element");
    CONFIG_EACH_CHILD (child, node) {
        if (node->parent && !child->used && config_name_is(child, "private_root"))
            config_reject(child, "this is not read here, so the run would work outside a private "
                                 "root; put the key at the top of the config");
        else if (!node->parent && is_misspelt_private_root(child))
            config_reject(child, "unknown key; did you mean 'private_root'?");
        refuse_stray_private_root(child);
    }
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
    job->verifies = config_boolean(config_child(root, "verify"), false);
    job->scenario.settings = scenario_settings_read(config);
    if (job_is_scenario(job) && job_is_replay(job))
        config_reject(root, "a run has one load; keep the log or the scenario");
    scenario_job_add_defaults(&job->scenario, config);
    job->has_load =
        !job->verifies || job_is_replay(job) || job_is_scenario(job) || has_generator(config);
    endpoints_read(config, &job->endpoints);
    job->goals = goals_read(config, job_is_replay(job), job_is_scenario(job));
    job->engine = engine_settings_read(config, job->endpoints.total_sessions,
                                       job->goals.finds_max_rate ? FIRST_SEARCH_RATE : 0);
    if (job_is_scenario(job))
        scenario_job_size(config, &job->engine, &job->endpoints);
    if (!has_copies(job))
        job->engine.threads = read_threads(job, job->endpoints.total_sessions, job->engine.workers);
    if (job->goals.finds_max_rate)
        rate_search_adjust(config, &job->engine);
    job->endpoints.pins_sessions |= job->goals.finds_max_rate; /* so that its steps are alike */
    if (!job->has_load)
        refuse_load_keys(job);
    read_shard(job);
    warn_of_open_loop_key(job, "arrival");
    if (!job_is_replay(job) && !job_is_scenario(job))
        warn_of_open_loop_key(job, "max_in_flight");
    workload_read(&job->workload, config, &job->engine, workload_use(job), read_private_root(job));
    job->output = output_read(config);
    require_result_for_merge(job);
    read_start_tree(job);
    if (job_is_replay(job))
        read_replay(job);
    else
        refuse_replay_keys(job);
    if (!flags.needs_no_host)
        endpoints_require_some(config, &job->endpoints);
    /* The run would succeed without its checks, or without its load. */
    config_refuse_misspelt(root, job->has_load ? "verify" : "generator");
    endpoints_refuse_stray_chroot(config, &job->endpoints);
    if (!job->private_root[0])
        refuse_stray_private_root(root);
    config_warn_of_unread(config);
    if (config->failed) {
        *error = config->error;
        scenario_job_explain_unread_param(&job->scenario, config, error);
        return false;
    }
    return metrics_endpoint_check(&flags, error) &&
           setup_tree_roots(&job->workload.setup, job->workload.seed, &job->roots, error);
}

bool job_plan(Job *job, Error *error)
{
    if (job_has_planned_tree(job) && !replay_job_plan(&job->replay, error))
        return false;
    if (job_is_replay(job))
        endpoints_spread_sessions(&job->endpoints, job->replay.plan.script.slot_count *
                                                       job->replay.settings.copies.count);
    if (job_is_scenario(job) && !scenario_job_plan(&job->scenario, &job->engine, error))
        return false;
    return job->endpoints.count == 0 ||
           pool_reserve_descriptors(&job->endpoints, job->engine.threads + job->verifies,
                                    metrics_endpoint_descriptors(&job->flags), error);
}

bool job_may_write(const Job *job)
{
    return (job->roots.count && !job->flags.no_setup) || job_has_planned_tree(job) ||
           job_is_scenario(job) || job->verifies || footprint_has_writes(&job->workload);
}

void job_free(Job *job)
{
    path_list_free(&job->roots);
    scenario_destroy(job->scenario.scenario);
    replay_job_free(&job->replay);
    workload_free(&job->workload);
    endpoints_free(&job->endpoints);
}
