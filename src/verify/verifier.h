/*
 * Runs the probes on a thread and a loop of their own, so that they are in none of the load's
 * figures and go on whatever the load does. Call all of this from one other thread.
 */
#pragma once

#include "client/endpoint.h"
#include "result/verification.h"

typedef struct Verifier Verifier;

/*
 * The endpoints and the root, which is from probe_tree_create, must outlive it. Without a load to
 * disturb, it probes more often. NULL on failure.
 */
Verifier *verifier_start(const EndpointList *endpoints, Bytes root, bool is_alone, Error *error);

/* The next example of a violation, or NULL for now. It lasts as long as the verifier. */
const ViolationExample *verifier_next_example(Verifier *verifier);

/* The probes then resolve their doubts and compare the members, which takes a limited time. */
void verifier_request_end(Verifier *verifier);
bool verifier_has_ended(const Verifier *verifier);

/* Waits for the end that was requested, and frees the verifier. */
void verifier_finish(Verifier *verifier, Verification *verification);
