/* What a request needs of one node to get its recorded result, and how it leaves that node. */
#pragma once

#include "base/integer.h"
#include "replay/plan/recorded.h"

/* What a remove of the node found. */
typedef enum { EMPTINESS_UNKNOWN, EMPTINESS_EMPTY, EMPTINESS_NOT_EMPTY } Emptiness;

/* A request has one access to a node: others see only what it needs first and leaves last. */
typedef struct NodeAccess {
    Node *node;
    Recorded *request;
    struct NodeAccess *previous, *next; /* the upcoming accesses to the node, in spool order */
    uint8_t before, after;              /* Existence; `before` is unknown if any will do */
    uint8_t emptiness;                  /* Emptiness, once `children_added` has been applied */
    int32_t children_added;             /* minus those removed */
} NodeAccess;

/* A node as it is now, or as some accesses would leave it. */
typedef struct {
    Existence existence;
    int32_t children;
    bool may_have_more_children; /* from before the log began */
} NodeOutline;

static inline bool existence_is_compatible(Existence existence, Existence needed)
{
    return existence == NODE_UNKNOWN || needed == NODE_UNKNOWN || existence == needed;
}

/* Whether it creates or removes the node. */
static inline bool node_access_is_change(const NodeAccess *access)
{
    return access->after != access->before;
}

/*
 * 0 if the access would get its result. Else the number of children that are missing or too many,
 * or INT32_MAX if the node must first be created or removed.
 */
static inline int64_t node_access_distance(const NodeAccess *access, NodeOutline node)
{
    if (!existence_is_compatible(node.existence, access->before))
        return INT32_MAX;
    int64_t children = (int64_t)node.children + access->children_added;
    if (access->emptiness == EMPTINESS_EMPTY)
        return integer_max(0, children);
    if (access->emptiness == EMPTINESS_NOT_EMPTY && !node.may_have_more_children)
        return integer_max(0, 1 - children);
    return 0;
}

static inline bool node_access_fits(const NodeAccess *access, NodeOutline node)
{
    return node_access_distance(access, node) == 0;
}

static inline NodeOutline node_access_apply(const NodeAccess *access, NodeOutline node)
{
    bool succeeds = access->request->result == ZOK;
    bool removes = succeeds && access->emptiness == EMPTINESS_EMPTY;
    if (removes || access->before == NODE_ABSENT || access->after == NODE_ABSENT)
        node = (NodeOutline){0};
    node.existence = access->after;
    node.children += succeeds && !removes ? access->children_added : 0;
    return node;
}
