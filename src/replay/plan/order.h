/*
 * The final order of the requests. Response times only approximate the server's order. Where two
 * requests were concurrent and their results need the other order, they are swapped, within a
 * bounded window of upcoming requests. Each race is settled on one node and never taken back: a
 * search of all orders could take exponential time.
 */
#pragma once

#include "replay/plan/counters.h"
#include "replay/plan/emitter.h"

/* Hands every request to the emitter. `on_progress` gets the fraction done, now and then. */
bool order_requests(Spool *spool, Counters *counters, Emitter *emitter,
                    void (*on_progress)(void *context, double fraction), void *context,
                    Error *error);
