/* The nodes that a run makes: from the check before its first write to their removal. */
#pragma once

#include "client/tracked_roots.h"
#include "run/job.h"
#include "run/phase_view.h"

/* How long a replay waits for a server between its loops. */
#define RESET_SEARCH_NS (30 * NS_PER_SECOND)

/* Set the first three fields and zero the others. */
typedef struct {
    Job *job;
    Pool *pool;
    PhaseView *phase;

    uint64_t run_token; /* the owner sets it: random, and the same for all shards */
    TrackedRoots own;
    bool has_foreign_endpoints;       /* some endpoints do not share the checked one's tree */
    const Endpoint *checked_endpoint; /* the one that the others were compared with */
    char *marker;                     /* that endpoints which were down must show; else NULL */
    bool suspects_data_loss;          /* the owner may set it, to explain a missing root */
    bool is_verified;                 /* the roots have been looked at since the load */
} TestData;

/* Before any write: fails unless the endpoints are one service, or the run is forced. */
bool test_data_check_endpoints(TestData *data, Error *error);

/* Wipes and creates the setup's tree, and readies the start tree and the load's paths. */
bool test_data_prepare(TestData *data, Error *error);

/*
 * After the load, or a failure on the way there: fails if another client has taken a root away.
 * With `has_missed_nodes` it allows some time for a wipe that is still under way.
 */
bool test_data_verify(TestData *data, bool has_missed_nodes, Error *error);

/*
 * Between the loops of a replay: waits for a server, and makes the tree anew if a loop changes it.
 * The wait is added to `unserved_ns`. A signal ends it early, without a failure.
 */
bool test_data_reset(TestData *data, int64_t *unserved_ns, Error *error);

/* Only warns of what it must leave. Fails as test_data_verify does, if that could not tell. */
bool test_data_clean_up(TestData *data, Error *error);

/* Last of all, and whether or not the run cleans up. Only warns if it cannot. */
void test_data_remove_marker(TestData *data);

void test_data_free(TestData *data);
