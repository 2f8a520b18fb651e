#include "run/goals.h"

#include "config/lookup.h"

const ConfigDefault GOAL_DEFAULTS[] = {{"find_max_rate", .number = false}, {0}};

static bool is_threshold(const ConfigNode *node)
{
    return config_name_starts_with(node, "threshold");
}

void goals_override(Config *config, const char *const *expressions, size_t count)
{
    config_remove_children(config->root, is_threshold);
    for (size_t i = 0; i < count; i++) {
        ConfigNode *node = config_new_node(config->root, bytes_of("threshold"), "--threshold", 0);
        config_set_text(node, bytes_of(expressions[i]));
        config_append(config->root, node);
    }
}

static Threshold read_threshold(ConfigNode *node, bool is_replay, bool is_scenario)
{
    Threshold threshold;
    Error error;
    if (!threshold_parse(&threshold, config_string(node, ""), &error))
        config_reject(node, "%s", error.text);
    else if (threshold.metric == METRIC_MISMATCH_RATE && !is_replay)
        config_reject(node, "mismatch_rate is for a replay, so it needs --input-request-log");
    else if (threshold.timing[0] && !is_scenario)
        config_reject(node, "timings are a script's, so this needs --scenario or --workload");
    return threshold;
}

Goals goals_read(Config *config, bool is_replay, bool is_scenario)
{
    ConfigNode *search = config_child(config->root, "find_max_rate");
    Goals goals = {.finds_max_rate = config_boolean(search, false)};
    if (goals.finds_max_rate && is_replay)
        config_reject(search, "a replay has no rate to search for; try several values of --speed");
    Buffer thresholds = {0};
    CONFIG_EACH_PREFIXED (node, config->root, "threshold") {
        Threshold threshold = read_threshold(node, is_replay, is_scenario);
        buffer_append(&thresholds, (Bytes){(const uint8_t *)&threshold, sizeof threshold});
        if (++goals.threshold_count > MAX_THRESHOLDS)
            config_reject(node, "the thresholds pass the limit of %d", MAX_THRESHOLDS);
    }
    goals.thresholds = (Threshold *)arena_copy(&config->arena, buffer_bytes(&thresholds));
    buffer_free(&thresholds);
    /* Such as "thresold": a gate that is ignored with a warning would pass for ever. */
    config_refuse_misspelt(config->root, "threshold");
    return goals;
}

static Outcome broken_promise(const char *words, bool has_failed, Error *error)
{
    if (has_failed)
        error_prefix(error, "%s; besides", words);
    else
        error_set(error, "%s", words);
    return OUTCOME_MISSED;
}

Outcome goals_outcome(const Result *result, bool has_failed, Error *error)
{
    if (verification_is_missed(&result->verification))
        return broken_promise(result->verification.verdict == VERIFICATION_FAIL
                                  ? "the service broke its guarantees"
                                  : "the verification is undecided",
                              has_failed, error);
    if (result->scenario.violations)
        return broken_promise("the scenario's invariant was broken", has_failed, error);
    if (has_failed)
        return OUTCOME_FAILED;
    size_t missed = result_missed_thresholds(result);
    if (result->search && !search_best(result->search) && result->status == RUN_COMPLETED)
        error_set(error, "no rate passed");
    else if (missed)
        error_set(error, "thresholds missed: %zu of %zu", missed, result->threshold_count);
    else
        return OUTCOME_OK;
    return OUTCOME_MISSED;
}
