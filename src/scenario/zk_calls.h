/*
 * Internal to scenario/: the object `zk`. A call sends its request and yields. Whenever its worker
 * is woken with nothing in flight, the call is resumed, and looks for itself whether to wait on.
 */
#pragma once

#include "scenario/state.h"

void zk_push_object(lua_State *lua);

/* A function of `zk` that returns once the session can read all that any other has written. */
int zk_catch_up(lua_State *lua);

/* Whether the value is the error that a request of the worker's call has last raised. */
bool zk_is_fault(lua_State *lua, int index);

/* The RequestSource's. */
void zk_examine(void *worker, const Session *session, Request *request, Reply *reply);
RequestOutcome zk_complete(void *worker, Request *request, Error *error);
void zk_describe(const Request *request, Buffer *out);
