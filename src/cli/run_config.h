/* The config of a run: the file, a built-in workload's keys, the flags, --set and --sweep. */
#pragma once

#include "cli/options.h"

/* Whether the flags alone say what to send. */
bool run_config_names_load(const Arguments *arguments);

/*
 * A new config, which the caller destroys before `file`; check its `failed`. Those of `more` come
 * last, and each one's `node` is set.
 */
Config *run_config_make(const Arguments *arguments, const Config *file, Assignment *more,
                        size_t count);
