#include "scenario/zk_calls.h"

#include "engine/scheduler.h"
#include "scenario/arguments.h"
#include "scenario/events.h"
#include "scenario/zk_requests.h"
#include "scenario/zk_results.h"

/* Smaller requests are bounded well enough by the number of workers. */
enum { MIN_CHARGED_BYTES = 1024 };

/* A loop that takes no notice of so many would spin, and fail the run. It waits to be cut off. */
enum { MAX_STOPPED_WAITS = 100 };

/* ---- Faults ---- */

static int raise_fault(lua_State *lua, int32_t code)
{
    worker_of(lua)->fault = code;
    lua_pushstring(lua, error_code_name(code));
    return lua_error(lua);
}

/* A script that raises it again puts a place before it. */
bool zk_is_fault(lua_State *lua, int index)
{
    int32_t fault = worker_of(lua)->fault;
    if (fault == ZOK || lua_type(lua, index) != LUA_TSTRING)
        return false;
    const char *message = lua_tostring(lua, index), *name = error_code_name(fault);
    return strlen(message) >= strlen(name) &&
           strcmp(message + strlen(message) - strlen(name), name) == 0;
}

/* A worker must not go on in the belief that it has its watches and ephemeral nodes. */
static void raise_if_session_was_lost(lua_State *lua)
{
    ScriptWorker *worker = worker_of(lua);
    ScriptSession *session = worker->session;
    if (session->session->state != SESSION_READY)
        return;
    if (session->id != session->session->key.id) {
        events_forget_watches(session);
        session->id = session->session->key.id;
    }
    if (worker->holding_id && worker->holding_id != session->id) {
        worker->holding_id = 0;
        events_forget_queue(worker);
        raise_fault(lua, ZSESSIONEXPIRED);
    }
}

/* ---- Requests ---- */

static bool is_last_owner(const ScriptSession *session)
{
    const Buffer *owners = &session->ephemeral_owners;
    return owners->size &&
           (int64_t)load_be64(owners->data + owners->size - sizeof(int64_t)) == session->id;
}

static void begin(ScriptWorker *worker, Opcode opcode, unsigned watch_kind)
{
    scheduler_begin_step(&worker->pinned, &worker->request);
    worker->request.kind = operation_kind(opcode);
    worker->request.wants_replies = worker->awaits_reply = true;
    worker->opcode = opcode;
    worker->watch_kind = watch_kind;
    worker->path.size = 0;
}

CONTINUATION(return_results)
{
    ScriptWorker *worker = worker_of(lua);
    int32_t code = worker->request.error;
    if (code != ZOK && !zk_result_is_ordinary(code))
        return raise_fault(lua, code);
    return lua_gettop(lua);
}

static int send_request(lua_State *lua, ScriptRequest request)
{
    ScriptWorker *worker = worker_of(lua);
    Interpreter *interpreter = worker->interpreter;
    Session *session = worker->pinned.session;
    size_t charged_bytes = interpreter->body.size < MIN_CHARGED_BYTES ? 0 : interpreter->body.size;
    if (charged_bytes && !sandbox_charge(&interpreter->sandbox, charged_bytes))
        return luaL_error(lua, "the requests in flight pass the limit on the script's memory");
    worker->charged_bytes = charged_bytes;
    if (request.watch_kind || request.makes_ephemeral)
        worker->holding_id = session->key.id;
    if (request.makes_ephemeral && !is_last_owner(worker->session))
        buffer_put_be64(&worker->session->ephemeral_owners, session->key.id);
    begin(worker, request.opcode, request.watch_kind);
    buffer_append(&worker->path, buffer_bytes(&interpreter->path));
    buffer_append(channel_begin(&session->channel, request.opcode),
                  buffer_bytes(&interpreter->body));
    channel_end(&session->channel, &worker->request);
    session_send(session);
    lua_settop(lua, 0);
    return lua_yieldk(lua, 0, 0, return_results);
}

typedef struct {
    ScriptWorker *worker;
    const Reply *reply;
} Delivery;

static void push_reply(void *context)
{
    const Delivery *delivery = context;
    ScriptWorker *worker = delivery->worker;
    worker->result_count = zk_result_push_reply(worker->coroutine, delivery->reply);
}

/* The reply's bytes are gone by the time the worker runs, so its results are made here. */
void zk_examine(void *context, const Session *session, Request *request, Reply *reply)
{
    (void)session, (void)request;
    ScriptWorker *worker = context;
    bool has_set_watch =
        reply->error == ZOK || (reply->error == ZNONODE && worker->opcode == OP_EXISTS);
    if (worker->watch_kind && has_set_watch &&
        !events_note_watch(worker, buffer_bytes(&worker->path), worker->watch_kind))
        worker->has_too_many_events = true;
    if (worker->awaits_reply && (reply->error == ZOK || zk_result_is_ordinary(reply->error)))
        sandbox_run(&worker->interpreter->sandbox, worker->coroutine, push_reply,
                    &(Delivery){worker, reply});
}

RequestOutcome zk_complete(void *context, Request *request, Error *error)
{
    (void)error;
    ScriptWorker *worker = context;
    if (worker->charged_bytes)
        sandbox_refund(&worker->interpreter->sandbox, worker->charged_bytes);
    worker->charged_bytes = 0;
    if (worker->opcode == OP_CLOSE)
        scheduler_reopen_session(&worker->pinned);
    if (request->error == ZOK)
        return REQUEST_SUCCEEDED;
    if (zk_result_is_ordinary(request->error))
        return REQUEST_IGNORED;
    /* A refusal ends the run only if the script does not catch it. */
    return error_code_is_session_fault(request->error) ? REQUEST_FAILED : REQUEST_REFUSED;
}

void zk_describe(const Request *request, Buffer *out)
{
    const ScriptWorker *worker = CONTAINER_OF(request, const ScriptWorker, request);
    buffer_printf(out, "%s", op_kind_name(request->kind));
    if (worker->path.size)
        buffer_printf(out, " %s%.*s", worker->opcode == OP_MULTI ? "ending with " : "",
                      BYTES_SHOWN(buffer_bytes(&worker->path)));
}

/* ---- Other calls ---- */

CONTINUATION(finish_reopening)
{
    ScriptWorker *worker = worker_of(lua);
    if (worker->pinned.session->state != SESSION_READY)
        return lua_yieldk(lua, 0, 0, finish_reopening);
    if (worker->request.error != ZOK)
        return raise_fault(lua, worker->request.error);
    lua_pushboolean(lua, true);
    lua_pushnumber(lua, clock_seconds(clock_now_ns() - worker->until_ns));
    return 2;
}

CONTINUATION(await_new_session)
{
    ScriptWorker *worker = worker_of(lua);
    if (worker->request.error == ZOK && is_last_owner(worker->session))
        worker->session->ephemeral_owners.size -= sizeof(int64_t);
    worker->until_ns = clock_now_ns();
    return finish_reopening(lua, status, context);
}

static int reopen(lua_State *lua)
{
    ScriptWorker *worker = worker_of(lua);
    if (worker->session->worker_count > 1)
        return luaL_error(lua, "zk:reopen: this worker shares its session with others; remove "
                               "'sessions' from the config, so that each has its own");
    worker->holding_id = 0;
    events_forget_queue(worker);
    events_forget_watches(worker->session);
    begin(worker, OP_CLOSE, 0);
    worker->awaits_reply = false;
    scheduler_close_session(&worker->pinned, &worker->request);
    return lua_yieldk(lua, 0, 0, await_new_session);
}

CONTINUATION(await_event)
{
    ScriptWorker *worker = worker_of(lua);
    raise_if_session_was_lost(lua);
    WatchEvent event;
    if (events_take(worker, &event))
        return zk_result_push_event(lua, event);
    int64_t now_ns = clock_now_ns();
    bool has_limit = worker->until_ns != NEVER_NS;
    if (has_limit ? now_ns >= worker->until_ns
                  : iteration_should_stop(&worker->pinned) &&
                        worker->stopped_waits++ < MAX_STOPPED_WAITS) {
        lua_pushnil(lua);
        return 1;
    }
    if (has_limit)
        scheduler_wake_at(&worker->pinned, worker->until_ns, now_ns);
    return lua_yieldk(lua, 0, 0, await_event);
}

static int wait_for_event(lua_State *lua)
{
    worker_of(lua)->until_ns =
        lua_isnoneornil(lua, 2)
            ? NEVER_NS
            : clock_now_ns() + argument_duration_ns((Argument){lua, "zk:wait", "the time", 2});
    return await_event(lua, LUA_OK, 0);
}

/* ---- Catching up ---- */

CONTINUATION(catch_up);

CONTINUATION(finish_catching_up)
{
    return error_code_is_session_fault(worker_of(lua)->request.error)
               ? catch_up(lua, status, context)
               : 0;
}

/* ZooKeeper's leader answers a Sync without first applying what it has committed, unlike a Multi.
 */
CONTINUATION(catch_up)
{
    ScriptWorker *worker = worker_of(lua);
    Session *session = worker->pinned.session;
    if (session->state != SESSION_READY)
        return lua_yieldk(lua, 0, 0, catch_up);
    begin(worker, OP_MULTI, 0);
    worker->awaits_reply = false;
    worker->request.packets = 2;
    session_send_sync(session, &worker->request);
    Buffer *out = channel_begin(&session->channel, OP_MULTI);
    request_put_multi_entry(out, OP_CHECK);
    request_put(out, OP_CHECK, &(RequestBody){.path = bytes_of("/"), .version = ANY_VERSION});
    multi_put_end(out);
    channel_end(&session->channel, &worker->request);
    return lua_yieldk(lua, 0, 0, finish_catching_up);
}

int zk_catch_up(lua_State *lua)
{
    return catch_up(lua, LUA_OK, 0);
}

/* ---- The object ---- */

static const struct {
    const char *name;
    RequestMaker *make;
    lua_CFunction run; /* in place of `make` */
} METHODS[] = {
    {"zk:get", zk_request_get, NULL},
    {"zk:list", zk_request_list, NULL},
    {"zk:exists", zk_request_exists, NULL},
    {"zk:create", zk_request_create, NULL},
    {"zk:set", zk_request_set, NULL},
    {"zk:remove", zk_request_remove, NULL},
    {"zk:sync", zk_request_sync, NULL},
    {"zk:multi", zk_request_multi, NULL},
    {"zk:add_watch", zk_request_add_watch, NULL},
    {"zk:reopen", NULL, reopen},
    {"zk:wait", NULL, wait_for_event},
};

CONTINUATION(run_method)
{
    if (METHODS[context].run != wait_for_event &&
        worker_of(lua)->pinned.session->state != SESSION_READY)
        return lua_yieldk(lua, 0, context, run_method);
    raise_if_session_was_lost(lua);
    return METHODS[context].run
               ? METHODS[context].run(lua)
               : send_request(lua, METHODS[context].make(lua, METHODS[context].name));
}

static int call_method(lua_State *lua)
{
    lua_Integer index = lua_tointeger(lua, lua_upvalueindex(1));
    if (lua_type(lua, 1) != LUA_TUSERDATA)
        return luaL_error(lua, "%s: call it with a colon, as %s(...)", METHODS[index].name,
                          METHODS[index].name);
    argument_require_waiting(lua, METHODS[index].name);
    return run_method(lua, LUA_OK, index);
}

void zk_push_object(lua_State *lua)
{
    lua_newuserdatauv(lua, 0, 0);
    lua_newtable(lua);
    lua_newtable(lua);
    for (size_t i = 0; i < COUNT_OF(METHODS); i++) {
        lua_pushinteger(lua, (lua_Integer)i);
        lua_pushcclosure(lua, call_method, 1);
        lua_setfield(lua, -2, METHODS[i].name + strlen("zk:"));
    }
    lua_setfield(lua, -2, "__index");
    lua_pushboolean(lua, false);
    lua_setfield(lua, -2, "__metatable");
    lua_setmetatable(lua, -2);
}
