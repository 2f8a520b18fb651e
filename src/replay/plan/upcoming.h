/* The requests that have been read and not yet emitted, by session and by the nodes they use. */
#pragma once

#include "replay/plan/node_access.h"
#include "replay/plan/node_array.h"

/* The upcoming accesses to one node, in spool order. */
typedef struct {
    NodeAccess *first_access, *last_access;
    uint32_t upcoming_changes;         /* how many of them create or remove it */
    uint32_t needing[NODE_ABSENT + 1]; /* how many have each `before` */
    uint32_t needing_emptiness;        /* how many have a known `emptiness` */

    /* For order.c: the node's existence in the trial with that number. */
    uint8_t trial_existence;
    uint64_t trial_number;
} AccessQueue;

/* Start zeroed, and free `queues` at the end. */
typedef struct {
    NodeArray queues;
} Upcoming;

static inline AccessQueue *upcoming_queue(Upcoming *upcoming, const Node *node)
{
    return node_array_at(&upcoming->queues, node, sizeof(AccessQueue));
}

/* The Close that ends the session's upcoming requests, or NULL. */
static inline Recorded *upcoming_close(const RecordedSession *session)
{
    return session->first_upcoming && session->last_upcoming->opcode == OP_CLOSE
               ? session->last_upcoming
               : NULL;
}

/* The request must stay where it is until it has been removed. */
void upcoming_add(Upcoming *upcoming, Recorded *request);

/* The request must be the first of its session. It is marked as emitted. */
void upcoming_remove(Upcoming *upcoming, Recorded *request);
