/*
 * Makes the shards of a run start together and clean up in order; barrier_state.h decides how.
 * Whatever stops one shard stops the others as a signal would, so the pool's loop must be turned
 * or polled throughout. Every call takes NULL, for a process that runs alone, and then succeeds.
 */
#pragma once

#include "client/pool.h"
#include "shard/barrier_state.h"

typedef struct Barrier Barrier;

/* NULL if there is only one shard. Close it before the pool. */
Barrier *barrier_open(Pool *pool, const Launch *launch, RunParameters parameters,
                      int64_t timeout_ns);
void barrier_close(Barrier *barrier);

/*
 * The two waits before the load, each false once the run is stopped. The first tells the others
 * shard 0's parameters, once its tree is there; shard 0 itself waits only until all have arrived.
 */
bool barrier_await_arrival(Barrier *barrier, RunParameters *parameters);
bool barrier_start_together(Barrier *barrier);

/* Copies bytes that go to shard 0 with this shard's next status. */
void barrier_attach(Barrier *barrier, Bytes attachment);

/* Says that this shard's load is over, and how; `failure` is for RUN_FAILED. */
void barrier_report_end(Barrier *barrier, RunStatus status, const char *failure);

/*
 * Only for shard 0, after it has reported its end: waits for that of the others, and appends their
 * attachments. False unless all loads have ended without a failure.
 */
bool barrier_gather(Barrier *barrier, Buffer *attachments);

/* Returns when this shard may clean up: all loads are over, and shard 0 goes last. */
void barrier_await_end(Barrier *barrier);

/*
 * After this shard's clean-up: returns when shard 0 has ended its own. A launcher kills all tasks
 * as soon as one exits with a failure.
 */
void barrier_await_last_cleanup(Barrier *barrier);

/* Why the run has failed, if the cause is not this shard's own load. Else NULL. */
const char *barrier_failure(const Barrier *barrier);
