#include "scenario/interpreter.h"

#include <stdlib.h>

#include "scenario/bench_calls.h"
#include "scenario/params.h"
#include "scenario/zk_calls.h"
#include "scenario/zk_results.h"

/* ---- Compiling ---- */

bool interpreter_prepare_source(const ScenarioSettings *settings, Buffer *source, Error *error)
{
    Bytes text = settings->text;
    if (bytes_start_with(text, bytes_of("\xEF\xBB\xBF")))
        text = bytes_after(text, 3);
    if (bytes_start_with(text, bytes_of(LUA_SIGNATURE)))
        return error_set(error, "%s is Lua bytecode, which is not run; give the script's source",
                         settings->file_name);
    if (memchr(text.data, '\0', text.size))
        return error_set(error, "%s is not plain text; save it as UTF-8", settings->file_name);
    /* So each worker passes its own globals to the one compiled function. No line moves. */
    buffer_printf(source, "local _ENV = ...; %s",
                  bytes_start_with(text, bytes_of("#")) ? "--" : "");
    buffer_append(source, text);
    return true;
}

/* Pushes a metatable that looks up what is missing in the value at that index. */
static void push_fallback(lua_State *lua, int index)
{
    index = lua_absindex(lua, index);
    lua_createtable(lua, 0, 2);
    lua_pushvalue(lua, index);
    lua_setfield(lua, -2, "__index");
    lua_pushboolean(lua, false);
    lua_setfield(lua, -2, "__metatable");
}

/* For a function that the script has added to `string`, and calls as a method. */
static int find_own_string_function(lua_State *lua)
{
    if (interpreter_push_global(lua, worker_of(lua), "string") != LUA_TTABLE)
        return 0;
    lua_pushvalue(lua, 2);
    lua_rawget(lua, -2);
    return 1;
}

/* A worker's libraries are empty tables that fall back on the shared ones, which it never gets. */
static void push_fallbacks(lua_State *lua)
{
    lua_newtable(lua);
    int fallbacks = lua_gettop(lua);
    lua_pushglobaltable(lua);
    for (lua_pushnil(lua); lua_next(lua, fallbacks + 1); lua_pop(lua, 1)) {
        if (!lua_istable(lua, -1))
            continue;
        push_fallback(lua, -1);
        lua_setfield(lua, fallbacks, lua_tostring(lua, -3));
        lua_pushnil(lua);
        lua_setglobal(lua, lua_tostring(lua, -3));
    }
    push_fallback(lua, -1);
    lua_setfield(lua, fallbacks, "_G");
    lua_settop(lua, fallbacks);
}

static void protect_string_methods(lua_State *lua)
{
    lua_getglobal(lua, "string");
    lua_pushcfunction(lua, find_own_string_function);
    push_fallback(lua, -1);
    lua_setmetatable(lua, -3);
    lua_pushliteral(lua, "");
    lua_getmetatable(lua, -1);
    lua_pushboolean(lua, false);
    lua_setfield(lua, -2, "__metatable");
    lua_settop(lua, 0);
}

bool interpreter_init(Interpreter *interpreter, Scenario *scenario, Error *error)
{
    *interpreter = (Interpreter){.scenario = scenario};
    sandbox_init(&interpreter->sandbox, &scenario->budget);
    lua_State *lua = interpreter->sandbox.state;
    bench_register(lua, scenario);
    protect_string_methods(lua);
    push_fallbacks(lua);
    interpreter->fallbacks_ref = luaL_ref(lua, LUA_REGISTRYINDEX);
    zk_result_push_stat_metatable(lua);
    interpreter->stat_ref = luaL_ref(lua, LUA_REGISTRYINDEX);
    zk_push_object(lua);
    interpreter->zk_ref = luaL_ref(lua, LUA_REGISTRYINDEX);
    const char *chunk_name = lua_pushfstring(lua, "@%s", scenario->settings->file_name);
    if (luaL_loadbufferx(lua, (const char *)scenario->source.data, scenario->source.size,
                         chunk_name, "t") != LUA_OK)
        return error_set(error, "%s", lua_tostring(lua, -1));
    interpreter->script_ref = luaL_ref(lua, LUA_REGISTRYINDEX);
    lua_settop(lua, 0);
    return true;
}

void interpreter_free(Interpreter *interpreter)
{
    sandbox_free(&interpreter->sandbox);
    buffer_free(&interpreter->path);
    buffer_free(&interpreter->body);
    named_free(&interpreter->totals);
    named_free(&interpreter->timing_names);
}

/* ---- Workers ---- */

int interpreter_push_global(lua_State *lua, const ScriptWorker *worker, const char *name)
{
    lua_rawgeti(lua, LUA_REGISTRYINDEX, worker->globals_ref);
    lua_pushstring(lua, name);
    int type = lua_rawget(lua, -2);
    lua_remove(lua, -2);
    return type;
}

void interpreter_renew_coroutine(ScriptWorker *worker)
{
    lua_State *lua = worker->interpreter->sandbox.state, *fresh = lua_newthread(lua);
    *(ScriptWorker **)lua_getextraspace(fresh) = worker;
    if (worker->coroutine)
        lua_rawseti(lua, LUA_REGISTRYINDEX, worker->coroutine_ref);
    else
        worker->coroutine_ref = luaL_ref(lua, LUA_REGISTRYINDEX);
    worker->coroutine = fresh;
}

static void push_globals(lua_State *lua, const ScriptWorker *worker)
{
    lua_newtable(lua);
    int globals = lua_gettop(lua);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, worker->interpreter->fallbacks_ref);
    for (lua_pushnil(lua); lua_next(lua, globals + 1); lua_pop(lua, 1)) {
        const char *name = lua_tostring(lua, -2);
        if (strcmp(name, "_G") == 0)
            lua_pushvalue(lua, globals);
        else
            lua_newtable(lua);
        lua_pushvalue(lua, -2);
        lua_setmetatable(lua, -2);
        lua_setfield(lua, globals, name);
    }
    lua_getfield(lua, globals, "bench");
    lua_pushinteger(lua, (lua_Integer)(worker->number ? worker->number : 1));
    lua_setfield(lua, -2, "worker");
    params_push_table(lua, scenario_of(worker)->settings);
    lua_setfield(lua, -2, "params");
    lua_settop(lua, globals);
}

typedef struct {
    ScriptWorker *worker;
    int status;
} TopLevel;

static void renew(void *worker)
{
    interpreter_renew_coroutine(worker);
}

static void run_top_level(void *context)
{
    TopLevel *top_level = context;
    ScriptWorker *worker = top_level->worker;
    lua_State *lua = worker->coroutine;
    lua_pushcfunction(lua, bench_note_traceback);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, worker->interpreter->script_ref);
    push_globals(lua, worker);
    lua_pushvalue(lua, -1);
    worker->globals_ref = luaL_ref(lua, LUA_REGISTRYINDEX);
    top_level->status = lua_pcall(lua, 1, 0, 1);
}

bool interpreter_add_worker(ScriptWorker *worker, Error *error)
{
    Sandbox *sandbox = &worker->interpreter->sandbox;
    TopLevel top_level = {.worker = worker};
    if (!sandbox_run(sandbox, sandbox->state, renew, worker) ||
        !sandbox_run(sandbox, worker->coroutine, run_top_level, &top_level))
        return error_set(error, "%s", sandbox->why_stopped.text);
    if (top_level.status != LUA_OK)
        interpreter_describe_error(worker, error);
    lua_settop(worker->coroutine, 0);
    return top_level.status == LUA_OK;
}

static const char *advice_on(const char *message)
{
    static const char *const WITHHELD[] = {"io",     "os",       "require", "package",  "load",
                                           "dofile", "loadfile", "debug",   "coroutine"};
    const char *name = strstr(message, "a nil value (global '");
    name = name ? strchr(name, '\'') + 1 : "";
    for (size_t i = 0; i < COUNT_OF(WITHHELD); i++)
        if (bytes_equal((Bytes){(const uint8_t *)name, strcspn(name, "'")}, bytes_of(WITHHELD[i])))
            return "; a scenario has no files, processes, modules or coroutines";
    return "";
}

void interpreter_describe_error(const ScriptWorker *worker, Error *error)
{
    lua_State *lua = worker->coroutine;
    const char *traceback = worker->interpreter->traceback.text;
    const char *message = lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1)
                                                           : "an error whose value is no string";
    error_set(error, "%.400s%s%s%s", message, advice_on(message),
              traceback[0] ? "; traceback: " : "", traceback);
}
