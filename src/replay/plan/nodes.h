/*
 * Every path that a log mentions, once. A Node has only what reading the log finds. Each later
 * phase keeps what it knows of the nodes in a NodeArray of its own; plan.c lists the phases.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum { MAX_PATH_LEVELS = 1024, SEQUENCE_DIGITS = 10 };

typedef enum { NODE_UNKNOWN, NODE_PRESENT, NODE_ABSENT } Existence;

/* It stays where it is until its table is freed. */
typedef struct Node {
    struct Node *parent; /* NULL for the root */
    struct Node *next;   /* in the order of adding, which has parents before their children */
    const uint8_t *path;
    uint32_t path_bytes;
    uint32_t hash;  /* of the path */
    uint32_t index; /* from 0, in the order of adding */
    bool is_system; /* /keeper, /zookeeper or below */

    /* These are final once the log has been read. */
    bool is_template;            /* sequential creates append their number to this path */
    bool has_ephemeral_children; /* the log creates one, or tries to */
    bool is_removed_recursively; /* some RemoveRecursive names it */
    bool is_container : 1;       /* the log creates it as one */
    bool may_vanish : 1;         /* it is known to be of a kind that servers remove by themselves */
} Node;

/* A zeroed table is empty. */
typedef struct {
    Node *all, *last; /* the root comes first */
    size_t count;
    /*
     * Open addressing, because following uthash's chains was a tenth of all planning. A slot's tag
     * is 0 or seven bits of the hash, so a search seldom looks at another path's node.
     */
    Node **slots;
    uint8_t *tags;
    size_t slot_count; /* a power of two */
    Arena arena;
} NodeTable;

/* Finds or adds the path, which must start with '/', and its ancestors. */
Node *nodes_intern(NodeTable *table, Bytes path);
Node *nodes_intern_child(NodeTable *table, const Node *parent, Bytes name);
Node *nodes_find(const NodeTable *table, Bytes path);
void nodes_free(NodeTable *table);

/* Fails for a path beyond MAX_PATH_BYTES or MAX_PATH_LEVELS. */
bool nodes_check_path(Bytes path, Error *error);

/* Whether some RemoveRecursive names the node or an ancestor. False for NULL. */
bool node_is_in_removed_subtree(const Node *node);

static inline Bytes node_path(const Node *node)
{
    return (Bytes){node->path, node->path_bytes};
}
