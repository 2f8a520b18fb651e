/* Internal to scenario/: the functions of `bench`, and ours in place of Lua's `print` and `random`.
 */
#pragma once

#include "scenario/state.h"

enum { MAX_TIMINGS = 64, MAX_COUNTERS = 256, MAX_PRINTED_LINES = 10000 };

/* Puts them among the state's own globals. */
void bench_register(lua_State *lua, const Scenario *scenario);

/* A message handler that keeps the error as it is, and its traceback in the interpreter. */
int bench_note_traceback(lua_State *lua);
