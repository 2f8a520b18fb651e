/* Internal to scenario/: turns the arguments of the `zk` calls into the bodies of requests. */
#pragma once

#include "scenario/state.h"

/* What a call is to send. The body is in its interpreter's `body`, and the path in `path`. */
typedef struct {
    Opcode opcode;
    unsigned watch_kind; /* see events.h; 0 for none */
    bool makes_ephemeral;
} ScriptRequest;

/* The arguments start at index 2, and the session must be ready. A wrong one raises a Lua error. */
typedef ScriptRequest RequestMaker(lua_State *lua, const char *call);

RequestMaker zk_request_get, zk_request_list, zk_request_exists, zk_request_create, zk_request_set,
    zk_request_remove, zk_request_sync, zk_request_multi, zk_request_add_watch;
