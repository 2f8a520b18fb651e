#include "replay/counters.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/integer.h"

#define NUMBER_LIMIT INT64_C(10000000000)

/* The number that the path ends with, or -1. */
static int64_t number_of(Bytes path)
{
    int64_t number = 0;
    for (size_t i = SEQUENCE_DIGITS; i; i--) {
        if (path.size <= SEQUENCE_DIGITS || !isdigit(path.data[path.size - i]))
            return -1;
        number = 10 * number + (path.data[path.size - i] - '0');
    }
    return number;
}

/* A template such as "/a/" is a child of /a with an empty name, but "/" is the root itself. */
static Node *parent_of_template(Node *template)
{
    return template->parent ? template->parent : template;
}

static void mark_numbered_nodes(NodeTable *nodes)
{
    for (Node *node = nodes->all; node; node = node->hh.next) {
        Node *parent = parent_of_template(node);
        if (node->is_template && !parent->counter)
            parent->counter = arena_alloc(&nodes->arena, sizeof(Counter));
        Bytes path = node_path(node);
        const Node *template =
            number_of(path) < 0
                ? NULL
                : nodes_find(nodes, (Bytes){path.data, path.size - SEQUENCE_DIGITS});
        node->is_numbered = template && template->is_template;
        parent->has_named_number |= node->is_numbered;
    }
}

/* The node was there at that moment, so its number was used up by then. */
static void note_seen(Node *node, const Recorded *request)
{
    for (; node->parent; node = node->parent) {
        if (node->is_created)
            return;
        node->last_seen_at_start = request->position;
        Counter *counter = node->parent->counter;
        if (!node->is_numbered || node->parent->is_created)
            continue;
        int64_t claim = number_of(node_path(node)) + 1 - counter->next;
        if (claim > counter->claim) {
            counter->claim = claim;
            counter->claim_us = request->response_us;
        }
    }
}

static void note_created(const RecordedOp *op, const Recorded *request)
{
    Node *parent = op->is_sequential ? parent_of_template(op->node) : op->node->parent;
    Counter *counter = parent && !parent->is_created ? parent->counter : NULL;
    if (counter) {
        counter->next++;
        if (request->request_us < counter->claim_us && !op->created)
            counter->claim--; /* what was seen may be this very node */
        else
            counter->start = integer_max(counter->start, counter->claim);
    }
    if (op->created)
        note_seen(op->created, &(Recorded){.position = request->position});
    if (!op->is_sequential || op->created)
        (op->created ? op->created : op->node)->is_created = true;
}

static void survey_request(const Recorded *request)
{
    for (const RecordedOp *op = request->ops; op < request->ops + request->op_count; op++) {
        Needs needs = recorded_op_needs(op, op->result);
        if (needs.node == STATE_PRESENT)
            note_seen(op->node, request);
        if (needs.parent == STATE_PRESENT)
            note_seen(op->node->parent, request);
        if (op->effect == EFFECT_CREATE && op->opcode != OP_CREATE_IF_NOT_EXISTS &&
            recorded_takes_effect(request))
            note_created(op, request);
    }
}

bool counters_survey(Spool *spool, Error *error)
{
    mark_numbered_nodes(&spool->nodes);
    Recorded request = {0};
    ReadStatus status = spool_rewind(spool, error) ? READ_OK : READ_FAILED;
    while (status == READ_OK && (status = spool_next(spool, &request, error)) == READ_OK)
        survey_request(&request);
    recorded_free(&request);
    for (Node *node = spool->nodes.all; node; node = node->hh.next)
        if (node->counter)
            node->counter->next = node->counter->start =
                integer_max(node->counter->start, node->counter->claim);
    return status == READ_END;
}

static void choose_name(NodeTable *nodes, RecordedOp *op, int64_t number)
{
    Node *template = op->node, *parent = parent_of_template(template);
    Buffer path = {0};
    buffer_append(&path, node_path(template));
    buffer_printf(&path, "%010" PRId64, number % NUMBER_LIMIT);
    op->node = op->created ? op->created : nodes_intern(nodes, buffer_bytes(&path));
    buffer_free(&path);
    /* Cleaning up a root takes its real name, and so may the substitute for RemoveRecursive. */
    op->is_sequential =
        !parent->has_named_number && parent->parent && !node_is_ever_cleared(parent);
}

/* Below a parent that the log has created, it is known whether the node was there. */
static bool surely_creates(const RecordedOp *op)
{
    const Node *parent = op->node->parent;
    return op->effect == EFFECT_CREATE && (op->opcode != OP_CREATE_IF_NOT_EXISTS ||
                                           (parent && op->node->born_at < parent->born_at));
}

void counters_name_creates(NodeTable *nodes, Recorded *request)
{
    bool takes_effect = recorded_takes_effect(request);
    for (RecordedOp *op = request->ops; op < request->ops + request->op_count; op++) {
        if (op->effect == EFFECT_REMOVE && takes_effect)
            op->node->born_at = 0;
        if (!surely_creates(op))
            continue;
        if (op->is_sequential && takes_effect) {
            Counter *counter = parent_of_template(op->node)->counter;
            if (op->created)
                counter->next = integer_max(counter->next, number_of(node_path(op->created)));
            choose_name(nodes, op, counter->next);
        } else if (op->is_sequential) { /* it will be rolled back, so any free name will do */
            choose_name(nodes, op, NUMBER_LIMIT - 1 - (op - request->ops));
        }
        if (!takes_effect)
            continue;
        op->node->born_at = request->position;
        if (op->node->parent && op->node->parent->counter)
            op->node->parent->counter->next++;
        if (op->node->counter)
            op->node->counter->next = 0;
    }
}
