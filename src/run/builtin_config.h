/* A built-in workload that is a config: how it joins the user's own config and flags. */
#pragma once

#include "config/tree.h"

#define DEFAULT_WORKLOAD "mixed"

/*
 * If the key `workload` names such a one, replaces that key with the workload's, below a private
 * root. The config's own keys stay, but for its setup and requests. Faults go to the config.
 */
void builtin_config_expand(Config *config);

/*
 * After the flags. Drops the workload's time limit or rate where the user has given another kind,
 * and for a built-in scenario, a setup that is not meant for it.
 */
void builtin_config_finish(Config *config);
