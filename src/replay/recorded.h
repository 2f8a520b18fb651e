/* A recorded request as planning sees it: paths are nodes, and results are what it must explain. */
#pragma once

#include "base/buffer.h"
#include "replay/nodes.h"
#include "replay/script.h"
#include "requestlog/operations.h"

typedef struct RecordedSession {
    UT_hash_handle hh;
    int64_t id;
    int64_t last_key[3], last_xid, last_request_us; /* while spooling */
    uint64_t unplanned;                             /* requests not yet in the script */
    bool ended_abruptly;                            /* by a Close or a lost connection */

    struct Recorded *first_upcoming, *last_upcoming;
    bool is_being_planned;
    struct Recorded *deferred_close;
    Node **ephemerals; /* that it has owned; check each one's `owner` */
    Node *anchor;      /* no path: others read it when they remove one, and its Close changes it */
    size_t ephemeral_count, ephemeral_capacity, live_ephemerals;

    bool has_slot;
    uint32_t slot;
    struct RecordedSession *next_finished;
} RecordedSession;

/* A request by itself, or an entry of a multi. */
typedef struct {
    Node *node;    /* for a sequential create, the template until its name is chosen */
    Node *created; /* the name that a raw export recorded for it; may be NULL */
    Bytes data;
    int32_t opcode;                    /* as recorded */
    int32_t result;                    /* NO_RESULT also after the culprit of a failed multi */
    int32_t seen_bytes, seen_children; /* from a raw export; else negative */
    uint8_t effect;
    bool has_watch, is_ephemeral, is_sequential, has_version;
} RecordedOp;

/* What a request needs of one node to give its recorded result, and how it leaves the node. */
typedef struct Touch {
    Node *node;
    struct Recorded *request;
    struct Touch *previous, *next; /* among the node's upcoming touches */
    uint8_t before, after;         /* NodeState; unknown means any, and unchanged */
} Touch;

typedef struct Recorded {
    RecordedSession *session;
    uint64_t row_number, position;   /* in the log, and in the spool */
    int64_t request_us, response_us; /* 0 if unknown */
    uint32_t host;                   /* a hash of its name */
    int32_t opcode, result;
    RecordedOp *ops;
    size_t op_count, op_capacity;
    Buffer storage; /* of the ops' data */

    Touch *touches;
    size_t touch_count, touch_capacity;
    struct Recorded *next_of_session;
    bool is_planned;
} Recorded;

/* The record holds pointers, so it is good only within this process. */
void recorded_pack(const Recorded *request, Buffer *out);

/* Reuses the memory that `request` has. */
void recorded_unpack(Recorded *request, Bytes record);
void recorded_free(Recorded *request);

/* Frees the memory of a large one, or every entry of a window would grow to the largest. */
void recorded_shrink(Recorded *request);

RecordedOp *recorded_add_op(Recorded *request);

/* Its packet in ZooKeeper's format, with the open ACL and without any substitute. */
size_t recorded_packet_bytes(const Recorded *request, size_t prefix_bytes);

/* The result to plan with: a write of unknown outcome is taken to have succeeded. */
int32_t recorded_op_assumed_result(const Recorded *request, const RecordedOp *op);

typedef struct {
    NodeState node, parent; /* unknown: the result says nothing of it */
} Needs;

Needs recorded_op_needs(const RecordedOp *op, int32_t result);

/* Whether its writes were applied, as far as the log tells or planning assumes. */
static inline bool recorded_takes_effect(const Recorded *request)
{
    return request->result == ZOK || request->result == NO_RESULT;
}
