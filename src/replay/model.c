#include "replay/model.h"

#include <stdlib.h>

void model_free(Model *model)
{
    free(model->changes);
}

NodeState model_state(Node *node)
{
    if (node->state != STATE_UNKNOWN)
        return node->state;
    const Node *known = node->parent;
    while (known->state == STATE_UNKNOWN)
        known = known->parent;
    return known->is_original ? STATE_UNKNOWN : STATE_ABSENT;
}

static void link_present(Node *node)
{
    Node *parent = node->parent;
    node->previous_present = NULL;
    node->next_present = parent->first_present;
    if (node->next_present)
        node->next_present->previous_present = node;
    parent->first_present = node;
    parent->had_children = true;
}

static void unlink_present(Node *node)
{
    *(node->previous_present ? &node->previous_present->next_present
                             : &node->parent->first_present) = node->next_present;
    if (node->next_present)
        node->next_present->previous_present = node->previous_present;
}

static void learn(Node *node, NodeState state)
{
    if (state == STATE_UNKNOWN || model_state(node) != STATE_UNKNOWN)
        return;
    if (state == STATE_ABSENT) {
        node->state = STATE_ABSENT;
        return;
    }
    for (; node->state == STATE_UNKNOWN; node = node->parent) {
        node->state = STATE_PRESENT;
        node->is_initial = node->is_original = true;
        link_present(node);
        node->parent->needs_child = false;
    }
}

/* What a raw export saw of a node that the log has not yet changed. */
static void learn_sizes(Node *node, const RecordedOp *op)
{
    if (!node->is_original)
        return;
    if (op->effect == EFFECT_SET && !node->was_set && node->initial_bytes < 0)
        node->initial_bytes = (int32_t)op->data.size; /* the best guess there is */
    else if (!node->was_set && op->effect != EFFECT_SET && op->seen_bytes >= 0)
        node->initial_bytes = op->seen_bytes;
    node->was_set |= op->effect == EFFECT_SET && op->result == ZOK;
    if (node->initial_children < 0 && op->seen_children >= 0 && op->seen_children < INT32_MAX / 2)
        node->initial_children = op->seen_children - node->children_added;
}

void model_learn(const RecordedOp *op, int32_t result)
{
    Node *node = op->node;
    Needs needs = recorded_op_needs(op, result);
    if (needs.parent != STATE_UNKNOWN)
        learn(node->parent, needs.parent);
    learn(node, needs.node);
    /*
     * These succeed either way. A node taken as new could have no old children, so under a known
     * parent take it as old.
     */
    bool is_lenient = op->opcode == OP_CREATE_IF_NOT_EXISTS || op->opcode == OP_TRY_REMOVE ||
                      op->opcode == OP_REMOVE_RECURSIVE;
    if (is_lenient && result == ZOK && node->parent)
        learn(node, node->parent->state == STATE_PRESENT ? STATE_PRESENT : STATE_ABSENT);
    if (result == ZNOTEMPTY && node->is_original && !node->first_present)
        node->needs_child = true;
    if (needs.node == STATE_PRESENT)
        learn_sizes(node, op);
}

static void put_state(Node *node, NodeState state, RecordedSession *owner)
{
    int32_t growth = (state == STATE_PRESENT) - (node->state == STATE_PRESENT);
    if (growth > 0)
        link_present(node);
    else if (growth < 0)
        unlink_present(node);
    node->parent->children_added += growth;
    if (node->owner)
        node->owner->live_ephemerals--;
    if (owner)
        owner->live_ephemerals++;
    node->state = (uint8_t)state;
    node->owner = owner;
}

static void change(Model *model, Node *node, NodeState state, RecordedSession *owner)
{
    model->changes = memory_grow(model->changes, &model->change_capacity, model->change_count + 1,
                                 sizeof(Change));
    model->changes[model->change_count++] = (Change){node, node->owner, (uint8_t)model_state(node),
                                                     node->is_original, node->is_in_doubt};
    put_state(node, state, owner);
    node->is_original = node->is_in_doubt = false;
}

void model_create(Model *model, Node *node, RecordedSession *owner)
{
    change(model, node, STATE_PRESENT, owner);
}

void model_remove(Model *model, Node *node)
{
    if (node->needs_child)
        model_invent_child(model, node);
    while (node->first_present)
        model_remove(model, node->first_present);
    change(model, node, STATE_ABSENT, NULL);
}

void model_invent_child(Model *model, Node *parent)
{
    Node *child = nodes_intern_child(model->nodes, parent, bytes_of("keeper-bench-filler"));
    child->is_invented = true;
    learn(child, STATE_PRESENT);
    parent->needs_child = false;
}

/* Keeps the list in proportion to what the session still owns. */
static void note_ephemeral(RecordedSession *session, Node *node)
{
    if (session->ephemeral_count > 2 * session->live_ephemerals + 16) {
        size_t kept = 0;
        for (size_t i = 0; i < session->ephemeral_count; i++) {
            Node *owned = session->ephemerals[i];
            if (owned->owner == session && owned != node) {
                owned->owner = NULL; /* so that a second entry for it is dropped */
                session->ephemerals[kept++] = owned;
            }
        }
        session->ephemeral_count = kept;
        while (kept)
            session->ephemerals[--kept]->owner = session;
    }
    session->ephemerals = memory_grow(session->ephemerals, &session->ephemeral_capacity,
                                      session->ephemeral_count + 1, sizeof(Node *));
    session->ephemerals[session->ephemeral_count++] = node;
}

void model_commit(Model *model)
{
    for (size_t i = 0; i < model->change_count; i++) {
        Node *node = model->changes[i].node;
        node->was_created |= node->state == STATE_PRESENT;
        if (node->owner)
            note_ephemeral(node->owner, node);
    }
    model->change_count = 0;
}

void model_roll_back(Model *model)
{
    while (model->change_count) {
        const Change *old = &model->changes[--model->change_count];
        put_state(old->node, old->state, old->owner);
        old->node->is_original = old->is_original;
        old->node->is_in_doubt = old->is_in_doubt;
    }
}

static int32_t apply_create(Model *model, const Recorded *request, const RecordedOp *op)
{
    Node *node = op->node;
    if (node->state == STATE_PRESENT)
        return op->opcode == OP_CREATE_IF_NOT_EXISTS ? ZOK : ZNODEEXISTS;
    if (node->parent->state != STATE_PRESENT)
        return ZNONODE;
    if (node->parent->owner)
        return ZNOCHILDRENFOREPHEMERALS;
    model_create(model, node, op->is_ephemeral ? request->session : NULL);
    node->is_in_doubt = request->result == NO_RESULT;
    return ZOK;
}

static int32_t apply_remove(Model *model, const Recorded *request, const RecordedOp *op)
{
    Node *node = op->node;
    bool is_recursive = op->opcode == OP_REMOVE_RECURSIVE && op->result != ZNOTEMPTY;
    int32_t result = node->state == STATE_PRESENT ? ZOK : ZNONODE;
    if (result == ZOK && !is_recursive &&
        (node->first_present || (node->needs_child && node->is_original)))
        result = ZNOTEMPTY;
    if (result == ZOK) {
        model_remove(model, node);
        node->is_in_doubt =
            request->result == NO_RESULT || (op->opcode == OP_TRY_REMOVE && op->has_version);
    }
    return is_recursive || op->opcode == OP_TRY_REMOVE ? ZOK : result;
}

int32_t model_apply(Model *model, const Recorded *request, const RecordedOp *op)
{
    bool is_present = op->node->state == STATE_PRESENT;
    if (op->effect == EFFECT_SYNC || op->node->is_system)
        return op->result;
    if (op->opcode == OP_CHECK_NOT_EXISTS)
        return is_present && !(op->has_version && op->result == ZOK) ? ZNODEEXISTS : ZOK;
    if (op->effect == EFFECT_CREATE)
        return apply_create(model, request, op);
    if (is_present && op->result == ZBADVERSION) /* it is sent with a version that nothing has */
        return ZBADVERSION;
    if (op->effect == EFFECT_REMOVE)
        return apply_remove(model, request, op);
    return is_present ? ZOK : ZNONODE;
}
