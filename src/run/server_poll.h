/* Asks each endpoint for its metrics once a second, on the pool's loop, which the load leaves idle.
 */
#pragma once

#include "client/pool.h"
#include "stats/timeline.h"

typedef struct ServerPoll ServerPoll;

/* Destroy it before the pool. Destroying NULL is harmless. */
ServerPoll *server_poll_create(Pool *pool);
void server_poll_destroy(ServerPoll *poll);

/* Never waits. Call it many times a second, with the offset into the measurement. */
void server_poll_step(ServerPoll *poll, int64_t offset_ns, Timeline *timeline);

/* Drops the open questions, at the end of a measurement. */
void server_poll_pause(ServerPoll *poll);

/* Reads an answer to `mntr` or `srvr`. False if it is neither. */
bool server_poll_parse(Bytes answer, ServerSample *sample);
