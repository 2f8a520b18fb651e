/*
 * Notices between shards. Each has one ephemeral node directly below the root, so that nothing can
 * be left behind. Watches bring the changes, so a board without news makes no requests. It has a
 * session of its own on the pool's loop, and keeps its node there across failovers.
 */
#pragma once

#include "client/pool.h"

typedef struct Board Board;

/* Another shard's node has been read. `text` is NULL if there is none. */
typedef void BoardReader(void *context, size_t shard, const Bytes *text);

typedef struct {
    const char *run_id;
    size_t own_shard;
    size_t first_watched, watched_count;
    BoardReader *read;
    void (*on_tick)(void *context); /* some times a second */
    void *context;
} BoardSettings;

typedef struct {
    int64_t connected_ns;    /* since when; 0 while it is not */
    int64_t disconnected_ns; /* since when; 0 while it is connected */
    bool is_posted;          /* the server has the last notice */
    bool is_taken;           /* another session has our node; the board keeps trying */
    int32_t refusal;         /* an error code that makes it give up, or ZOK */
    Error failure;           /* the last reason for having no session; may be empty */
} BoardState;

/* All its work is done as the pool's loop turns. Close it before the pool. */
Board *board_open(Pool *pool, BoardSettings settings);
void board_close(Board *board);

/* Copies the text. Others may see only the last of several that follow closely. */
void board_post(Board *board, Bytes text);

const BoardState *board_state(const Board *board);
