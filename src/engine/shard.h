/* A process's place among those that make one load together. */
#pragma once

#include "base/random.h"

/* Of the nodes through which shards meet. A workload leaves them alone. */
#define SHARD_NODE_PREFIX "/keeper-bench-shard-"

typedef struct {
    size_t index, count; /* a process that runs alone is 0 of 1 */
} Shard;

/* What its own choices follow. The tree follows the run's seed, which is also shard 0's. */
static inline uint64_t shard_seed(Shard shard, uint64_t run_seed)
{
    return shard.index ? random_stream(run_seed, STREAM_SHARDS, shard.index).state : run_seed;
}
