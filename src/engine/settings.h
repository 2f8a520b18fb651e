/* How much load to make, and for how long. */
#pragma once

#include "config/tree.h"

enum { MAX_WORKERS = 1000000, MAX_REQUESTS_IN_FLIGHT = 1 << 22, MAX_THREADS = 1024 };

typedef struct {
    size_t workers;
    size_t pipeline_depth;
    size_t threads;
    uint64_t iterations;   /* 0: no limit */
    int64_t time_limit_ns; /* 0: no limit */
    int64_t warmup_ns;
    bool continue_on_error;
    size_t queue_depth; /* only a source that reads ahead has a queue for it to size */
} EngineSettings;

/* Faults go to the config. There are never more threads than sessions or workers. */
EngineSettings engine_settings_read(Config *config, size_t session_count);
