#include "replay/plan/repair.h"

#include "base/clock.h"

/* With default settings, no session times out later. */
#define MAX_EXPIRY_US INT64_C(120000000)

/* A write of unknown outcome was assumed to have removed the node, but it did not. */
static bool restore_node(Emitter *emitter, const Recorded *request, Node *node)
{
    const ModelNode *parent = model_node(emitter->model, node->parent);
    if (!model_node(emitter->model, node)->is_in_doubt || parent->existence != NODE_PRESENT ||
        parent->owner)
        return false;
    emitter_repair_node(emitter, request, node, OP_CREATE);
    return true;
}

/*
 * An ephemeral node from before the recording looks like any other until it vanishes for good.
 * That is believed if its siblings are ephemeral, or if some session has just ended.
 */
static bool may_be_expired_ephemeral(const Emitter *emitter, Counters *counters,
                                     const Recorded *request, const Node *node)
{
    const ModelNode *state = model_node(emitter->model, node);
    int64_t now_us = clock_later(request->request_us, request->response_us);
    bool has_a_session_ended = emitter->first_end_us && emitter->first_end_us <= now_us &&
                               now_us - emitter->last_end_us <= MAX_EXPIRY_US;
    return state->is_original && !state->had_children &&
           counters_last_seen_uncreated(counters, node) <= request->position &&
           (node->parent->has_ephemeral_children || has_a_session_ended);
}

/* The first of its subtree to go, if the server could have removed all that by itself. */
static Node *find_vanished(Model *model, Node *node)
{
    while (node->may_vanish && !model_node(model, node)->owner &&
           model_node(model, node)->first_child)
        node = model_node(model, node)->first_child;
    return node;
}

static bool remove_node(Emitter *emitter, Counters *counters, const Recorded *request, Node *node)
{
    node = find_vanished(emitter->model, node);
    const ModelNode *state = model_node(emitter->model, node);
    RecordedSession *owner = state->owner;
    if (owner && owner->deferred_close) {
        emitter_write_deferred_close(emitter, owner, request->request_us);
    } else if (owner && owner->requests_left == 0) {
        emitter_expire_session(emitter, request, owner);
    } else if (state->existence == NODE_PRESENT && !state->first_child &&
               (state->is_in_doubt || state->is_invented || (node->may_vanish && !owner) ||
                may_be_expired_ephemeral(emitter, counters, request, node))) {
        emitter_repair_node(emitter, request, node, OP_REMOVE);
    } else {
        return false;
    }
    return true;
}

bool repair_conflict(Emitter *emitter, Counters *counters, const Recorded *request,
                     Conflict conflict)
{
    if (!conflict.node->parent) /* the root is never created or removed */
        return false;
    return conflict.needed == NODE_PRESENT ? restore_node(emitter, request, conflict.node)
                                           : remove_node(emitter, counters, request, conflict.node);
}

void repair_inherited_node(Emitter *emitter, const Recorded *close, Node *node)
{
    model_assume_initial(emitter->model, node);
    const ModelNode *state = model_node(emitter->model, node);
    if (state->is_original && !state->first_child)
        emitter_repair_node(emitter, close, node, OP_REMOVE);
}
