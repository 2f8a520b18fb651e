/*
 * Sequential names. A 15-column log does not tell which name a sequential create got, but a
 * parent's counter rises with every child created, and the names seen later give away its start.
 */
#pragma once

#include "replay/spool.h"

typedef struct Counter {
    int64_t start; /* when the recording began */
    int64_t next;  /* after the requests taken so far */

    /* While surveying: a claim on `start` that a create in flight at that moment may lower. */
    int64_t claim, claim_us;
} Counter;

/* One pass over the spool that finds each counter's start, and each node's `last_seen_at_start`. */
bool counters_survey(Spool *spool, Error *error);

/*
 * Call for each request in spool order: points its sequential creates at the nodes that they made.
 * Where the log names such nodes, the create stops being sequential and makes that very name.
 */
void counters_name_creates(NodeTable *nodes, Recorded *request);
