#include "scenario/zk_results.h"

bool zk_result_is_ordinary(int32_t code)
{
    return code == ZNONODE || code == ZNODEEXISTS || code == ZBADVERSION || code == ZNOTEMPTY ||
           code == ZNOCHILDRENFOREPHEMERALS;
}

static void push_bytes(lua_State *lua, Bytes bytes)
{
    lua_pushlstring(lua, (const char *)bytes.data, bytes.size);
}

static void push_path(lua_State *lua, Bytes path)
{
    Bytes root = scenario_of(worker_of(lua))->plan.root;
    if (bytes_start_with(path, root))
        path = bytes_after(path, root.size);
    push_bytes(lua, path.size ? path : bytes_of("/"));
}

/* ---- Stats. A table would double what a get costs the script, which seldom reads all of it. ----
 */

static const char *const STAT_NAMES[] = {"version", "numChildren", "mzxid",         "czxid",
                                         "pzxid",   "cversion",    "aversion",      "ctime",
                                         "mtime",   "dataLength",  "ephemeralOwner"};

/* Of the stat at index 1. */
static int push_stat_field(lua_State *lua, size_t index)
{
    luaL_argexpected(lua, lua_isuserdata(lua, 1) && lua_rawlen(lua, 1) == sizeof(Stat), 1, "stat");
    const Stat *stat = lua_touserdata(lua, 1);
    const int64_t values[] = {stat->version,    stat->child_count,    stat->mzxid,
                              stat->czxid,      stat->pzxid,          stat->cversion,
                              stat->aversion,   stat->ctime_ms,       stat->mtime_ms,
                              stat->data_bytes, stat->ephemeral_owner};
    lua_pushinteger(lua, values[index]);
    return 1;
}

/* Of the name at index 2; past the last if it is none. */
static size_t find_stat_field(lua_State *lua)
{
    const char *name = lua_type(lua, 2) == LUA_TSTRING ? lua_tostring(lua, 2) : "";
    size_t index = 0;
    while (index < COUNT_OF(STAT_NAMES) && strcmp(name, STAT_NAMES[index]) != 0)
        index++;
    return index;
}

static int get_stat_field(lua_State *lua)
{
    size_t index = find_stat_field(lua);
    return index < COUNT_OF(STAT_NAMES) ? push_stat_field(lua, index) : 0;
}

static int next_stat_field(lua_State *lua)
{
    size_t index = lua_isnoneornil(lua, 2) ? 0 : find_stat_field(lua) + 1;
    if (index >= COUNT_OF(STAT_NAMES))
        return 0;
    lua_pushstring(lua, STAT_NAMES[index]);
    return 1 + push_stat_field(lua, index);
}

static int visit_stat_fields(lua_State *lua)
{
    lua_pushcfunction(lua, next_stat_field);
    lua_pushvalue(lua, 1);
    return 2;
}

void zk_result_push_stat_metatable(lua_State *lua)
{
    static const luaL_Reg METHODS[] = {
        {"__index", get_stat_field}, {"__pairs", visit_stat_fields}, {0}};
    luaL_newlib(lua, METHODS);
    lua_pushliteral(lua, "stat");
    lua_setfield(lua, -2, "__name");
    lua_pushboolean(lua, false);
    lua_setfield(lua, -2, "__metatable");
}

static void push_stat(lua_State *lua, Stat stat)
{
    *(Stat *)lua_newuserdatauv(lua, sizeof stat, 0) = stat;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, worker_of(lua)->interpreter->stat_ref);
    lua_setmetatable(lua, -2);
}

/* ---- Replies and events ---- */

static void push_names(lua_State *lua, WireList names)
{
    lua_createtable(lua, (int)names.count, 0);
    Cursor cursor = {.rest = names.items};
    for (uint32_t i = 1; i <= names.count; i++) {
        push_bytes(lua, wire_take_string(&cursor));
        lua_rawseti(lua, -2, i);
    }
}

ALWAYS_INLINE int push_success(lua_State *lua, Opcode opcode, Bytes encoded)
{
    BodyLayout layout = operation_of(opcode)->reply;
    ReplyBody body = reply_decode(opcode, encoded);
    if (operation_of(opcode)->effect == EFFECT_CREATE) {
        push_path(lua, body.path);
        return 1;
    }
    if (!(layout & REPLY_STAT)) {
        lua_pushboolean(lua, true);
        return 1;
    }
    if (layout & REPLY_NAMES)
        push_names(lua, body.names);
    else if (layout & REPLY_DATA)
        push_bytes(lua, body.data);
    push_stat(lua, body.stat);
    return layout & (REPLY_NAMES | REPLY_DATA) ? 2 : 1;
}

int zk_result_push_reply(lua_State *lua, const Reply *reply)
{
    if (reply->error != ZOK) {
        lua_pushnil(lua);
        lua_pushstring(lua, error_code_name(reply->error));
        if (reply->opcode == OP_MULTI)
            lua_pushinteger(lua, reply->failed_entry + 1);
        return reply->opcode == OP_MULTI ? 3 : 2;
    }
    if (reply->opcode == OP_GET) /* the commonest, for which the compiler drops most of the work */
        return push_success(lua, OP_GET, reply->body);
    if (reply->opcode != OP_MULTI)
        return push_success(lua, reply->opcode, reply->body);
    lua_newtable(lua);
    int list = lua_gettop(lua), count = 0;
    MultiEntry entry;
    for (Cursor cursor = {.rest = reply->body}; reply_take_multi_entry(&cursor, &entry);) {
        push_success(lua, entry.opcode, entry.body);
        lua_settop(lua, list + 1);
        lua_rawseti(lua, list, ++count);
    }
    return 1;
}

int zk_result_push_event(lua_State *lua, WatchEvent event)
{
    static const char *const TYPES[] = {[WATCH_CREATED] = "created",
                                        [WATCH_DELETED] = "deleted",
                                        [WATCH_DATA_CHANGED] = "changed",
                                        [WATCH_CHILDREN_CHANGED] = "children"};
    lua_createtable(lua, 0, 2);
    lua_pushstring(lua, TYPES[event.type]);
    lua_setfield(lua, -2, "type");
    push_path(lua, event.path);
    lua_setfield(lua, -2, "path");
    return 1;
}
