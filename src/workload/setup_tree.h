/* The nodes that a setup and a seed stand for. The same pair always gives the same tree. */
#pragma once

#include "client/tracked_roots.h"
#include "workload/setup_spec.h"

/* The paths to wipe before and after a run. None lies below another. */
bool setup_tree_roots(const SetupSpec *spec, uint64_t seed, PathList *roots, Error *error);

/*
 * Creates the tree, whose roots must be absent, and fills the tags. Stops early on a signal. Even
 * after a failure, `own` has gained the roots that were made.
 */
bool setup_tree_create(const SetupSpec *spec, uint64_t seed, Session *session, TrackedRoots *own,
                       Error *error);

/* Fills the tags for a tree that an earlier run has created. */
bool setup_tree_recall(const SetupSpec *spec, uint64_t seed, Error *error);
