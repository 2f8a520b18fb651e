/* What a shard says of itself on the board. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef enum {
    STAGE_ABSENT,
    STAGE_ARRIVED,
    STAGE_SET_UP,   /* only shard 0: its tree is there */
    STAGE_READY,    /* shard 0 posts it last, which starts the load */
    STAGE_DONE,     /* its load is over, or will never start */
    STAGE_CLEANING, /* only shard 0: all loads are over */
    STAGE_CLEANED   /* all but shard 0, which leaves instead */
} Stage;

typedef struct {
    uint64_t stage, status, shard_count, token, seed, fingerprint;
    Error reason; /* with RUN_FAILED */
} Notice;

void notice_put(Buffer *out, const Notice *notice);
bool notice_parse(Bytes text, Notice *notice);

/* What differs that the shards of a run must share, in words for the user; or NULL. */
const char *notice_difference(const Notice *a, const Notice *b);
