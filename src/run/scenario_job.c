#include "run/scenario_job.h"

#include "base/hash_map.h"
#include "config/lookup.h"
#include "console/log.h"

#define BUILTIN_WORKERS "16"
#define BUILTIN_SECONDS "10"

static bool has_limit(const Config *config)
{
    CONFIG_EACH_CHILD (node, config->root)
        if (config_name_is(node, "timelimit") || config_name_is(node, "iterations") ||
            config_name_starts_with(node, "rate_stage"))
            return true;
    return false;
}

void scenario_job_add_defaults(const ScenarioJob *job, Config *config)
{
    if (job->settings.is_builtin && !config_find(config->root, "concurrency"))
        config_override(config, "concurrency", BUILTIN_WORKERS, "--workload");
    if (job->settings.is_builtin && !has_limit(config))
        config_override(config, "timelimit", BUILTIN_SECONDS, "--workload");
}

void scenario_job_size(Config *config, EngineSettings *engine, EndpointList *endpoints)
{
    static const char *const UNUSED[] = {"pipeline_depth", "max_in_flight"};
    for (size_t i = 0; i < COUNT_OF(UNUSED); i++)
        CONFIG_EACH_NAMED (node, config->root, UNUSED[i])
            config_warn(node, "not used: a script's worker sends one request at a time");
    engine->workers =
        config_unsigned(config_child(config->root, "concurrency"), 1, 1, MAX_SCENARIO_WORKERS);
    engine->pipeline_depth = 1;
    if (!endpoints->has_given_sessions)
        endpoints_spread_sessions(endpoints, engine->workers);
}

bool scenario_job_plan(ScenarioJob *job, const EngineSettings *engine, Error *error)
{
    job->scenario = scenario_create(
        &job->settings, (ScenarioPlan){.worker_count = engine->workers, .shard = engine->shard},
        error);
    return job->scenario != NULL;
}

void scenario_job_explain_unread_param(const ScenarioJob *job, const Config *config, Error *error)
{
    Bytes script = job->settings.text;
    CONFIG_EACH_CHILD (node, config->root)
        if (node->must_be_read && !node->used && script.size &&
            memmem(script.data, script.size, node->name, strlen(node->name)))
            error_set(error,
                      "%s: unknown key; for the script's parameter, write scenario.params.%s",
                      config_location(node), node->name);
}

static const char *params_text(const ScenarioJob *job)
{
    return json_object_to_json_string_ext(scenario_result(job->scenario).params,
                                          JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE);
}

uint64_t scenario_job_fingerprint(const ScenarioJob *job, const EngineSettings *engine)
{
    if (!job->scenario)
        return 0;
    const char *params = params_text(job);
    return XXH3_64bits_withSeed(params, strlen(params),
                                scenario_result(job->scenario).script_hash + engine->workers);
}

void scenario_job_print_plan(const ScenarioJob *job)
{
    bool has_params = json_object_object_length(scenario_result(job->scenario).params) > 0;
    log_line("Scenario: %s%s%s", job->settings.file_name, has_params ? ", with " : "",
             has_params ? params_text(job) : "");
}
