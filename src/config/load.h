/* From a file name to a finished tree, by the rules of ClickHouse's config loader. */
#pragma once

#include "config/tree.h"

/*
 * Reads the file, merges the fragments in NAME.d/ and conf.d/ beside it, and applies `from_env`
 * and `incl`. Always returns a config, which the caller destroys; check its `failed`.
 */
Config *config_load(const char *path);

/* The tree of some YAML or XML, outside the config's root. `origin` must outlive the config. */
ConfigNode *config_parse_beside(Config *config, const char *origin, Bytes text);
