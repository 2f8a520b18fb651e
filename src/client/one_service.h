/* Tells whether a run's endpoints are members of one service. */
#pragma once

#include "client/pool.h"

/* Of the nodes that the check makes, directly below the root. */
#define PROBE_NODE_PREFIX "/keeper-bench-probe-"

/*
 * Appends the labels of the endpoints that do not share the first one's tree to `foreign`, with
 * commas between them. It leaves out those that are down, and the others' sessions must be idle and
 * ready. Fails if an endpoint cannot be asked.
 */
bool one_service_find_foreign(Pool *pool, Buffer *foreign, Error *error);

/*
 * Makes a node by which an endpoint that is down can show later that it is of this service. It is
 * persistent, to outlast any session. Unless `*marker` is NULL, the caller removes and frees it,
 * even after a failure.
 */
bool one_service_place_marker(Pool *pool, char **marker, Error *error);
bool one_service_remove_marker(Session *session, const char *marker, Error *error);
