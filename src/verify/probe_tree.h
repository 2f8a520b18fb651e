/* The nodes that the probes start from, below a root with a fresh name. */
#pragma once

#include "client/one_service.h"
#include "client/tracked_roots.h"

/* No workload takes a node with PROBE_NODE_PREFIX for one of its paths. */
#define PROBE_TREE_PREFIX PROBE_NODE_PREFIX "verify-"

/*
 * The session must be idle and ready. `roots` must be empty, and gets the root whenever that may
 * have been made, even after a failure.
 */
bool probe_tree_create(Session *session, size_t endpoint_count, TrackedRoots *roots, Error *error);
