/* The keys `scenario` and `workload`: which script to run, and with what. */
#pragma once

#include "config/defaults.h"
#include "config/tree.h"

enum { MAX_SCRIPT_BYTES = 1 << 20, MAX_SCENARIO_WORKERS = 100000, MAX_PARAMS = 256 };

/* It points into its config. */
typedef struct {
    const char *name;      /* NULL if the config has no scenario */
    const char *file_name; /* for messages */
    Bytes text;
    ConfigNode *params; /* may be NULL */
    size_t max_memory_bytes;
    bool is_builtin;
} ScenarioSettings;

extern const ConfigDefault SCENARIO_DEFAULTS[];

/* Sets a parameter from the value of --param, which is KEY=VALUE. Faults go to the config. */
void scenario_settings_set_param(Config *config, const char *assignment);

/* Reads the script's file too. Faults go to the config. */
ScenarioSettings scenario_settings_read(Config *config);
