/*
 * The final order of a spool. Response times only approximate the server's order, so where two
 * requests overlapped and their results say otherwise, they are swapped within a bounded window.
 */
#pragma once

#include "replay/spool.h"
#include "replay/stage.h"

/* Hands every request to the stage. `on_progress` gets the fraction done, now and then. */
bool order_requests(Spool *spool, Stage *stage, void (*on_progress)(void *context, double fraction),
                    void *context, Error *error);
