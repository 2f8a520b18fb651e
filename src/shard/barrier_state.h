/*
 * The barrier's decisions, without I/O or a clock. Shard 0 leads: it watches all others, and they
 * watch it. After every call, the caller acts on `must_publish` and `must_stop`.
 */
#pragma once

#include "shard/launcher.h"
#include "shard/shard_status.h"
#include "shard/status_nodes.h"

/* A shard that has lost its session needs a moment to put its node back. */
#define BARRIER_MAX_GRACE_NS (10 * NS_PER_SECOND)

/* What the shards of a run must share. All take shard 0's token and seed. */
typedef struct {
    uint64_t token; /* tells this run from any other of the same id */
    uint64_t seed;
    uint64_t fingerprint; /* of the settings */
    bool has_given_seed;  /* then it must equal shard 0's */
} RunParameters;

/* What is known of another shard. */
typedef struct {
    ShardPhase phase;
    RunStatus run_status;
    int64_t missing_ns; /* since when its node is gone; 0 while it is there */
    bool is_dead;
    bool is_in_other_run; /* its node is there, but in a run that this process is not part of */
} PeerShard;

typedef struct {
    ShardStatus own;
    bool must_publish; /* `own` has changed; the caller clears this as it writes the node */
    bool must_stop;    /* this process must end its run as it would on a signal */

    const Launch *launch;
    int64_t timeout_ns, arrival_deadline_ns;
    bool has_given_seed;
    PeerShard *peers;            /* by shard */
    size_t first_peer, peer_end; /* the shards that it watches */
    bool have_all_arrived;
    bool has_outside_failure; /* then `own.reason` is another shard's, or the barrier's */
} BarrierState;

/* What the decisions depend on, besides the other shards' statuses. */
typedef struct {
    int64_t now_ns;
    bool is_interrupted;
    const StatusNodesState *nodes;
} BarrierInputs;

/* It borrows `launch`, which must be of several shards. */
void barrier_state_init(BarrierState *state, const Launch *launch, RunParameters parameters,
                        int64_t timeout_ns, int64_t now_ns);
void barrier_state_free(BarrierState *state);

/* A watched shard's node has been read. `text` is NULL if there is none. */
void barrier_state_observe(BarrierState *state, size_t shard, const Bytes *text, int64_t now_ns);

/* Gives up on shards whose nodes have been gone for too long. Call it a few times a second. */
void barrier_state_tick(BarrierState *state, BarrierInputs inputs);

/* This shard's load is over; `failure` is for RUN_FAILED. */
void barrier_state_end_load(BarrierState *state, RunStatus status, const char *failure);

/* False if it never joined a run, so that it has nobody to wait for after the load. */
bool barrier_state_takes_part(const BarrierState *state, BarrierInputs inputs);

/* Why the run has failed, if the cause is not this shard's own load. Else NULL. */
const char *barrier_state_failure(const BarrierState *state);

/* The waits of barrier.h, in their order. Poll each until it is no longer BARRIER_WAITING. */
typedef enum { BARRIER_WAITING, BARRIER_PASSED, BARRIER_STOPPED } BarrierProgress;
typedef BarrierProgress BarrierPoll(BarrierState *state, BarrierInputs inputs);

BarrierPoll barrier_poll_arrival;
BarrierPoll barrier_poll_start;
BarrierPoll barrier_poll_loads;
BarrierPoll barrier_poll_end;
BarrierPoll barrier_poll_last_cleanup;
