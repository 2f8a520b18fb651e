/* Internal to scenario/: turns replies and events into what the `zk` calls return. */
#pragma once

#include "scenario/state.h"

/* Whether a script gets the code as a result. Any other but ZOK is raised as an error. */
bool zk_result_is_ordinary(int32_t code);

/* For the interpreter's `stat_ref`. */
void zk_result_push_stat_metatable(lua_State *lua);

/* Both push the results, and return how many. The reply must be a success, or ordinary. */
int zk_result_push_reply(lua_State *lua, const Reply *reply);
int zk_result_push_event(lua_State *lua, WatchEvent event);
