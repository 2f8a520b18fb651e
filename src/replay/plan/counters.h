/*
 * The names of sequential nodes. A 15-column log does not tell which name a sequential create got.
 * But a parent's counter rises with every child created, so its value at the start can be worked
 * out from the numbered names that later requests use.
 */
#pragma once

#include "replay/plan/node_array.h"
#include "replay/plan/spool.h"

/* Start zeroed. Call counters_scan before any other function. */
typedef struct {
    NodeTable *nodes;
    NodeArray counter_nodes;
    Arena arena;
} Counters;

/* One pass over the spool, which must outlive the counters. */
bool counters_scan(Counters *counters, Spool *spool, Error *error);
void counters_free(Counters *counters);

/* The number of the node's next sequential child when the recording began; 0 if nothing shows it.
 */
int64_t counters_start_of(Counters *counters, const Node *parent);

/*
 * For a node that starts with children which the log does not name. The replay then chooses the
 * names of its sequential children, from `next_number` on unless the log shows the counter.
 */
void counters_avoid_names(Counters *counters, const Node *parent, int64_t next_number);

/* The position of the last request that found the node before any request created it; else 0. */
uint64_t counters_last_seen_uncreated(Counters *counters, const Node *node);

/*
 * Call for each request in spool order: points its sequential creates at the nodes that they made.
 * Where the log names such nodes, the create stops being sequential and makes that very name.
 */
void counters_name_creates(Counters *counters, Recorded *request);
