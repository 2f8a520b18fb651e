/* How much load to make, and for how long. */
#pragma once

#include "config/defaults.h"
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
    int64_t warmup_ns;     /* negative if the load goes on with a measurement that began earlier */
    uint64_t iterations_done; /* by that earlier part */
    bool continue_on_error;
    bool
        is_around_load; /* a script's setup, start or check, which the user's limits do not cover */
    size_t queue_depth; /* only a source that reads ahead has a queue for it to size */
} EngineSettings;

extern const ConfigDefault ENGINE_DEFAULTS[];

/*
 * Faults go to the config. With a `default_rate` the loop is open even if the config has no rate.
 * It leaves `threads` to the next call.
 */
EngineSettings engine_settings_read(Config *config, size_t session_count, double default_rate);

/*
 * The default is one for each usable core, or with `leaves_cores_to_server` for half of the
 * machine's at most. There are never more threads than sessions or workers.
 */
size_t engine_settings_read_threads(ConfigNode *root, size_t session_count, size_t workers,
                                    bool leaves_cores_to_server);

/* Makes the totals one shard's. Faults go to the config. */
void engine_settings_divide(EngineSettings *settings, Config *config, Shard shard);

static inline bool engine_is_open_loop(const EngineSettings *settings)
{
    return settings->schedule.rate > 0;
}
