/*
 * The tree as the replay will leave it, step by step. A node's first evidence decides whether it
 * was there at the start, unless an ancestor is known to be absent or new.
 */
#pragma once

#include "replay/recorded.h"

typedef struct {
    Node *node;
    RecordedSession *owner;
    uint8_t state;
    bool is_original, is_in_doubt;
} Change;

/* Start with `nodes` alone set. */
typedef struct {
    NodeTable *nodes;
    Change *changes; /* how the nodes were before the open transaction */
    size_t change_count, change_capacity;
} Model;

void model_free(Model *model);

/* Unknown only if the node could still be either at the start. */
NodeState model_state(Node *node);

/* Takes what the op's result says of nodes that are still unknown. This is never rolled back. */
void model_learn(const RecordedOp *op, int32_t result);

/* Carries the op out as a server would, within the open transaction, and returns its result. */
int32_t model_apply(Model *model, const Recorded *request, const RecordedOp *op);

/* For repairs. A removed node takes its descendants along. */
void model_create(Model *model, Node *node, RecordedSession *owner);
void model_remove(Model *model, Node *node);

/* Gives a node that `needs_child` one that was there from the start. */
void model_invent_child(Model *model, Node *parent);

void model_commit(Model *model);
void model_roll_back(Model *model);
