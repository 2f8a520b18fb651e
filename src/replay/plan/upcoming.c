#include "replay/plan/upcoming.h"

#include <assert.h>

/* By its address, because the access itself has seldom stayed in the cache. */
static bool is_access_of(const Recorded *request, const NodeAccess *access)
{
    return (uintptr_t)access - (uintptr_t)request->accesses <
           request->access_count * sizeof *access;
}

static NodeAccess *add_access(Upcoming *upcoming, Recorded *request, Node *node, Existence before,
                              Existence after)
{
    AccessQueue *queue = upcoming_queue(upcoming, node);
    NodeAccess *own = queue->last_access;
    if (is_access_of(request, own)) {
        queue->upcoming_changes -= node_access_is_change(own);
        own->after = (uint8_t)(after == before ? own->after : after);
    } else {
        assert(request->access_count < request->access_capacity);
        own = &request->accesses[request->access_count++];
        *own = (NodeAccess){.node = node,
                            .request = request,
                            .previous = queue->last_access,
                            .before = (uint8_t)before,
                            .after = (uint8_t)after};
        *(own->previous ? &own->previous->next : &queue->first_access) = own;
        queue->last_access = own;
        queue->needing[before]++;
    }
    queue->upcoming_changes += node_access_is_change(own);
    return own;
}

static void add_accesses_of_op(Upcoming *upcoming, Recorded *request, const RecordedOp *op)
{
    Precondition needs = recorded_op_precondition(op, op->result);
    bool is_remove = op->opcode == OP_REMOVE && needs.node == NODE_PRESENT;
    bool removes = is_remove && op->result == ZOK;
    bool creates = op->effect == EFFECT_CREATE && needs.node == NODE_ABSENT;
    Existence of_parent = removes ? NODE_PRESENT : needs.parent;
    if (of_parent != NODE_UNKNOWN) {
        NodeAccess *parent = add_access(upcoming, request, op->node->parent, of_parent, of_parent);
        parent->children_added += parent->emptiness == EMPTINESS_UNKNOWN ? creates - removes : 0;
    }
    Existence after = needs.node;
    if (request->result == ZOK && (op->effect == EFFECT_CREATE || op->effect == EFFECT_REMOVE))
        after = op->effect == EFFECT_CREATE ? NODE_PRESENT : NODE_ABSENT;
    if (after == NODE_UNKNOWN)
        return;
    NodeAccess *own = add_access(upcoming, request, op->node, needs.node, after);
    if ((removes || (is_remove && op->result == ZNOTEMPTY)) && own->before == NODE_PRESENT &&
        own->emptiness == EMPTINESS_UNKNOWN) {
        own->emptiness = removes ? EMPTINESS_EMPTY : EMPTINESS_NOT_EMPTY;
        upcoming_queue(upcoming, op->node)->needing_emptiness++;
    }
}

void upcoming_add(Upcoming *upcoming, Recorded *request)
{
    /* The nodes' lists point into this array, so it gets its full size first. */
    request->accesses = memory_grow(request->accesses, &request->access_capacity,
                                    2 * request->op_count, sizeof(NodeAccess));
    for (const RecordedOp *op = request->ops; op < request->ops + request->op_count; op++)
        add_accesses_of_op(upcoming, request, op);
    RecordedSession *session = request->session;
    *(session->first_upcoming ? &session->last_upcoming->next_of_session
                              : &session->first_upcoming) = request;
    session->last_upcoming = request;
}

void upcoming_remove(Upcoming *upcoming, Recorded *request)
{
    for (NodeAccess *access = request->accesses; access < request->accesses + request->access_count;
         access++) {
        AccessQueue *queue = upcoming_queue(upcoming, access->node);
        *(access->previous ? &access->previous->next : &queue->first_access) = access->next;
        *(access->next ? &access->next->previous : &queue->last_access) = access->previous;
        queue->upcoming_changes -= node_access_is_change(access);
        queue->needing[access->before]--;
        queue->needing_emptiness -= access->emptiness != EMPTINESS_UNKNOWN;
        assert(queue->first_access || queue->upcoming_changes == 0);
    }
    request->session->first_upcoming = request->next_of_session;
    request->is_emitted = true;
}
