/*
 * The tree as the replay will have left it after the steps written so far. It also infers the
 * starting tree: the first result that bears on a node decides whether it was there at the start,
 * unless an ancestor is known to be absent or new.
 *
 * Creates and removes form a transaction, which ends with model_commit or model_roll_back.
 */
#pragma once

#include "replay/plan/node_array.h"
#include "replay/plan/recorded.h"

/* Only model.c writes it. */
typedef struct {
    /* The node now. */
    RecordedSession *owner; /* if it is present and ephemeral */
    Node *first_child;      /* of those that are present */
    Node *next_sibling, *previous_sibling;
    int32_t children_added; /* minus those removed */
    uint8_t existence;      /* as stored; model_existence also looks at the ancestors */
    bool is_original;       /* there from the start, and not removed since */
    bool is_in_doubt;       /* last changed by a write whose outcome the log does not tell */
    bool needs_child;       /* a remove found it not empty, but no child of that time is known */
    bool had_children;      /* at any time so far */
    bool was_set;

    /* The node at the start. This is final once every request has been emitted. */
    bool is_initial;  /* it must be there */
    bool is_invented; /* as the child of a node that `needs_child` */
    bool has_initial_bytes, has_initial_children;
    uint32_t initial_bytes;
    int32_t initial_children;       /* as a raw export counted them; 0 if none did */
    int32_t known_initial_children; /* those that are `is_initial` */
} ModelNode;

/* A node as it was before the open transaction created or removed it. */
typedef struct {
    Node *node;
    RecordedSession *owner;
    uint8_t existence;
    bool is_original, is_in_doubt;
} UndoEntry;

typedef struct {
    NodeTable *nodes;
    NodeArray model_nodes;
    UndoEntry *undo; /* of the open transaction, oldest first */
    size_t undo_count, undo_capacity;
} Model;

/* A node whose existence keeps a request from its recorded result. */
typedef struct {
    Node *node; /* NULL if there is none, or none whose name is known */
    Existence needed;
} Conflict;

/* The table must have its root, and must outlive the model. */
Model model_start(NodeTable *nodes);
void model_free(Model *model);

static inline const ModelNode *model_node(Model *model, const Node *node)
{
    return node_array_at(&model->model_nodes, node, sizeof(ModelNode));
}

static inline bool model_is_present(Model *model, const Node *node)
{
    return model_node(model, node)->existence == NODE_PRESENT;
}

/* Unknown only while the node could still be put into the starting tree, or be left out. */
Existence model_existence(Model *model, const Node *node);

/*
 * Tries the request and undoes its writes; no transaction may be open. What its results say of
 * unknown nodes is kept, and so a request must be simulated before it is applied.
 */
Conflict model_simulate(Model *model, const Recorded *request);

/* Carries the op out as a server would, and returns its result. */
int32_t model_apply(Model *model, const Recorded *request, const RecordedOp *op);

/* The parent must be present and persistent. `owner` is NULL for a persistent node. */
void model_create(Model *model, Node *node, RecordedSession *owner);

/* The node must be present. Its descendants are removed first, deepest first. */
void model_remove(Model *model, Node *node);

void model_remove_ephemerals(Model *model, RecordedSession *session);

/* Puts the node into the starting tree, unless its existence is known. */
void model_assume_initial(Model *model, Node *node);

/* Adds a child with a made-up name to the starting tree, for a node that `needs_child`. */
void model_invent_child(Model *model, Node *parent);

void model_commit(Model *model);
void model_roll_back(Model *model);
