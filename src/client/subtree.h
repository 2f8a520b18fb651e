/* Reading a server's tree on one idle, ready session. Each call turns its loop until it is done. */
#pragma once

#include "base/path_list.h"
#include "client/session.h"

/* Appends the full paths of the node's children, sorted, so that a seed repeats a run. */
bool subtree_list_children(Session *session, Bytes parent, PathList *children, Error *error);

typedef struct {
    bool (*accepts)(const void *context, Bytes path);
    const void *context;
} PathFilter;

/*
 * Appends all that lies below the nodes, each after its parent. Absent ones are fine. With a
 * `filter`, a node that it does not accept goes to `refused` instead, and is not entered.
 */
bool subtree_add_descendants(Session *session, PathList *nodes, const PathFilter *filter,
                             PathList *refused, Error *error);

/* Fails unless the node exists. */
bool subtree_require(Session *session, Bytes path, Error *error);

/* Whether the server creates nodes with a time to live. Asking creates none. */
bool subtree_ask_for_ttl(Session *session, bool *has_ttl, Error *error);

typedef struct {
    bool exists;
    Stat stat; /* zeroed if the node's ACL hides it */
} NodeStatus;

/* One status for each path. The caller frees the result, which is NULL on failure. */
NodeStatus *subtree_read_status(Session *session, const PathList *paths, Error *error);

/* Appends those of the paths that exist. */
bool subtree_select_existing(Session *session, const PathList *paths, PathList *existing,
                             Error *error);
