#include "replay/plan/model.h"

#include <assert.h>
#include <stdlib.h>

static inline ModelNode *writable(Model *model, const Node *node)
{
    return node_array_at(&model->model_nodes, node, sizeof(ModelNode));
}

Model model_start(NodeTable *nodes)
{
    Model model = {.nodes = nodes};
    *writable(&model, nodes->all) = (ModelNode){.existence = NODE_PRESENT, .is_original = true};
    return model;
}

void model_free(Model *model)
{
    node_array_free(&model->model_nodes);
    free(model->undo);
}

Existence model_existence(Model *model, const Node *node)
{
    const ModelNode *known = model_node(model, node);
    if (known->existence != NODE_UNKNOWN)
        return known->existence;
    while (known->existence == NODE_UNKNOWN) { /* the root is always known */
        node = node->parent;
        known = model_node(model, node);
    }
    return known->is_original ? NODE_UNKNOWN : NODE_ABSENT;
}

static void link_child(Model *model, Node *node)
{
    ModelNode *child = writable(model, node), *parent = writable(model, node->parent);
    child->previous_sibling = NULL;
    child->next_sibling = parent->first_child;
    if (child->next_sibling)
        writable(model, child->next_sibling)->previous_sibling = node;
    parent->first_child = node;
    parent->had_children = true;
}

static void unlink_child(Model *model, const Node *node)
{
    const ModelNode *child = model_node(model, node);
    if (child->previous_sibling)
        writable(model, child->previous_sibling)->next_sibling = child->next_sibling;
    else
        writable(model, node->parent)->first_child = child->next_sibling;
    if (child->next_sibling)
        writable(model, child->next_sibling)->previous_sibling = child->previous_sibling;
}

/* ---- Inferring the starting tree. None of this is ever rolled back. ---- */

static void learn_existence(Model *model, Node *node, Existence existence)
{
    if (existence == NODE_UNKNOWN || model_existence(model, node) != NODE_UNKNOWN)
        return;
    ModelNode *state = writable(model, node);
    if (existence == NODE_ABSENT) {
        state->existence = NODE_ABSENT;
        return;
    }
    while (state->existence == NODE_UNKNOWN) {
        assert(!state->is_initial);
        state->existence = NODE_PRESENT;
        state->is_initial = state->is_original = true;
        link_child(model, node);
        node = node->parent;
        state = writable(model, node);
        state->needs_child = false;
        state->known_initial_children++;
    }
    assert(state->existence == NODE_PRESENT && state->is_original);
}

/* A raw export tells the sizes of a node. Without one, its first write is the best guess. */
static void learn_sizes(ModelNode *state, const RecordedOp *op)
{
    if (!state->is_original)
        return;
    bool is_set = op->effect == EFFECT_SET;
    if (!state->was_set && (is_set ? !state->has_initial_bytes : op->seen_bytes >= 0)) {
        state->initial_bytes = is_set ? (uint32_t)op->data.size : (uint32_t)op->seen_bytes;
        state->has_initial_bytes = true;
    }
    state->was_set |= is_set && op->result == ZOK;
    if (!state->has_initial_children && op->seen_children >= 0 &&
        op->seen_children < INT32_MAX / 2 && op->seen_children >= state->children_added) {
        state->initial_children = op->seen_children - state->children_added;
        state->has_initial_children = true;
    }
}

static void learn_from_result(Model *model, const RecordedOp *op, int32_t result)
{
    Node *node = op->node;
    Precondition needs = recorded_op_precondition(op, result);
    learn_existence(model, node->parent, needs.parent);
    learn_existence(model, node, needs.node);
    /*
     * These succeed whether or not the node was there. If its parent is present, assume that it
     * was: otherwise no later result could put a child of it into the starting tree.
     */
    bool succeeds_either_way = op->opcode == OP_CREATE_IF_NOT_EXISTS ||
                               op->opcode == OP_TRY_REMOVE || op->opcode == OP_REMOVE_RECURSIVE;
    if (succeeds_either_way && result == ZOK && node->parent)
        learn_existence(model, node,
                        model_is_present(model, node->parent) ? NODE_PRESENT : NODE_ABSENT);
    ModelNode *state = writable(model, node);
    if (result == ZNOTEMPTY && state->is_original && !state->first_child)
        state->needs_child = true;
    if (needs.node == NODE_PRESENT)
        learn_sizes(state, op);
}

void model_assume_initial(Model *model, Node *node)
{
    learn_existence(model, node, NODE_PRESENT);
}

void model_invent_child(Model *model, Node *parent)
{
    Node *child = nodes_intern_child(model->nodes, parent, bytes_of("keeper-bench-filler"));
    writable(model, child)->is_invented = true;
    learn_existence(model, child, NODE_PRESENT);
    writable(model, parent)->needs_child = false;
}

/* ---- Transactions ---- */

static void set_existence(Model *model, Node *node, Existence existence, RecordedSession *owner)
{
    ModelNode *state = writable(model, node);
    int32_t growth = (existence == NODE_PRESENT) - (state->existence == NODE_PRESENT);
    if (growth > 0)
        link_child(model, node);
    else if (growth < 0)
        unlink_child(model, node);
    writable(model, node->parent)->children_added += growth;
    if (state->owner) {
        assert(state->owner->live_ephemerals > 0);
        state->owner->live_ephemerals--;
    }
    if (owner)
        owner->live_ephemerals++;
    state->existence = (uint8_t)existence;
    state->owner = owner;
}

static void set_with_undo(Model *model, Node *node, Existence existence, RecordedSession *owner)
{
    ModelNode *state = writable(model, node);
    model->undo =
        memory_grow(model->undo, &model->undo_capacity, model->undo_count + 1, sizeof(UndoEntry));
    model->undo[model->undo_count++] =
        (UndoEntry){node, state->owner, (uint8_t)model_existence(model, node), state->is_original,
                    state->is_in_doubt};
    set_existence(model, node, existence, owner);
    state->is_original = state->is_in_doubt = false;
}

void model_create(Model *model, Node *node, RecordedSession *owner)
{
    assert(model_is_present(model, node->parent) && !model_node(model, node->parent)->owner);
    set_with_undo(model, node, NODE_PRESENT, owner);
}

void model_remove(Model *model, Node *node)
{
    const ModelNode *state = model_node(model, node);
    assert(node->parent && state->existence == NODE_PRESENT);
    if (state->needs_child)
        model_invent_child(model, node);
    while (state->first_child)
        model_remove(model, state->first_child);
    set_with_undo(model, node, NODE_ABSENT, NULL);
}

void model_remove_ephemerals(Model *model, RecordedSession *session)
{
    for (size_t i = 0; i < session->ephemeral_count; i++)
        if (model_node(model, session->ephemerals[i])->owner == session)
            model_remove(model, session->ephemerals[i]);
    session->ephemeral_count = 0;
    assert(session->live_ephemerals == 0);
}

/* Leaves one entry for each node that the session still owns, and none for `except`. */
static void compact_ephemerals(Model *model, RecordedSession *session, const Node *except)
{
    size_t kept = 0;
    for (size_t i = 0; i < session->ephemeral_count; i++) {
        Node *node = session->ephemerals[i];
        ModelNode *state = writable(model, node);
        if (state->owner == session && node != except) {
            state->owner = NULL; /* so that a second entry for it is dropped */
            session->ephemerals[kept++] = node;
        }
    }
    session->ephemeral_count = kept;
    while (kept)
        writable(model, session->ephemerals[--kept])->owner = session;
}

static void list_ephemeral(Model *model, RecordedSession *session, Node *node)
{
    if (session->ephemeral_count > 2 * session->live_ephemerals + 16)
        compact_ephemerals(model, session, node);
    session->ephemerals = memory_grow(session->ephemerals, &session->ephemeral_capacity,
                                      session->ephemeral_count + 1, sizeof(Node *));
    session->ephemerals[session->ephemeral_count++] = node;
}

void model_commit(Model *model)
{
    for (size_t i = 0; i < model->undo_count; i++) {
        Node *node = model->undo[i].node;
        RecordedSession *owner = model_node(model, node)->owner;
        if (owner)
            list_ephemeral(model, owner, node);
    }
    model->undo_count = 0;
}

void model_roll_back(Model *model)
{
    while (model->undo_count) {
        const UndoEntry *old = &model->undo[--model->undo_count];
        set_existence(model, old->node, old->existence, old->owner);
        ModelNode *state = writable(model, old->node);
        state->is_original = old->is_original;
        state->is_in_doubt = old->is_in_doubt;
    }
}

/* ---- Operations, as a server carries them out ---- */

static int32_t apply_create(Model *model, const Recorded *request, const RecordedOp *op)
{
    Node *node = op->node;
    if (model_is_present(model, node))
        return op->opcode == OP_CREATE_IF_NOT_EXISTS ? ZOK : ZNODEEXISTS;
    const ModelNode *parent = model_node(model, node->parent);
    if (parent->existence != NODE_PRESENT)
        return ZNONODE;
    if (parent->owner)
        return ZNOCHILDRENFOREPHEMERALS;
    model_create(model, node, op->is_ephemeral ? request->session : NULL);
    writable(model, node)->is_in_doubt = request->result == NO_RESULT;
    return ZOK;
}

static int32_t apply_remove(Model *model, const Recorded *request, const RecordedOp *op)
{
    ModelNode *state = writable(model, op->node);
    bool is_recursive = op->opcode == OP_REMOVE_RECURSIVE && op->result != ZNOTEMPTY;
    int32_t result = state->existence == NODE_PRESENT ? ZOK : ZNONODE;
    if (result == ZOK && !is_recursive &&
        (state->first_child || (state->needs_child && state->is_original)))
        result = ZNOTEMPTY;
    if (result == ZOK) {
        model_remove(model, op->node);
        state->is_in_doubt =
            request->result == NO_RESULT || (op->opcode == OP_TRY_REMOVE && op->has_version);
    }
    return is_recursive || op->opcode == OP_TRY_REMOVE ? ZOK : result;
}

int32_t model_apply(Model *model, const Recorded *request, const RecordedOp *op)
{
    bool is_present = model_is_present(model, op->node);
    if (recorded_op_ignores_tree(op))
        return op->result;
    if (op->opcode == OP_CHECK_NOT_EXISTS)
        return is_present && !(op->has_version && op->result == ZOK) ? ZNODEEXISTS : ZOK;
    if (op->effect == EFFECT_CREATE)
        return apply_create(model, request, op);
    if (is_present && op->result == ZBADVERSION) /* it is sent with a version that no node has */
        return ZBADVERSION;
    if (op->effect == EFFECT_REMOVE)
        return apply_remove(model, request, op);
    return is_present ? ZOK : ZNONODE;
}

static Conflict find_conflict(Model *model, const RecordedOp *op, int32_t wanted, int32_t got)
{
    Precondition needs = recorded_op_precondition(op, wanted);
    if (needs.parent != NODE_UNKNOWN && model_existence(model, op->node->parent) != needs.parent)
        return (Conflict){op->node->parent, needs.parent};
    if (needs.node != NODE_UNKNOWN && model_existence(model, op->node) != needs.node)
        return (Conflict){op->node, needs.node};
    if (got != ZNOTEMPTY)
        return (Conflict){0};
    const ModelNode *state = model_node(model, op->node);
    if (!state->first_child)
        model_invent_child(model, op->node);
    return (Conflict){state->first_child, NODE_ABSENT};
}

Conflict model_simulate(Model *model, const Recorded *request)
{
    assert(model->undo_count == 0);
    Conflict conflict = {0};
    for (const RecordedOp *op = request->ops;
         op < request->ops + request->op_count && !conflict.node; op++) {
        int32_t wanted = recorded_op_assumed_result(request, op);
        learn_from_result(model, op, wanted);
        int32_t got = model_apply(model, request, op);
        if (got != wanted && op->result != NO_RESULT)
            conflict = find_conflict(model, op, wanted, got);
        if (got != ZOK && request->opcode == OP_MULTI)
            break;
    }
    model_roll_back(model);
    return conflict;
}
