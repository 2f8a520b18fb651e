/*
 * A replicated service in memory. Members apply one log of trees, each at its own pace. It keeps
 * every guarantee unless it is given a fault.
 */
#pragma once

#include "base/random.h"
#include "protocol/layout.h"
#include "verify/judge.h"

enum { MEMBERS = 3, KEPT_TREES = 64, MAX_EPHEMERALS = 64 };

typedef enum {
    FAULT_NONE,
    FAULT_ACKNOWLEDGES_WITHOUT_WRITING,
    FAULT_APPLIES_REFUSED_WRITE,
    FAULT_KEEPS_HALF_OF_FAILED_MULTI,
    FAULT_APPLIES_HALF_OF_MULTI,
    FAULT_IGNORES_VERSION,
    FAULT_REPEATS_SEQUENCE,
    FAULT_IGNORES_SYNC,
    FAULT_RESUMES_BEHIND,
    FAULT_LOSES_EVENT,
    FAULT_REPEATS_EVENT,
    FAULT_DROPS_EPHEMERAL,
    FAULT_NEVER_EXPIRES,
    FAULT_MEMBER_DIVERGES,
    FAULT_COUNT
} ModelFault;

typedef struct {
    int32_t version;
    int64_t value;
} ModelNode;

typedef struct {
    ProbeNode node;
    int64_t session_id; /* 0 for a free place */
} ModelEphemeral;

typedef struct {
    ModelNode root, counter, first[MEMBERS], second[MEMBERS];
    int64_t sequence;
    ModelEphemeral ephemerals[MAX_EPHEMERALS];
} ModelTree;

typedef struct {
    Random random;
    ModelFault fault;
    ModelTree log[KEPT_TREES]; /* a ring */
    uint64_t committed, applied[MEMBERS];
} ModelService;

static inline bool model_strikes(ModelService *service, ModelFault fault)
{
    return service->fault == fault && random_chance(&service->random, 0.2);
}

static inline ModelTree *model_tree_at(ModelService *service, uint64_t position)
{
    return &service->log[position % KEPT_TREES];
}

/* Appends a copy of the newest tree, for the caller to change. */
static inline ModelTree *model_commit(ModelService *service)
{
    ModelTree *next = model_tree_at(service, service->committed + 1);
    *next = *model_tree_at(service, service->committed++);
    for (size_t i = 0; i < MEMBERS; i++)
        service->applied[i] += service->committed - service->applied[i] >= KEPT_TREES / 2;
    return next;
}

static inline ModelNode *model_node(ModelTree *tree, ProbeNode node)
{
    if (node.kind == NODE_FIRST || node.kind == NODE_SECOND)
        return &(node.kind == NODE_FIRST ? tree->first : tree->second)[node.probe];
    return node.kind == NODE_ROOT ? &tree->root : &tree->counter;
}

static inline ModelEphemeral *model_find_ephemeral(ModelTree *tree, ProbeNode node)
{
    for (ModelEphemeral *each = tree->ephemerals; each < tree->ephemerals + MAX_EPHEMERALS; each++)
        if (each->session_id && each->node.probe == node.probe && each->node.number == node.number)
            return each;
    return NULL;
}

static inline void model_end_session(ModelService *service, int64_t session_id)
{
    ModelTree *tree = model_commit(service);
    for (size_t i = 0; i < MAX_EPHEMERALS; i++)
        if (tree->ephemerals[i].session_id == session_id)
            tree->ephemerals[i].session_id = 0;
}

static inline void model_store(ModelNode *node, int64_t value)
{
    *node = (ModelNode){node->version + 1, value};
}

static inline int32_t model_set(ModelService *service, ModelTree *tree, ProbeOperation *write)
{
    ModelNode *node = model_node(tree, write->node);
    if (write->expected_version != ANY_VERSION && write->expected_version != node->version &&
        !model_strikes(service, FAULT_IGNORES_VERSION))
        return ZBADVERSION;
    model_store(node, write->value);
    write->version = node->version;
    return ZOK;
}

static inline int32_t model_set_pair(ModelService *service, ModelTree *tree,
                                     const ProbeOperation *write)
{
    size_t probe = write->node.probe;
    bool is_valid = write->expected_version == tree->first[probe].version;
    if (is_valid && model_strikes(service, FAULT_ACKNOWLEDGES_WITHOUT_WRITING))
        return ZOK;
    bool is_applied = is_valid || model_strikes(service, FAULT_APPLIES_REFUSED_WRITE);
    if (is_applied ? !model_strikes(service, FAULT_APPLIES_HALF_OF_MULTI)
                   : model_strikes(service, FAULT_KEEPS_HALF_OF_FAILED_MULTI))
        model_store(&tree->second[probe], write->value);
    if (is_applied)
        model_store(&tree->first[probe], write->value);
    return is_valid ? ZOK : ZBADVERSION;
}

static inline int32_t model_create(ModelService *service, ModelTree *tree, ProbeOperation *create)
{
    if (create->node.kind == NODE_SEQUENTIAL) {
        create->value = tree->sequence;
        tree->sequence += !model_strikes(service, FAULT_REPEATS_SEQUENCE);
        return ZOK;
    }
    if (model_find_ephemeral(tree, create->node))
        return ZNODEEXISTS;
    ModelEphemeral *place = tree->ephemerals;
    while (place->session_id)
        place++;
    assert(place < tree->ephemerals + MAX_EPHEMERALS);
    if (service->fault != FAULT_DROPS_EPHEMERAL)
        *place = (ModelEphemeral){create->node, create->session_id};
    return ZOK;
}

/* A refused write takes a place in the log too. */
static inline int32_t model_write(ModelService *service, ProbeOperation *write)
{
    ModelTree *tree = model_commit(service);
    if (write->action == ACTION_SET)
        return model_set(service, tree, write);
    if (write->action == ACTION_SET_PAIR)
        return model_set_pair(service, tree, write);
    if (write->action == ACTION_CREATE)
        return model_create(service, tree, write);
    ModelEphemeral *removed =
        write->node.kind == NODE_EPHEMERAL ? model_find_ephemeral(tree, write->node) : NULL;
    if (removed)
        removed->session_id = 0;
    return ZOK;
}

static inline int32_t model_read(ModelService *service, ProbeOperation *read)
{
    ModelTree *tree = model_tree_at(service, service->applied[read->endpoint]);
    if (read->node.kind == NODE_EPHEMERAL)
        return model_find_ephemeral(tree, read->node) ? ZOK : ZNONODE;
    const ModelNode *node = model_node(tree, read->node);
    read->version = node->version;
    read->value = node->value;
    if (service->fault == FAULT_MEMBER_DIVERGES && read->endpoint == 2 &&
        read->node.kind == NODE_SECOND && read->node.probe == 0)
        read->value = VALUE_UNREADABLE;
    return ZOK;
}
