/* What being a shard changes in a job. */
#pragma once

#include "replay/plan.h"
#include "run/meeting.h"

/* Before the `output` section is read: NAME.json becomes NAME.shard-I.json. */
void shard_job_name_outputs(Config *config, Shard shard);

/* PREFIX/shard-I, owned by the config. */
Bytes shard_job_prefix(Config *config, Bytes prefix, Shard shard);

/* After all reading: a hash of what must not differ between shards. The plan may be zeroed. */
uint64_t shard_job_fingerprint(const Config *config, const ReplayPlan *plan);
