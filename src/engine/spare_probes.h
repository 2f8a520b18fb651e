/*
 * Internal to engine/: once all sessions have left an endpoint, no request shows whether it serves
 * again. So one thread opens a spare session there now and then, and closes it at once.
 */
#pragma once

#include "engine/source.h"

typedef struct {
    Session *sessions; /* the pool's, one for each endpoint */
    size_t count;
    int64_t next_ns;
} SpareProbes;

/* Moves the pool's spares to the thread, and back. The thread must not be running. */
void spare_probes_attach(LoadThread *thread);
void spare_probes_detach(LoadThread *thread, IoLoop *home);

/* Call on every tick. */
void spare_probes_tick(LoadThread *thread, int64_t now_ns);
