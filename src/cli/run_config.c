#include "cli/run_config.h"

#include <stdio.h>

#include "client/endpoint.h"
#include "run/builtin_config.h"
#include "run/goals.h"
#include "scenario/settings.h"

static bool key_is(const char *key, const char *name)
{
    return config_name_is(&(ConfigNode){.name = key}, name);
}

/* A flag's name may stand for its key, as in --sweep copies=1,2. */
static const char *key_of(const char *typed)
{
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++)
        if (option->config_key && key_is(typed, option->name))
            return option->config_key;
    return typed;
}

static bool chooses_load(const char *key)
{
    return key_is(key_of(key), "workload") || key_is(key_of(key), "scenario.file");
}

bool run_config_names_load(const Arguments *arguments)
{
    const char *const *given = arguments->values;
    bool names_load = given[OPTION_LOG] || given[OPTION_SCENARIO] || given[OPTION_WORKLOAD];
    for (size_t i = 0; i < arguments->lists[OPTION_SET].count; i++)
        names_load |= chooses_load(arguments->sets[i].key);
    for (size_t i = 0; i < arguments->lists[OPTION_SWEEP].count; i++)
        names_load |= chooses_load(arguments->sweeps[i].key);
    return names_load;
}

/* Passes on `node`, which has just been given `value`. */
static ConfigNode *check_chroot_is_kept(ConfigNode *node, bool had_chroot, const char *value)
{
    if (node && had_chroot && !strchr(value, '/') && !endpoints_name_chroot(node->config))
        config_reject(node, "this would drop the chroot; end the value with a chroot, or with a "
                            "lone slash for none");
    return node;
}

static ConfigNode *override_hosts(Config *config, const char *hosts, const char *flag)
{
    bool had_chroot = endpoints_name_chroot(config);
    return check_chroot_is_kept(endpoints_override(config, hosts, flag), had_chroot, hosts);
}

static ConfigNode *assign(Config *config, Assignment assignment)
{
    if (key_is(assignment.key, "hosts"))
        return override_hosts(config, assignment.value, assignment.flag);
    if (key_is(assignment.key, "sessions"))
        return endpoints_override_sessions(config, assignment.value, assignment.flag);
    assignment.key = key_of(assignment.key);
    bool had_chroot = endpoints_name_chroot(config);
    return check_chroot_is_kept(config_assign(config, assignment), had_chroot, assignment.value);
}

/* The keys that choose the load go first, so that the others can change a built-in one. */
static void apply_keys(const Arguments *arguments, Config *config, bool of_load)
{
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        const char *key = OPTIONS[i].config_key;
        char flag[64];
        snprintf(flag, sizeof flag, "--%s", OPTIONS[i].name);
        if (arguments->values[i] && key && chooses_load(key) == of_load)
            config_override(config, key, arguments->values[i], flag);
    }
}

static void apply_lists(const Arguments *arguments, Config *config)
{
    for (size_t i = 0; i < arguments->lists[OPTION_PARAM].count; i++)
        scenario_settings_set_param(config, arguments->lists[OPTION_PARAM].items[i]);
    const Words *thresholds = &arguments->lists[OPTION_THRESHOLD];
    if (thresholds->count)
        goals_override(config, thresholds->items, thresholds->count);
    if (arguments->hosts)
        override_hosts(config, arguments->hosts, "--hosts");
    if (arguments->values[OPTION_SESSIONS])
        endpoints_override_sessions(config, arguments->values[OPTION_SESSIONS], "--sessions");
}

static void apply_assignments(const Arguments *arguments, Config *config, Assignment *more,
                              size_t count, bool of_load)
{
    for (size_t i = 0; i < arguments->lists[OPTION_SET].count; i++)
        if (chooses_load(arguments->sets[i].key) == of_load)
            assign(config, arguments->sets[i]);
    for (size_t i = 0; i < count; i++)
        if (chooses_load(more[i].key) == of_load)
            more[i].node = assign(config, more[i]);
}

Config *run_config_make(const Arguments *arguments, const Config *file, Assignment *more,
                        size_t count)
{
    Config *config = config_duplicate(file);
    if (!file->files && !run_config_names_load(arguments) && !arguments->values[OPTION_VERIFY])
        config_override(config, "workload", DEFAULT_WORKLOAD, "the default workload");
    apply_keys(arguments, config, true);
    apply_assignments(arguments, config, more, count, true);
    builtin_config_expand(config);
    apply_keys(arguments, config, false);
    apply_lists(arguments, config);
    apply_assignments(arguments, config, more, count, false);
    builtin_config_finish(config);
    return config;
}
