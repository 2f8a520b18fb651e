/*
 * Stands between a run and the nodes that were there before it: says how many the run may remove
 * or overwrite, and stops the run if they look live.
 */
#pragma once

#include "client/tree_scan.h"

/* The lists need not be sorted. Free it with impact_free. */
typedef struct {
    const char *subject; /* starts the message, such as "The setup removes" */
    const char *advice;  /* what to do other than --force */

    PathList cleared;    /* removed with all below them; none lies below another */
    PathList changed;    /* overwritten or removed if they exist; none lies in `cleared` */
    PathList existing;   /* the same, but known to exist */
    PathList scopes;     /* subtrees that must not look live although no node is changed */
    size_t prefix_bytes; /* a node's scope is this much of its path, or if 0 its top level */
    bool has_chroot;     /* then the top level is the chroot itself */

    /* May be NULL. Nodes that a run like this one makes, which are no sign of other users. */
    bool (*is_expected)(const void *context, Bytes path, Stat stat);
    const void *context;
    bool awaits_expected; /* such ephemeral nodes must go within the session timeout */

    /*
     * Setup roots below the top level. One that holds only expected nodes, at least `count_enough`
     * of them, is an earlier run's. It is then no part of the subtree around it, which may be live.
     */
    PathList nested_roots;
    uint64_t (*count_enough)(const void *context, Bytes root);
} Impact;

void impact_free(Impact *impact);

/* The session must be idle and ready. With `is_forced` it only counts. */
bool guard_check(Impact *impact, Session *session, bool is_forced, Error *error);

/* Before a clean-up: searches `cleared` briefly, and fails if it cannot or it looks live. */
bool guard_check_briefly(const Impact *impact, Session *session, bool *is_live, Error *error);

/* Fails if one of the existing setup roots is where a well-known system keeps its data. */
bool guard_check_root_names(const PathList *existing_roots, Error *error);

/* The same for the nodes of a start tree that are there already, while others are missing. */
bool guard_spare_system_roots(const PathList *existing_nodes, Error *error);
