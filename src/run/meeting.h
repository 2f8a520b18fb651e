/*
 * Keeps the shards of a run in step. Shard 0 leads: it watches all others, and they watch it.
 * Whatever stops one shard stops the others as a signal would, so the pool's loop must be turned
 * or polled throughout. Every call takes NULL, for a process that runs alone, and then succeeds.
 */
#pragma once

#include "client/pool.h"
#include "run/launcher.h"

typedef struct Meeting Meeting;

/* What the shards of a run must share. Shard 0's token and seed count. */
typedef struct {
    uint64_t token; /* tells this run from any other of the same id */
    uint64_t seed;
    uint64_t fingerprint; /* of the settings */
    bool has_given_seed;  /* then another is a fault */
} Terms;

/* NULL if there is only one shard. Close it before the pool. */
Meeting *meeting_open(Pool *pool, const Launch *launch, Terms terms, int64_t timeout_ns);
void meeting_close(Meeting *meeting);

/*
 * The two waits before the load, each false once the run is stopped. The first tells the others
 * shard 0's terms, once its tree is there; shard 0 itself waits only until all have arrived.
 */
bool meeting_gather(Meeting *meeting, Terms *terms);
bool meeting_start_together(Meeting *meeting);

/* Says that this shard's load is over, and how; `failure` is for RUN_FAILED. */
void meeting_report_end(Meeting *meeting, RunStatus status, const char *failure);

/* Returns when this shard may clean up: all loads are over, and shard 0 goes last. */
void meeting_await_end(Meeting *meeting);

/*
 * After this shard's clean-up: returns when shard 0 has ended its own. A launcher kills all tasks
 * as soon as one exits with a failure.
 */
void meeting_await_last_cleanup(Meeting *meeting);

/* Why the run has failed, if the cause is not this shard's own load. Else NULL. */
const char *meeting_failure(const Meeting *meeting);
