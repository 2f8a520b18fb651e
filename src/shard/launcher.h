/* Which shard of which run this process is, from flags or from what a launcher has set. */
#pragma once

#include "base/error.h"
#include "engine/shard.h"
#include "result/result.h"

enum { MAX_RUN_ID_BYTES = 256 };

typedef struct {
    bool is_shard;
    Shard shard;
    char run_id[MAX_RUN_ID_BYTES + 1];
    const char *origin;  /* the flag or variable that tells */
    const char *warning; /* for the user, or NULL */
} Launch;

/* Each flag is NULL if it was not given. */
bool launch_detect(Launch *launch, const char *shard_flag, const char *run_id_flag, Error *error);
