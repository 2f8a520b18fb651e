/* What a shard writes into its status node. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* A shard only moves forwards. The numbers go into the node, so they must stay. */
typedef enum {
    SHARD_ABSENT,
    SHARD_ARRIVED,
    SHARD_SET_UP,   /* only shard 0: its tree is there */
    SHARD_READY,    /* shard 0 publishes it last, which starts the load */
    SHARD_DONE,     /* its load is over, or will never start */
    SHARD_CLEANING, /* only shard 0: all loads are over */
    SHARD_CLEANED   /* all but shard 0, which leaves instead */
} ShardPhase;

typedef struct {
    uint64_t phase;      /* a ShardPhase */
    uint64_t run_status; /* a RunStatus */
    uint64_t shard_count, token, seed, fingerprint;
    Error reason; /* with RUN_FAILED */
} ShardStatus;

void shard_status_put(Buffer *out, const ShardStatus *status);
bool shard_status_parse(Bytes text, ShardStatus *status);

/* Which run parameter differs, in words for the user; or NULL. */
const char *shard_status_difference(const ShardStatus *a, const ShardStatus *b);
