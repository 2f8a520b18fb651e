/*
 * Internal to scenario/: reads the arguments of a call such as "zk:get". A wrong one raises a Lua
 * error that names the call.
 */
#pragma once

#include "scenario/state.h"

enum { MAX_DATA_BYTES = 16 << 20 };

/* One value on the coroutine's stack. */
typedef struct {
    lua_State *lua;
    const char *call, *name;
    int index;
} Argument;

_Noreturn void argument_reject(Argument argument, const char *expected);

/* These borrow from the stack. Data may be a number too, or nil for none. */
Bytes argument_text(Argument argument);
Bytes argument_data(Argument argument);

int64_t argument_integer(Argument argument, int64_t min, int64_t max);
int64_t argument_duration_ns(Argument argument);

/* One bit each, in the order of Options. */
enum {
    OPTION_WATCH = 1,
    OPTION_EPHEMERAL = 2,
    OPTION_SEQUENTIAL = 4,
    OPTION_CONTAINER = 8,
    OPTION_RECURSIVE = 16,
    OPTION_TTL = 32,
    OPTION_VERSION = 64,
};

typedef struct {
    unsigned set; /* those that are true, or have a value */
    int64_t ttl_ms;
    int32_t version; /* or ANY_VERSION */
} Options;

/* From a table or nil. Its first `positional_count` items are no options. */
Options argument_options(Argument argument, unsigned allowed, int positional_count);

/* Raises an error unless the call is at a place where it can wait. */
void argument_require_waiting(lua_State *lua, const char *call);
