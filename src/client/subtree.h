/* Whole-subtree work on one idle, ready session. Each call turns its loop until it is done. */
#pragma once

#include "base/path_list.h"
#include "client/session.h"

/* Appends the full paths of the node's children, sorted, so that a seed repeats a run. */
bool subtree_list_children(Session *session, Bytes parent, PathList *children, Error *error);

/* Appends all that lies below the nodes, each after its parent. Absent ones are fine. */
bool subtree_add_descendants(Session *session, PathList *nodes, Error *error);

/* Fails unless the node exists. */
bool subtree_require(Session *session, Bytes path, Error *error);

/*
 * Removes the roots and all below them; absent ones are fine. With `allow_recursive` it uses
 * RemoveRecursive where the server has it.
 */
bool subtree_remove(Session *session, const PathList *roots, bool allow_recursive, Error *error);

typedef enum { NODE_MISSING, NODE_PERSISTENT, NODE_EPHEMERAL } NodePresence;

/* Fills `presence`, a NodePresence for each path. */
bool subtree_probe(Session *session, const PathList *paths, uint8_t *presence, Error *error);
