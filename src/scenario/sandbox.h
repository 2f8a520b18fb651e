/*
 * A Lua state for scripts that nobody has read. It has no files, processes, modules or bytecode,
 * and stops a script that runs on without a pause or takes too much memory. One thread at a time
 * may use it.
 */
#pragma once

#include <lauxlib.h>
#include <lua.h>
#include <stdatomic.h>

#include "base/buffer.h"
#include "base/error.h"

/* Of CPU time, for one call of sandbox_run. */
enum { SANDBOX_MAX_SECONDS = 3 };

/* Shared by the sandboxes of a run. */
typedef struct {
    size_t limit_bytes;
    atomic_size_t used_bytes;
} MemoryBudget;

/* Freed small blocks, by size. Lua frees them in bursts, which overflow malloc's own cache. */
enum { BLOCK_STEP_BYTES = 16, BLOCK_SIZE_COUNT = 17 };
typedef struct {
    struct SpareBlock *by_size[BLOCK_SIZE_COUNT];
    size_t count;
} SpareBlocks;

typedef struct {
    lua_State *state;
    SpareBlocks spares;
    MemoryBudget *budget;
    size_t used_bytes, reserved_bytes; /* it takes from the budget in large steps */
    bool is_stopped;                   /* then nothing may touch `state` again */
    Error why_stopped;
} Sandbox;

/* Its globals are Lua's harmless functions and libraries. It must not move afterwards. */
void sandbox_init(Sandbox *sandbox, MemoryBudget *budget);

/* Takes a zeroed one too. */
void sandbox_free(Sandbox *sandbox);

/*
 * Calls `work`, which may use the state and resume `coroutine`. If that passes a limit, `work` is
 * left by a jump and the sandbox is stopped. False if it is stopped.
 */
bool sandbox_run(Sandbox *sandbox, lua_State *coroutine, void (*work)(void *), void *context);

/* Inside `work`: gives it the whole of its time again, unless that has run out. */
void sandbox_restart_clock(void);

/* Counts memory that is held for the script outside Lua. False past the limit. */
bool sandbox_charge(Sandbox *sandbox, size_t bytes);
void sandbox_refund(Sandbox *sandbox, size_t bytes);
void sandbox_describe_memory_limit(const Sandbox *sandbox, Error *error);

/* The script's calls under way, on one line. It allocates nothing in Lua. */
void sandbox_traceback(lua_State *coroutine, Error *traceback);
