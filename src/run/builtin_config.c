#include "run/builtin_config.h"

#include "config/builtins.h"
#include "config/load.h"
#include "config/lookup.h"

static const char ORIGIN[] = "the built-in workload";

typedef bool NodeTest(const ConfigNode *node);

static bool is_generated_load(const ConfigNode *node)
{
    return config_name_is(node, "setup") || config_name_is(node, "requests");
}

static bool is_any_load(const ConfigNode *node)
{
    return config_name_is(node, "workload") || config_name_is(node, "scenario") ||
           is_generated_load(node);
}

static void set_own_load_aside(ConfigNode *parent, NodeTest *is_unwanted)
{
    CONFIG_EACH_CHILD (node, parent) {
        if (config_name_is(node, "generator"))
            set_own_load_aside(node, is_unwanted);
        else if (is_unwanted(node) && !config_name_is(node, "workload"))
            config_warn(node, "not used: the built-in workload gives the load");
    }
    config_remove_children(parent, is_unwanted);
}

static const ConfigNode *find_users(const ConfigNode *parent, const char *prefix)
{
    CONFIG_EACH_CHILD (node, parent)
        if (node->origin != ORIGIN && config_name_starts_with(node, prefix))
            return node;
    return NULL;
}

static void add_missing(ConfigNode *parent, const ConfigNode *source)
{
    CONFIG_EACH_CHILD (node, source) {
        if (config_name_is(node, "host") ||
            (config_name_is(node, "threshold") && find_users(parent, "threshold")))
            continue;
        ConfigNode *own = config_find(parent, node->name);
        if (config_name_is(node, "connections") || config_name_is(node, "generator")) {
            if (!own) {
                own = config_new_node(parent, bytes_of(node->name), parent->origin, 0);
                config_append(parent, own);
            }
            add_missing(own, node);
        } else if (!own || own->origin == ORIGIN) {
            config_append_copy(parent, node, node->name);
        }
    }
}

/* Beside a script, only a flag wins over the file. The scenario's reader tells the rest. */
static const Builtin *find_chosen(ConfigNode *root)
{
    ConfigNode *choice = config_find(root, "workload"),
               *script = config_find(config_find(root, "scenario"), "file");
    if (!choice || (script && (choice->line || !script->line)))
        return NULL;
    return builtin_find(config_string(choice, ""), &(Error){""});
}

void builtin_config_expand(Config *config)
{
    ConfigNode *root = config->root;
    const Builtin *builtin = find_chosen(root);
    if (!builtin || builtin->is_script)
        return;
    const char *chosen_by = config_find(root, "workload")->origin;
    set_own_load_aside(root, is_any_load);
    add_missing(root, config_parse_beside(config, ORIGIN, bytes_of(builtin->text)));
    if (!config_find(root, "private_root"))
        config_override(config, "private_root", "true", chosen_by);
}

static bool is_time_limit(const ConfigNode *node)
{
    return node->origin == ORIGIN && config_name_is(node, "timelimit");
}

static bool is_limit_or_rate(const ConfigNode *node)
{
    return is_time_limit(node) || (node->origin == ORIGIN && config_name_is(node, "rate"));
}

/* Otherwise it is another load's setup, and its roots would be wiped for nothing. */
static bool is_setup_for_scenario(ConfigNode *root)
{
    CONFIG_EACH_CHILD (node, root)
        if (config_name_is(node, "generator") && config_find(node, "requests"))
            return false;
    return config_find(config_find(config_find(root, "scenario"), "params"), "path");
}

void builtin_config_finish(Config *config)
{
    const Builtin *builtin = find_chosen(config->root);
    if (builtin && builtin->is_script && !is_setup_for_scenario(config->root))
        set_own_load_aside(config->root, is_generated_load);
    bool has_stages = find_users(config->root, "rate_stage");
    if (has_stages || find_users(config->root, "iterations"))
        config_remove_children(config->root, has_stages ? is_limit_or_rate : is_time_limit);
}
