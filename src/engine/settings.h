/* How much load to make, and for how long. */
#pragma once

#include "engine/schedule.h"
#include "engine/shard.h"

enum {
    MAX_WORKERS = 1000000,
    MAX_REQUESTS_IN_FLIGHT = 1 << 22,
    MAX_THREADS = 1024,
    DEFAULT_MAX_IN_FLIGHT = 1024
};

typedef struct {
    Shard shard;
    Schedule schedule;     /* this shard's part, as is `iterations` */
    size_t workers;        /* an open loop has one for each session */
    size_t pipeline_depth; /* for each worker; in an open loop, for each session */
    size_t threads;
    uint64_t iterations;   /* 0: no limit */
    int64_t time_limit_ns; /* 0: no limit */
    int64_t warmup_ns;
    bool continue_on_error;
    size_t queue_depth; /* only a source that reads ahead has a queue for it to size */
} EngineSettings;

/*
 * Faults go to the config. With a `default_rate` the loop is open even if the config has no rate.
 * There are never more threads than sessions or workers.
 */
EngineSettings engine_settings_read(Config *config, size_t session_count, double default_rate);

/* Makes the totals one shard's. Faults go to the config. */
void engine_settings_divide(EngineSettings *settings, Config *config, Shard shard);

static inline bool engine_is_open_loop(const EngineSettings *settings)
{
    return settings->schedule.rate > 0;
}
