/* A bounded walk over subtrees that counts their nodes and looks for ephemeral ones. */
#pragma once

#include "base/path_list.h"
#include "client/session.h"

enum {
    TREE_SCAN_MAX_NODES = 1000000,
    /* With an unexpected ephemeral node found, the walk goes on only to give a count. */
    TREE_SCAN_MAX_NODES_IF_BRIEF = 20000,
};

/* A zeroed one is ready. Several walks may add to it, and the bounds hold for their sum. */
typedef struct {
    /* Given, and each may be NULL. */
    const PathList *skipped;        /* sorted; these are neither counted nor entered */
    bool (*is_ignored)(Bytes path); /* the same */
    bool (*is_expected)(const void *context, Bytes path, Stat stat);
    const void *context;
    bool stops_at_unexpected_ephemeral;
    bool is_brief; /* the lower bound holds from the start, and no signal ends the walk */

    /* Found. */
    uint64_t node_count, unreadable_count; /* ACLs hide what is below the unreadable ones */
    bool is_cut_short;
    bool has_unexpected_node;
    Buffer unexpected_ephemeral, expected_ephemeral; /* the first path of each kind, or empty */
} TreeScan;

/* The session must be idle and ready. Absent roots are fine. Fails on a signal. */
bool tree_scan_run(TreeScan *scan, Session *session, const PathList *roots, Error *error);

/* Takes in an ephemeral node that was found in another way, without counting it. */
void tree_scan_note_ephemeral(TreeScan *scan, Bytes path, Stat stat);

void tree_scan_free(TreeScan *scan);
