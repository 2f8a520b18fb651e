/* What a probe sends at once, on one connection. It is judged when every request has an outcome. */
#pragma once

#include "verify/operation.h"

/* In the order of sending. The writes stand together, so that one flush to disk can serve them. */
typedef enum {
    SLOT_COUNTER_BEFORE, /* it may set the watch */
    SLOT_SYNC,
    SLOT_PEER_READ, /* the two nodes of another probe's pair, in either order */
    SLOT_PEER_OTHER_READ,
    SLOT_OWN_WRITE,
    SLOT_COUNTER_WRITE,
    SLOT_EXTRA_WRITE, /* by turns: a sequential create, its removal, a write that must be refused */
    SLOT_EPHEMERAL_WRITE,
    SLOT_OWN_READ,
    SLOT_OWN_OTHER_READ,
    SLOT_EPHEMERAL_READ, /* one for each of the probe's ephemeral nodes */
    SLOT_LAST_EPHEMERAL_READ,
    SLOT_COUNTER_AFTER,
    SLOT_COUNT
} RoundSlot;

/* A round of the final comparison has one write, and then reads. */
enum { SLOT_BARRIER = 0, SLOT_FINAL_COUNTER, SLOT_FIRST_FINAL_PAIR };

/* The session and the member that a round goes through. */
typedef struct {
    size_t endpoint;
    int64_t session_id;
    bool has_quorum_sync;  /* its Sync passes through consensus, as a write does */
    uint64_t watch_events; /* that the session has got so far */
} ProbeConnection;

typedef struct {
    size_t probe;
    ProbeConnection connection; /* when it was planned */
    int64_t started_ns;
    ProbeOperation operations[SLOT_COUNT]; /* unused ones have ACTION_NONE */

    /* The newest writes that had been acknowledged when it was planned; they may be ACTION_NONE. */
    ProbeOperation peer_write, counter_write, sequential_create;
} Round;
