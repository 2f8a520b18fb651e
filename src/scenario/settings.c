#include "scenario/settings.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "config/builtins.h"
#include "config/lookup.h"

enum { DEFAULT_MEMORY_MIB = 1024, MIN_MEMORY_MIB = 16, MAX_MEMORY_MIB = 1 << 20 };

const ConfigDefault SCENARIO_DEFAULTS[] = {{"max_memory_mib", .number = DEFAULT_MEMORY_MIB}, {0}};

void scenario_settings_set_param(Config *config, const char *assignment)
{
    int name_length = (int)strcspn(assignment, "=.");
    if (name_length == 0 || assignment[name_length] != '=') {
        config_reject(config_new_node(config->root, bytes_of("scenario.params"), "--param", 0),
                      "expected NAME=VALUE, with no dot in the name");
        return;
    }
    char *key = memory_format("scenario.params.%.*s", name_length, assignment);
    config_override(config, key, assignment + name_length + 1, "--param");
    free(key);
}

static void read_file(ScenarioSettings *settings, ConfigNode *node)
{
    const char *path = config_input_path(node), *base = path + file_directory_length(path);
    Arena *arena = &node->config->arena;
    Buffer content = {0};
    Error error;
    if (!file_read(path, MAX_SCRIPT_BYTES, &content, &error))
        config_reject(node, "%s", error.text);
    config_add_file(node->config, path);
    settings->file_name = path;
    settings->name =
        arena_copy(arena, (Bytes){(const uint8_t *)base, (size_t)(file_extension(path) - base)});
    settings->text =
        (Bytes){(const uint8_t *)arena_copy(arena, buffer_bytes(&content)), content.size};
    buffer_free(&content);
}

static void read_builtin(ScenarioSettings *settings, ConfigNode *node)
{
    Error error;
    const Builtin *builtin = builtin_find(config_string(node, ""), &error);
    if (!builtin)
        config_reject(node, "%s", error.text);
    settings->name = settings->file_name = builtin ? builtin->name : "";
    settings->text = bytes_of(builtin ? builtin->text : "");
    settings->is_builtin = true;
}

static void check_params(ConfigNode *params)
{
    size_t count = 0;
    CONFIG_EACH_CHILD (param, params) {
        if (++count > MAX_PARAMS) {
            config_reject(param, "the parameters pass the limit of %d", MAX_PARAMS);
            return;
        }
        if (param->first_child || config_find(params, param->name) != param)
            config_reject(param, "a parameter has one value, and is no list or section");
        param->used = true;
        config_bytes(param);
    }
}

ScenarioSettings scenario_settings_read(Config *config)
{
    ConfigNode *section = config_section(config->root, "scenario");
    ConfigNode *file = config_child(section, "file"),
               *builtin = config_child(config->root, "workload");
    ScenarioSettings settings = {
        .params = config_section(section, "params"),
        .max_memory_bytes = config_whole(config_child(section, "max_memory_mib"), QUANTITY_MIB,
                                         DEFAULT_MEMORY_MIB, MIN_MEMORY_MIB, MAX_MEMORY_MIB)
                            << 20};
    if (file && builtin && (file->line == 0) == (builtin->line == 0))
        config_reject(builtin, "a run has one load; keep this or the scenario's file");
    ConfigNode *replaced = file && builtin ? (file->line ? file : builtin) : NULL;
    if (replaced)
        config_warn(replaced, "not used: a flag gives the load");
    if (file && file != replaced)
        read_file(&settings, file);
    else if (builtin)
        read_builtin(&settings, builtin);
    else if (section)
        config_reject(settings.params ? settings.params : section,
                      "this is for a script, so it needs --scenario or --workload with one; for a "
                      "config's keys, use --set");
    check_params(settings.params);
    return settings;
}
