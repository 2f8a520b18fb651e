/* Puts a plan's starting tree on a server, and keeps track of what may be removed afterwards. */
#pragma once

#include "client/tracked_roots.h"
#include "replay/plan/plan.h"
#include "replay/played_roots.h"

/* It must not move once it is prepared. Its paths are those on the server. */
typedef struct {
    /* Given. */
    const ReplayPlan *plan;
    const Copies *copies;
    bool creates_tree;
    bool fills_gaps; /* in place too, it creates the nodes that are missing */

    /* Found. */
    PathList setup_roots; /* sorted; this run has just created them */
    PathList roots;       /* the plan's top-level nodes, or the folders of several copies */
    bool is_in_place;
    size_t existing_root;     /* if so, in `roots` */
    bool has_root_from_setup; /* one of `roots` was there, but only through the setup */
    bool is_from_snapshot;    /* in place on nodes that we wrote into a snapshot */
    uint64_t missing_nodes;   /* in place */
    PathList existing;        /* sorted; the nodes that need not be created */

    uint64_t prepared_nodes, prepared_bytes; /* by the last preparation_create_tree */
    bool owns_prefix;
    PathList sorted_start_paths; /* the plan's; filled on demand */
} Preparation;

/*
 * Finds out whether the load runs in place, as it does if one of the roots is there and not from
 * the setup. `own` has the setup's roots. Writes nothing.
 */
bool preparation_examine(Preparation *preparation, const TrackedRoots *own, Session *session,
                         Error *error);

/* Creates the prefix and the starting tree, as far as it should. `own` gains what was made. */
bool preparation_create_tree(Preparation *preparation, TrackedRoots *own, Session *session,
                             Error *error);

/* After the load: `own` gains the top nodes that the player has created, or created anew. */
void preparation_claim_played_roots(const Preparation *preparation, const PlayedRoots *played,
                                    TrackedRoots *own);

/*
 * Between loops that are not in place: removes all below the prefix that the run has made, so that
 * the tree can be created again. `own` must be freshly inspected, and loses those roots.
 */
bool preparation_remove_tree(Preparation *preparation, TrackedRoots *own, Session *session,
                             Error *error);
bool preparation_is_reset_root(const Preparation *preparation, const TrackedRoots *own,
                               size_t index);

/* Whether the run can make the node. Call preparation_index_nodes first; more than once is fine. */
void preparation_index_nodes(Preparation *preparation);
bool preparation_may_make(const Preparation *preparation, Bytes path);

/* Whether the log, a repair or the server itself may remove the node. */
bool preparation_may_remove(const Preparation *preparation, Bytes path);

void preparation_free(Preparation *preparation);
