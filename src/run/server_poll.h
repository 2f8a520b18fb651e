/* Asks each endpoint for its metrics once a second, on the pool's loop, which the load leaves idle.
 */
#pragma once

#include "client/pool.h"
#include "run/observer.h"

typedef struct ServerPoll ServerPoll;

/* Destroy it before the pool. Destroying NULL is harmless. */
ServerPoll *server_poll_create(Pool *pool);
void server_poll_destroy(ServerPoll *poll);

/* It adds the answers to the result's timeline. */
Observer *server_poll_observer(ServerPoll *poll);

/* Reads an answer to `mntr` or `srvr`. False if it is neither. */
bool server_poll_parse(Bytes answer, ServerSample *sample);
