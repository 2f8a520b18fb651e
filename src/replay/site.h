/* Makes a server ready for a replay, and works out what may be removed afterwards. */
#pragma once

#include "client/session.h"
#include "replay/start_tree.h"

typedef struct {
    /* Given. */
    const PathList *setup_roots; /* that this run has just created */
    bool creates_tree, is_forced;

    /* Found. */
    bool is_in_place;
    size_t existing_root; /* if so, in the tree's roots */
    uint64_t prepared_nodes, missing_nodes;
} Site;

/*
 * If none of the log's roots is on the server, or the setup made them, creates the tree and adds
 * what is ours to `to_remove`. Otherwise touches nothing, and fails if the server looks live.
 */
bool site_prepare(Site *site, const StartTree *tree, Session *session, PathList *to_remove,
                  Error *error);
