#include "scenario/zk_requests.h"

#include "scenario/arguments.h"
#include "scenario/events.h"

/* Where one operation's arguments are on the stack. */
typedef struct {
    lua_State *lua;
    const char *call;
    int path_index, data_index, options_index;
    int positional_count; /* of a multi's entry, which is its own table of options */
} Operands;

static Dialect dialect_of(lua_State *lua)
{
    return worker_of(lua)->pinned.session->dialect;
}

static Options options_of(Operands operands, unsigned allowed)
{
    return argument_options(
        (Argument){operands.lua, operands.call, "the options", operands.options_index}, allowed,
        operands.positional_count);
}

static Bytes data_of(Operands operands)
{
    return argument_data((Argument){operands.lua, operands.call, "the data", operands.data_index});
}

/* ---- Paths ---- */

static const char *fault_of_path(Bytes path, bool is_sequential)
{
    if (!bytes_start_with(path, bytes_of("/")))
        return "it must start with a slash";
    if (path.size > 1 && path.data[path.size - 1] == '/' && !is_sequential)
        return "it must not end with a slash";
    if (memchr(path.data, '\0', path.size))
        return "it must not hold a zero byte";
    return path_fault(bytes_after(path, 1));
}

/* As the server knows it. It lasts until the next one is made. */
static Bytes path_of(Operands operands, bool is_sequential)
{
    lua_State *lua = operands.lua;
    Bytes path = argument_text((Argument){lua, operands.call, "the path", operands.path_index});
    const char *fault = fault_of_path(path, is_sequential);
    if (fault)
        luaL_error(lua, "%s: the path '%s' cannot be used: %s", operands.call,
                   path.size < 200 ? (const char *)path.data : "...", fault);
    Interpreter *interpreter = worker_of(lua)->interpreter;
    Bytes root = interpreter->scenario->plan.root;
    interpreter->path.size = 0;
    buffer_append(&interpreter->path, root);
    if (path.size > 1 || root.size == 0 || is_sequential)
        buffer_append(&interpreter->path, path);
    return buffer_bytes(&interpreter->path);
}

/* `changed` is the node itself, or its parent if the request adds or removes a child of that. */
static void require_writable(Operands operands, Bytes changed)
{
    const PathList *writable = scenario_of(worker_of(operands.lua))->plan.writable;
    if (writable && !path_list_sorted_covers(writable, changed))
        luaL_error(operands.lua,
                   "%s: '%s' is not below a root of the run, so the script may not change it; with "
                   "a 'setup' in the config, choose a path below one of its roots, or pass --force",
                   operands.call, lua_tostring(operands.lua, operands.path_index));
}

/* ---- Single operations ---- */

static void note_substitute(Scenario *scenario)
{
    pthread_mutex_lock(&scenario->lock);
    if (!scenario->has_noted_substitute)
        path_list_add(&scenario->printed,
                      bytes_of("Note: the server is not known to have container or TTL nodes, so "
                               "the script gets ordinary ones, which stay until they are removed"));
    scenario->has_noted_substitute = true;
    pthread_mutex_unlock(&scenario->lock);
}

static Opcode choose_create(Operands operands, unsigned set, int32_t *flags)
{
    unsigned lifetimes = set & (OPTION_EPHEMERAL | OPTION_CONTAINER | OPTION_TTL);
    if (lifetimes & (lifetimes - 1) || (set & OPTION_CONTAINER && set & OPTION_SEQUENTIAL))
        luaL_error(operands.lua,
                   "%s: a node has at most one of ephemeral, container and ttl, and a container is "
                   "not sequential",
                   operands.call);
    *flags = (set & OPTION_EPHEMERAL ? CREATE_EPHEMERAL : 0) |
             (set & OPTION_SEQUENTIAL ? CREATE_SEQUENTIAL : 0);
    if (!(set & (OPTION_CONTAINER | OPTION_TTL)))
        return OP_CREATE;
    if (!dialect_has_containers_and_ttl(dialect_of(operands.lua))) {
        note_substitute(scenario_of(worker_of(operands.lua)));
        return OP_CREATE;
    }
    *flags = set & OPTION_CONTAINER ? CREATE_CONTAINER
             : *flags               ? CREATE_SEQUENTIAL_TTL
                                    : CREATE_TTL;
    return set & OPTION_CONTAINER ? OP_CREATE_CONTAINER : OP_CREATE_TTL;
}

typedef Opcode OperationReader(Operands operands, RequestBody *body);

static Opcode read_create(Operands operands, RequestBody *body)
{
    Options options =
        options_of(operands, OPTION_EPHEMERAL | OPTION_SEQUENTIAL | OPTION_CONTAINER | OPTION_TTL);
    bool is_sequential = options.set & OPTION_SEQUENTIAL;
    body->path = path_of(operands, is_sequential);
    body->data = data_of(operands);
    body->acl = session_acl(worker_of(operands.lua)->pinned.session);
    body->ttl_ms = options.ttl_ms;
    require_writable(operands, is_sequential ? path_parent(body->path) : body->path);
    return choose_create(operands, options.set, &body->create_flags);
}

static Opcode read_check(Operands operands, RequestBody *body)
{
    body->path = path_of(operands, false);
    body->version = options_of(operands, OPTION_VERSION).version;
    return OP_CHECK;
}

static Opcode read_set(Operands operands, RequestBody *body)
{
    read_check(operands, body);
    if (lua_isnoneornil(operands.lua, operands.data_index)) /* most likely a mistake */
        argument_reject((Argument){operands.lua, operands.call, "the data", operands.data_index},
                        "a string");
    body->data = data_of(operands);
    require_writable(operands, body->path);
    return OP_SET;
}

static Opcode read_remove(Operands operands, RequestBody *body)
{
    read_check(operands, body);
    if (strcmp(lua_tostring(operands.lua, operands.path_index), "/") == 0)
        luaL_error(operands.lua, "%s: the root cannot be removed", operands.call);
    require_writable(operands, path_parent(body->path));
    return OP_REMOVE;
}

ALWAYS_INLINE ScriptRequest put(lua_State *lua, Opcode opcode, const RequestBody *body,
                                unsigned watch_kind)
{
    Buffer *out = &worker_of(lua)->interpreter->body;
    out->size = 0;
    request_put(out, opcode, body);
    return (ScriptRequest){opcode, watch_kind, false};
}

static bool makes_ephemeral(Opcode opcode, const RequestBody *body)
{
    return opcode == OP_CREATE && body->create_flags & CREATE_EPHEMERAL;
}

static ScriptRequest make_write(Operands operands, OperationReader *read)
{
    RequestBody body = {0};
    Opcode opcode = read(operands, &body);
    ScriptRequest request = put(operands.lua, opcode, &body, 0);
    request.makes_ephemeral = makes_ephemeral(opcode, &body);
    return request;
}

ScriptRequest zk_request_create(lua_State *lua, const char *call)
{
    return make_write((Operands){lua, call, 2, 3, 4, 0}, read_create);
}

ScriptRequest zk_request_set(lua_State *lua, const char *call)
{
    return make_write((Operands){lua, call, 2, 3, 4, 0}, read_set);
}

ScriptRequest zk_request_remove(lua_State *lua, const char *call)
{
    return make_write((Operands){lua, call, 2, 0, 3, 0}, read_remove);
}

ALWAYS_INLINE ScriptRequest make_read(lua_State *lua, const char *call, Opcode opcode,
                                      unsigned watch_kind)
{
    Operands operands = {lua, call, 2, 0, 3, 0};
    RequestBody body = {.path = path_of(operands, false)};
    body.watch = options_of(operands, watch_kind ? OPTION_WATCH : 0).set;
    return put(lua, opcode, &body, body.watch ? watch_kind : 0);
}

ScriptRequest zk_request_get(lua_State *lua, const char *call)
{
    return make_read(lua, call, OP_GET, ON_DATA);
}

ScriptRequest zk_request_exists(lua_State *lua, const char *call)
{
    return make_read(lua, call, OP_EXISTS, ON_DATA);
}

ScriptRequest zk_request_list(lua_State *lua, const char *call)
{
    return make_read(lua, call, dialect_list_opcode(dialect_of(lua), false), ON_CHILDREN);
}

ScriptRequest zk_request_sync(lua_State *lua, const char *call)
{
    return make_read(lua, call, OP_SYNC, 0);
}

ScriptRequest zk_request_add_watch(lua_State *lua, const char *call)
{
    Operands operands = {lua, call, 2, 0, 3, 0};
    RequestBody body = {.path = path_of(operands, false)};
    bool is_recursive = options_of(operands, OPTION_RECURSIVE).set;
    if (!dialect_can_add_watch(dialect_of(lua)))
        luaL_error(lua,
                   "%s: %s has no persistent watches, which need ZooKeeper 3.6 or Keeper's feature "
                   "persistent_watches; use {watch = true} and watch again after each event",
                   call, session_endpoint(worker_of(lua)->pinned.session)->label);
    body.watch_mode = is_recursive ? WATCH_PERSISTENT_RECURSIVE : WATCH_PERSISTENT;
    return put(lua, OP_ADD_WATCH, &body, is_recursive ? ON_SUBTREE : ON_ALL_CHANGES);
}

/* ---- Multi ---- */

/* The entry is on top of the stack. */
static Opcode read_entry(lua_State *lua, const char *call, RequestBody *body)
{
    static const struct {
        const char *name;
        OperationReader *read;
        int item_count;
    } KINDS[] = {{"check", read_check, 2},
                 {"create", read_create, 3},
                 {"set", read_set, 3},
                 {"remove", read_remove, 2}};
    int entry = lua_gettop(lua);
    if (!lua_istable(lua, entry))
        argument_reject((Argument){lua, call, "each entry", entry},
                        "a table, as in {\"set\", path, data}");
    for (int item = 1; item <= 3; item++)
        lua_rawgeti(lua, entry, item);
    const char *name = lua_type(lua, entry + 1) == LUA_TSTRING ? lua_tostring(lua, entry + 1) : "";
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (strcmp(name, KINDS[i].name) == 0)
            return KINDS[i].read(
                (Operands){lua, call, entry + 2, entry + 3, entry, KINDS[i].item_count}, body);
    return luaL_error(
        lua, "%s: each entry must start with \"check\", \"create\", \"set\" or \"remove\"", call);
}

ScriptRequest zk_request_multi(lua_State *lua, const char *call)
{
    if (!lua_istable(lua, 2) || lua_rawlen(lua, 2) == 0)
        luaL_error(lua, "%s: expected a list of entries, as in {{\"set\", path, data}}", call);
    Buffer *out = &worker_of(lua)->interpreter->body;
    ScriptRequest request = {.opcode = OP_MULTI};
    out->size = 0;
    for (lua_Unsigned i = 1; i <= lua_rawlen(lua, 2); i++) {
        lua_settop(lua, 2);
        lua_rawgeti(lua, 2, (lua_Integer)i);
        RequestBody body = {0};
        Opcode opcode = read_entry(lua, call, &body);
        request_put_multi_entry(out, opcode);
        request_put(out, opcode, &body);
        request.makes_ephemeral |= makes_ephemeral(opcode, &body);
        if (out->size > 2 * MAX_DATA_BYTES)
            luaL_error(lua, "%s: the request passes the limit of 32 MiB", call);
    }
    multi_put_end(out);
    return request;
}
