#include "scenario/worker.h"

#include "engine/scheduler.h"
#include "scenario/bench_calls.h"
#include "scenario/events.h"
#include "scenario/interpreter.h"
#include "scenario/zk_calls.h"

/* Calls that never wait must leave the thread's loop a turn now and then. */
enum { MAX_CALLS_IN_A_ROW = 64 };

const char *worker_call_name(Call call)
{
    static const char *const NAMES[] = {[CALL_NONE] = "",
                                        [CALL_SETUP] = "setup",
                                        [CALL_START] = "start",
                                        [CALL_ITERATION] = "iteration",
                                        [CALL_BACKGROUND] = "background",
                                        [CALL_CATCH_UP] = "check",
                                        [CALL_CHECK] = "check"};
    return NAMES[call];
}

/* ---- Failures ---- */

static void fail_run(ScriptWorker *worker, Error *error)
{
    if (worker->number)
        error_prefix(error, "in '%s' of worker %zu", worker_call_name(worker->call),
                     worker->number);
    else
        error_prefix(error, "in '%s'", worker_call_name(worker->call));
    scheduler_fail(&worker->pinned, error);
}

static void describe_fault(const ScriptWorker *worker, Error *error)
{
    Buffer request = {0};
    if (worker->request.error == worker->fault)
        zk_describe(&worker->request, &request);
    error_set(error, "%s failed with %s%s; traceback: %s%s",
              request.size ? buffer_text(&request) : "a call", error_code_text(worker->fault).text,
              worker->fault == ZUNIMPLEMENTED && worker->opcode == OP_CREATE_TTL
                  ? "; ZooKeeper takes a TTL only with extendedTypesEnabled"
                  : "",
              worker->interpreter->traceback.text,
              scenario_of(worker)->is_load
                  ? "; to go on, catch it with pcall or give --continue_on_errors"
                  : "");
    buffer_free(&request);
}

static void take_error(ScriptWorker *worker)
{
    const Scenario *scenario = scenario_of(worker);
    Error error;
    if (!zk_is_fault(worker->coroutine, -1))
        interpreter_describe_error(worker, &error);
    else if (scenario->is_load && scenario->plan.continues_on_error)
        return;
    else
        describe_fault(worker, &error);
    fail_run(worker, &error);
}

static void fail_for_events(ScriptWorker *worker)
{
    Error error;
    if (worker->event_count == MAX_QUEUED_EVENTS)
        error_set(&error,
                  "its watch events pass the limit of %d in waiting; take them with zk:wait",
                  MAX_QUEUED_EVENTS);
    else
        sandbox_describe_memory_limit(&worker->interpreter->sandbox, &error);
    worker->has_too_many_events = false;
    fail_run(worker, &error);
}

/* ---- Calls ---- */

static bool begin_call(ScriptWorker *worker, int64_t now_ns)
{
    PinnedWorker *pinned = &worker->pinned;
    if (worker->call == CALL_NONE ||
        (worker->call == CALL_BACKGROUND && iteration_should_stop(pinned)) ||
        (worker->call == CALL_ITERATION ? !iteration_begin(pinned, now_ns)
                                        : iteration_is_cut_off(pinned)))
        return false;
    if (worker->call != CALL_ITERATION)
        iteration_begin_task(pinned);
    worker->is_running = true;
    worker->fault = ZOK;
    worker->stopped_waits = 0;
    return true;
}

static void end_call(ScriptWorker *worker, IterationEnd end, int64_t now_ns)
{
    worker->is_running = worker->awaits_reply = false;
    if (worker->call == CALL_ITERATION)
        iteration_end(&worker->pinned, end, now_ns);
    else
        iteration_end_task(&worker->pinned);
    if (scenario_of(worker)->is_load)
        return;
    bool has_succeeded = end == ITERATION_SUCCEEDED;
    worker->call = has_succeeded && worker->call == CALL_CATCH_UP ? CALL_CHECK : CALL_NONE;
    if (has_succeeded && worker->call == CALL_NONE)
        scheduler_finish_worker(&worker->pinned);
}

/* ---- The coroutine ---- */

enum { HANDLER_INDEX = 1, GLOBALS_INDEX, ZK_INDEX };

CONTINUATION(go_on);

static int call_function(lua_State *lua)
{
    Call call = worker_of(lua)->call;
    if (call == CALL_CATCH_UP)
        lua_pushcfunction(lua, zk_catch_up);
    else
        lua_getfield(lua, GLOBALS_INDEX, worker_call_name(call));
    lua_pushvalue(lua, ZK_INDEX);
    return lua_pcallk(lua, 1, 0, HANDLER_INDEX, 0, go_on);
}

/* After a call, begins the next, as long as there is one. It returns an error, or else nothing. */
CONTINUATION(go_on)
{
    ScriptWorker *worker = worker_of(lua);
    for (int calls = 1; status == LUA_OK || status == LUA_YIELD; calls++) {
        int64_t now_ns = clock_now_ns();
        end_call(worker, ITERATION_SUCCEEDED, now_ns);
        if (calls == MAX_CALLS_IN_A_ROW)
            scheduler_wake_at(&worker->pinned, now_ns, now_ns);
        if (calls == MAX_CALLS_IN_A_ROW || !begin_call(worker, now_ns))
            return 0;
        sandbox_restart_clock();
        status = call_function(lua);
    }
    return 1;
}

static int run_calls(lua_State *lua)
{
    const ScriptWorker *worker = worker_of(lua);
    lua_pushcfunction(lua, bench_note_traceback);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, worker->globals_ref);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, worker->interpreter->zk_ref);
    return go_on(lua, call_function(lua), 0);
}

static void resume_coroutine(void *context)
{
    ScriptWorker *worker = context;
    lua_State *lua = worker->coroutine;
    if (lua_status(lua) != LUA_YIELD) {
        lua_settop(lua, 0);
        lua_pushcfunction(lua, run_calls);
    }
    int given = worker->result_count, returned;
    worker->result_count = 0;
    if (lua_resume(lua, NULL, given, &returned) == LUA_YIELD || !worker->is_running)
        return;
    take_error(worker);
    int64_t now_ns = clock_now_ns();
    end_call(worker, ITERATION_FAILED, now_ns);
    scheduler_wake_at(&worker->pinned, now_ns, now_ns);
}

static void drop_coroutine(void *worker)
{
    interpreter_renew_coroutine(worker);
}

void worker_resume(PinnedWorker *pinned, int64_t now_ns)
{
    ScriptWorker *worker = CONTAINER_OF(pinned, ScriptWorker, pinned);
    Sandbox *sandbox = &worker->interpreter->sandbox;
    if (worker->has_too_many_events)
        fail_for_events(worker);
    if (!worker->is_running && !begin_call(worker, clock_now_ns()))
        return;
    if (iteration_is_cut_off(pinned)) {
        worker->result_count = 0;
        sandbox_run(sandbox, worker->coroutine, drop_coroutine, worker);
        end_call(worker, ITERATION_CUT_OFF, now_ns);
    } else if (!pinned->in_flight &&
               !sandbox_run(sandbox, worker->coroutine, resume_coroutine, worker)) {
        Error error = sandbox->why_stopped;
        fail_run(worker, &error); /* which cuts its call off */
    }
}
