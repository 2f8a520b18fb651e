/*
 * How shards tell each other their status. Each has one ephemeral node directly below the root, so
 * that nothing can be left behind. Watches bring the changes, so nothing is polled. It has a
 * session of its own on the pool's loop, and keeps its node there across failovers.
 */
#pragma once

#include "client/pool.h"

typedef struct StatusNodes StatusNodes;

/* Another shard's node has been read. `text` is NULL if there is none. */
typedef void StatusReader(void *context, size_t shard, const Bytes *text);

typedef struct {
    const char *run_id;
    size_t own_shard;
    size_t first_watched, watched_count;
    StatusReader *read;
    void (*on_tick)(void *context); /* a few times a second */
    void *context;
} StatusNodesSettings;

typedef struct {
    int64_t connected_ns;    /* since when; 0 while it is not */
    int64_t disconnected_ns; /* since when; 0 while it is connected */
    bool is_published;       /* the server has the last status */
    bool is_taken;           /* another session has our node; we keep trying */
    int32_t refusal;         /* an error code that makes it give up, or ZOK */
    Error failure;           /* the last reason for having no session; may be empty */
} StatusNodesState;

/* All its work is done as the pool's loop turns. Close it before the pool. */
StatusNodes *status_nodes_open(Pool *pool, StatusNodesSettings settings);
void status_nodes_close(StatusNodes *nodes);

/* Copies the text. Others may see only the last of several that follow closely. */
void status_nodes_publish(StatusNodes *nodes, Bytes text);

const StatusNodesState *status_nodes_state(const StatusNodes *nodes);
