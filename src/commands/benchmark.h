/* keeper-bench without a command word: a run, its dry run, or a snapshot of its starting tree. */
#pragma once

#include "run/job.h"

typedef struct {
    RunFlags flags;
    bool is_strict;
    const char *snapshot_folder; /* if set, a snapshot is written there and nothing is sent */
    const char *snapshot_format; /* may be NULL */
} BenchmarkRequest;

/* The flags that have a config key must be in the config already. */
Outcome benchmark_config(Config *config, const BenchmarkRequest *request, Error *error);

/* For --strict, once the warnings have been printed. */
bool benchmark_require_no_warning(const Config *config, Error *error);
