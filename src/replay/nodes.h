/* Every path that a log mentions, once, with all that planning learns about it. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/hash_map.h"

enum { MAX_PATH_LEVELS = 1024, SEQUENCE_DIGITS = 10 };

typedef enum { STATE_UNKNOWN, STATE_PRESENT, STATE_ABSENT } NodeState;

typedef struct Node {
    UT_hash_handle hh; /* its key is the path; `hh.next` lists parents before their children */
    struct Node *parent, *first_child, *next_sibling;

    /* From reading and surveying the log. */
    bool is_system;        /* /keeper, /zookeeper or below */
    bool is_template;      /* sequential creates append their number to this path */
    bool is_numbered;      /* a template's path with a number */
    bool has_named_number; /* the log names a numbered child */
    bool holds_ephemerals; /* the log creates, or tries to create, an ephemeral child */
    bool is_cleared;       /* some RemoveRecursive names it */
    bool is_created;       /* by some request surveyed so far */
    struct Counter *counter;
    uint64_t born_at; /* the request that last created it, while names are chosen; else 0 */
    uint64_t last_seen_at_start; /* the last request to find it before any has created it */

    /* The model: the tree as the replay will have left it after the requests planned so far. */
    uint8_t state;
    bool is_initial;  /* it must be there when the replay starts */
    bool is_original; /* and has not been removed since */
    bool is_in_doubt; /* last changed by a write whose outcome the log does not tell */
    bool needs_child; /* was not empty, but no child of that time is known */
    bool is_invented; /* to be that child */
    bool was_set;
    bool had_children, was_created;
    struct Node *first_present, *next_present, *previous_present; /* its children, its siblings */
    struct RecordedSession *owner;                                /* if ephemeral */

    /* For the starting tree. Negative while unknown. */
    int32_t initial_bytes, initial_children;
    int32_t children_added; /* net, by the requests planned so far */

    /* For ordering. */
    struct Touch *first_touch, *last_touch;
    uint32_t upcoming_changes;
    uint8_t trial_state;
    uint64_t trial_stamp;

    /* For dependencies: steps count from 1. */
    uint32_t writer_slot;
    uint64_t writer_step, last_reader;
} Node;

/* A zeroed table is empty. */
typedef struct {
    Node *all; /* the root comes first */
    Arena arena;
} NodeTable;

/* Finds or adds the path, which must start with '/', and its ancestors. */
Node *nodes_intern(NodeTable *table, Bytes path);
Node *nodes_intern_child(NodeTable *table, const Node *parent, Bytes name);
Node *nodes_find(const NodeTable *table, Bytes path);
void nodes_free(NodeTable *table);

/* Fails for a path beyond the limits above. */
bool nodes_check_path(Bytes path, Error *error);

/* Whether some RemoveRecursive names the node or an ancestor. */
bool node_is_ever_cleared(const Node *node);

static inline Bytes node_path(const Node *node)
{
    return (Bytes){node->hh.key, node->hh.keylen};
}
