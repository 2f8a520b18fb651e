/* A request of the log, with its paths as nodes and the results that the replay should get. */
#pragma once

#include "base/buffer.h"
#include "base/hash_map.h"
#include "protocol/operations.h"
#include "replay/plan/nodes.h"
#include "replay/script.h"
#include "requestlog/row.h"

/* Each group of fields is written only by the file that its comment names. */
typedef struct RecordedSession {
    /* spool.c */
    UT_hash_handle hh;
    SessionKey key;
    int64_t last_key[3], last_xid, last_request_us; /* of its last request in the log so far */
    bool ended_abruptly; /* that request was a Close, or lost the connection */

    /* spool.c counts it up, and emitter.c down. */
    uint64_t requests_left;

    /* snapshot_hints.c */
    struct InheritedNode *inherited; /* the ephemeral nodes that it had before the log began */

    /* upcoming.c */
    struct Recorded *first_upcoming, *last_upcoming; /* its requests that are not yet emitted */

    /* order.c */
    bool is_being_ordered; /* others are being moved ahead of its first one */

    /* model.c */
    Node **ephemerals; /* may still list nodes that it no longer owns, and some twice */
    size_t ephemeral_count, ephemeral_capacity, live_ephemerals;

    /* emitter.c */
    struct Recorded *deferred_close;
    struct RecordedSession *next_finished;

    /* script_writer.c */
    bool has_slot;
    uint32_t slot;
    struct LastUses *close_uses; /* NULL until a step of another session must precede its Close */
} RecordedSession;

typedef struct InheritedNode {
    Node *node;
    struct InheritedNode *next;
} InheritedNode;

/* A request by itself, or an entry of a multi. */
typedef struct {
    Node *node;    /* for a sequential create, the template until its name is chosen */
    Node *created; /* the name that a raw export recorded for it; may be NULL */
    Bytes data;
    int64_t argument;                  /* as in a ScriptOp */
    int32_t opcode;                    /* as recorded */
    int32_t result;                    /* NO_RESULT also after the entry that failed a multi */
    int32_t seen_bytes, seen_children; /* from a raw export; else negative */
    uint8_t effect;
    bool has_watch, is_ephemeral, is_sequential, has_version;
} RecordedOp;

typedef struct Recorded {
    RecordedSession *session;
    uint64_t row_number, position;   /* in the log, and in the spool */
    int64_t request_us, response_us; /* 0 if unknown */
    uint32_t host;                   /* a hash of its name */
    int32_t opcode, result;
    RecordedOp *ops;
    size_t op_count, op_capacity;
    Buffer storage;      /* of the ops' data */
    size_t record_bytes; /* as it was packed */

    /* For upcoming.c, while the request is in the window of order.c. */
    struct NodeAccess *accesses;
    size_t access_count, access_capacity;
    struct Recorded *next_of_session;
    bool is_emitted;
} Recorded;

/* The record holds pointers, so it is good only within this process. */
void recorded_pack(const Recorded *request, Buffer *out);

/* Reuses the memory that `request` has. */
void recorded_unpack(Recorded *request, Bytes record);
void recorded_free(Recorded *request);

/* Frees the memory of a large one, or every entry of a window would grow to the largest. */
void recorded_shrink(Recorded *request);

RecordedOp *recorded_add_op(Recorded *request);

/* The size of its packet in ZooKeeper's format, with the open ACL and without any substitute. */
size_t recorded_packet_bytes(const Recorded *request, size_t prefix_bytes);

/* The result to plan with: a write of unknown outcome is taken to have succeeded. */
int32_t recorded_op_assumed_result(const Recorded *request, const RecordedOp *op);

/* Whether its result is the same, whichever of the log's nodes exist. */
static inline bool recorded_op_ignores_tree(const RecordedOp *op)
{
    return op->effect == EFFECT_SYNC || op->effect == EFFECT_WATCH || op->node->is_system;
}

/* What must hold before an op for it to get a given result. */
typedef struct {
    Existence node, parent; /* unknown: the result says nothing of it */
} Precondition;

Precondition recorded_op_precondition(const RecordedOp *op, int32_t result);

/* Whether its writes were applied, as far as the log tells or planning assumes. */
static inline bool recorded_takes_effect(const Recorded *request)
{
    return request->result == ZOK || request->result == NO_RESULT;
}
