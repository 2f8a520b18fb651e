/* What being a shard changes in a job. */
#pragma once

#include "replay/plan/plan.h"
#include "run/observer.h"
#include "shard/barrier.h"

/* With its index after it, the last level of the prefix of a shard's replay. */
#define SHARD_PREFIX_NAME "shard-"

/* Before the `output` section is read: NAME.json becomes NAME.shard-I.json. */
void shard_job_name_outputs(Config *config, Shard shard);

/* PREFIX/shard-I, owned by the config. */
Bytes shard_job_prefix(Config *config, Bytes prefix, Shard shard);

/* After all reading: a hash of what must not differ between shards. The last two may be zero. */
uint64_t shard_job_fingerprint(const Config *config, const ReplayPlan *plan, uint64_t scenario);

/* During the load it turns the pool's loop, on which the barrier follows the other shards. */
typedef struct {
    Observer observer;
    Pool *pool;
} ShardObserver;

ShardObserver shard_job_observer(Pool *pool);
