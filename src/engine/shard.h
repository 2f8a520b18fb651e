/* A process's place among those that make one load together. */
#pragma once

#include "base/random.h"
#include "client/one_service.h"

/* Of the shards' status nodes. */
#define SHARD_NODE_PREFIX "/keeper-bench-shard-"

/* Of the private root below which a run works if its config names none. */
#define PRIVATE_ROOT_PREFIX "/keeper-bench-run-"

/* Such a node is no data, so workloads and the search for live data leave it alone. */
static inline bool path_coordinates_runs(Bytes path)
{
    return bytes_start_with(path, bytes_of(PRIVATE_ROOT_PREFIX)) ||
           bytes_start_with(path, bytes_of(SHARD_NODE_PREFIX)) ||
           bytes_start_with(path, bytes_of(PROBE_NODE_PREFIX));
}

typedef struct {
    size_t index, count; /* a process that runs alone is 0 of 1 */
} Shard;

/* What its own choices follow. The tree follows the run's seed, which is also shard 0's. */
static inline uint64_t shard_seed(Shard shard, uint64_t run_seed)
{
    return shard.index ? random_stream(run_seed, STREAM_SHARDS, shard.index).state : run_seed;
}
