#include "scenario/bench_calls.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "engine/scheduler.h"
#include "scenario/arguments.h"
#include "scenario/params.h"
#include "scenario/zk_calls.h"

#define MAX_COUNT_AT_ONCE (INT64_C(1) << 40)

enum { MAX_PRINTED_BYTES = 1000 };

/* ---- Time ---- */

static int now(lua_State *lua)
{
    lua_pushnumber(lua, clock_seconds(clock_now_ns() - scenario_of(worker_of(lua))->origin_ns));
    return 1;
}

CONTINUATION(sleep_on)
{
    ScriptWorker *worker = worker_of(lua);
    int64_t now_ns = clock_now_ns();
    if (now_ns >= worker->until_ns)
        return 0;
    scheduler_wake_at(&worker->pinned, worker->until_ns, now_ns);
    return lua_yieldk(lua, 0, 0, sleep_on);
}

static int sleep_for(lua_State *lua)
{
    argument_require_waiting(lua, "bench.sleep");
    worker_of(lua)->until_ns =
        clock_now_ns() + argument_duration_ns((Argument){lua, "bench.sleep", "the time", 1});
    return sleep_on(lua, LUA_OK, 0);
}

static int stopping(lua_State *lua)
{
    const ScriptWorker *worker = worker_of(lua);
    lua_pushboolean(lua, worker->is_running && iteration_should_stop(&worker->pinned));
    return 1;
}

static int stamp(lua_State *lua)
{
    char text[32];
    snprintf(text, sizeof text, "%08" PRIx32 "%016" PRIx64, scenario_of(worker_of(lua))->stamp_tag,
             clock_now_ns());
    lua_pushstring(lua, text);
    return 1;
}

static int since(lua_State *lua)
{
    enum { TAG_DIGITS = 8, TIME_DIGITS = 16 };
    Bytes text = argument_data((Argument){lua, "bench.since", "the stamp", 1});
    char digits[TIME_DIGITS + 1];
    snprintf(digits, sizeof digits, "%08" PRIx32, scenario_of(worker_of(lua))->stamp_tag);
    const uint8_t *tag = memmem(text.data, text.size, digits, TAG_DIGITS);
    if (!tag || text.data + text.size - tag < TAG_DIGITS + TIME_DIGITS) {
        lua_pushnil(lua);
        return 1;
    }
    snprintf(digits, sizeof digits, "%.*s", TIME_DIGITS, tag + TAG_DIGITS);
    int64_t then_ns = (int64_t)(strtoull(digits, NULL, 16) & INT64_MAX);
    lua_pushnumber(lua, clock_seconds(clock_now_ns() - then_ns));
    return 1;
}

/* ---- Random values ---- */

static int random_string(lua_State *lua)
{
    size_t size = (size_t)argument_integer((Argument){lua, "bench.random_string", "the size", 1}, 0,
                                           MAX_DATA_BYTES);
    luaL_Buffer text;
    random_text(&worker_of(lua)->random, (uint8_t *)luaL_buffinitsize(lua, &text, size), size);
    luaL_pushresultsize(&text, size);
    return 1;
}

/* Lua's own has one generator for all workers of a thread. */
static int random_number(lua_State *lua)
{
    Random *random = &worker_of(lua)->random;
    int count = lua_gettop(lua);
    if (count == 0) {
        lua_pushnumber(lua, (double)(random_next(random) >> 11) * 0x1p-53);
        return 1;
    }
    lua_Integer low = count > 1 ? luaL_checkinteger(lua, 1) : 1,
                high = luaL_checkinteger(lua, count > 1 ? 2 : 1);
    uint64_t choices = (uint64_t)high - (uint64_t)low + 1; /* 0 for all, as math.random(0) means */
    luaL_argcheck(lua, low <= high || (count == 1 && high == 0), count, "interval is empty");
    uint64_t drawn =
        (uint64_t)low + (choices ? random_below(random, choices) : random_next(random));
    lua_pushinteger(lua, (lua_Integer)drawn);
    return 1;
}

static int seed_random(lua_State *lua)
{
    if (!lua_isnoneornil(lua, 1))
        worker_of(lua)->random =
            random_stream((uint64_t)luaL_checkinteger(lua, 1), STREAM_SCRIPTS, 0);
    return 0;
}

/* ---- Timings and counters ---- */

static const char *name_of(lua_State *lua, const char *call)
{
    Bytes name = argument_text((Argument){lua, call, "the name", 1});
    if (name.size == 0 || name.size > MAX_FIGURE_NAME_BYTES || memchr(name.data, '\0', name.size))
        luaL_error(lua, "%s: a name must be text of 1 to %d bytes", call, MAX_FIGURE_NAME_BYTES);
    return (const char *)name.data;
}

static bool is_printable(const char *name)
{
    Buffer shown = {0};
    text_append_printable(&shown, bytes_of(name));
    bool is_unchanged = shown.size == strlen(name);
    buffer_free(&shown);
    return is_unchanged;
}

static bool is_like_another(const NamedFigures *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++)
        if (named_are_alike(name, names->items[i].name))
            return true;
    return named_are_alike(name, ITERATION_NAME);
}

/* For a name that is new to this thread. */
static void admit(lua_State *lua, const char *name, bool is_timing)
{
    Scenario *scenario = scenario_of(worker_of(lua));
    NamedFigures *names = is_timing ? &scenario->timing_names : &scenario->counter_names;
    const char *call = is_timing ? "bench.record" : "bench.count";
    int limit = is_timing ? MAX_TIMINGS : MAX_COUNTERS;
    if (!is_printable(name))
        luaL_error(lua, "%s: a name must be printable text", call);
    pthread_mutex_lock(&scenario->lock);
    bool is_new = !named_find(names, name), is_full = is_new && names->count == (size_t)limit,
         is_taken = is_new && is_timing && is_like_another(names, name);
    if (!is_full && !is_taken)
        named_find_or_add(names, name);
    pthread_mutex_unlock(&scenario->lock);
    if (is_full)
        luaL_error(lua, "%s: with '%s', the names pass the limit of %d", call, name, limit);
    if (is_taken)
        luaL_error(lua,
                   "%s: '%s' is taken; timings must differ from 'iteration' and from each "
                   "other in more than letter case and spaces",
                   call, name);
}

/* NULL unless the worker is in the measured part of the load. */
static Tally *tally_of(const ScriptWorker *worker)
{
    return worker->is_running && scenario_of(worker)->is_load ? iteration_tally(&worker->pinned)
                                                              : NULL;
}

static int record(lua_State *lua)
{
    ScriptWorker *worker = worker_of(lua);
    const char *name = name_of(lua, "bench.record");
    int64_t duration_ns = argument_duration_ns((Argument){lua, "bench.record", "the time", 2});
    if (!named_find(&worker->interpreter->timing_names, name)) {
        admit(lua, name, true);
        named_find_or_add(&worker->interpreter->timing_names, name);
    }
    Tally *tally = tally_of(worker);
    if (tally)
        histogram_record_ns(&named_find_or_add(&tally->timings, name)->timing, duration_ns);
    return 0;
}

static int count(lua_State *lua)
{
    ScriptWorker *worker = worker_of(lua);
    const char *name = name_of(lua, "bench.count");
    uint64_t added =
        lua_isnoneornil(lua, 2)
            ? 1
            : (uint64_t)argument_integer((Argument){lua, "bench.count", "the count", 2}, 0,
                                         MAX_COUNT_AT_ONCE);
    NamedFigure *total = named_find(&worker->interpreter->totals, name);
    if (!total) {
        admit(lua, name, false);
        total = named_find_or_add(&worker->interpreter->totals, name);
    }
    total->count += added;
    Tally *tally = tally_of(worker);
    if (tally)
        named_find_or_add(&tally->counters, name)->count += added;
    return 0;
}

static int total(lua_State *lua)
{
    const ScriptWorker *worker = worker_of(lua);
    if (worker->call != CALL_CHECK)
        return luaL_error(lua, "bench.total: the totals are known only in 'check'");
    const NamedFigure *figure =
        named_find(&scenario_of(worker)->totals, name_of(lua, "bench.total"));
    lua_pushinteger(lua, figure ? (lua_Integer)figure->count : 0);
    return 1;
}

/* ---- Texts that workers share ---- */

/* Call with the lock. `shared_count` if there is none. */
static size_t find_shared(const Scenario *scenario, const char *name)
{
    size_t index = 0;
    while (index < scenario->shared_count && strcmp(scenario->shared[index].name, name) != 0)
        index++;
    return index;
}

static int share(lua_State *lua)
{
    Scenario *scenario = scenario_of(worker_of(lua));
    const char *name = name_of(lua, "bench.share");
    Bytes text = argument_data((Argument){lua, "bench.share", "the text", 2});
    pthread_mutex_lock(&scenario->lock);
    size_t index = find_shared(scenario, name);
    bool fits = index < MAX_SHARED_TEXTS && text.size <= MAX_SHARED_TEXT_BYTES;
    if (fits) {
        SharedText *shared = &scenario->shared[index];
        scenario->shared_count += index == scenario->shared_count;
        snprintf(shared->name, sizeof shared->name, "%s", name);
        memcpy(shared->text, text.data, shared->text_bytes = text.size);
    }
    pthread_mutex_unlock(&scenario->lock);
    return fits ? 0
                : luaL_error(lua, "bench.share: the limit is %d texts of %d bytes",
                             MAX_SHARED_TEXTS, MAX_SHARED_TEXT_BYTES);
}

static int shared(lua_State *lua)
{
    Scenario *scenario = scenario_of(worker_of(lua));
    const char *name = name_of(lua, "bench.shared");
    uint8_t text[MAX_SHARED_TEXT_BYTES]; /* Lua may not allocate while the lock is held */
    pthread_mutex_lock(&scenario->lock);
    size_t index = find_shared(scenario, name);
    size_t size = index < scenario->shared_count ? scenario->shared[index].text_bytes : 0;
    if (size)
        memcpy(text, scenario->shared[index].text, size);
    pthread_mutex_unlock(&scenario->lock);
    lua_pushlstring(lua, size ? (const char *)text : "", size);
    return 1;
}

/* ---- Messages ---- */

static int violation(lua_State *lua)
{
    const ScriptWorker *worker = worker_of(lua);
    Bytes text = argument_text((Argument){lua, "bench.violation", "the text", 1});
    Scenario *scenario = scenario_of(worker);
    if (scenario->declared) /* the top level runs again for each worker */
        return 0;
    ScenarioResult *result = &scenario->result;
    pthread_mutex_lock(&scenario->lock);
    result->violations++;
    if (result->example_count < MAX_VIOLATION_TEXTS) {
        ScenarioViolation *example = &result->examples[result->example_count++];
        example->worker = worker->number;
        scenario_violation_set_text(example, text);
    }
    pthread_mutex_unlock(&scenario->lock);
    return 0;
}

static int print(lua_State *lua)
{
    int value_count = lua_gettop(lua);
    luaL_Buffer line;
    luaL_buffinit(lua, &line);
    luaL_addstring(&line, "Script:");
    for (int i = 1; i <= value_count; i++) {
        luaL_addchar(&line, ' ');
        luaL_tolstring(lua, i, NULL);
        luaL_addvalue(&line);
    }
    Bytes text = {(const uint8_t *)luaL_buffaddr(&line), luaL_bufflen(&line)};
    text.size = text.size < MAX_PRINTED_BYTES ? text.size : MAX_PRINTED_BYTES;
    Scenario *scenario = scenario_of(worker_of(lua));
    pthread_mutex_lock(&scenario->lock);
    if (!scenario->declared && scenario->printed_count++ <= MAX_PRINTED_LINES)
        path_list_add(
            &scenario->printed,
            scenario->printed_count <= MAX_PRINTED_LINES
                ? text
                : bytes_of("Note: the script has printed 10,000 lines; more are not shown"));
    pthread_mutex_unlock(&scenario->lock);
    return 0;
}

/* ---- Errors ---- */

int bench_note_traceback(lua_State *lua)
{
    Interpreter *interpreter = worker_of(lua)->interpreter;
    if (!interpreter->keeps_traceback)
        sandbox_traceback(lua, &interpreter->traceback);
    interpreter->keeps_traceback = false;
    return 1;
}

enum { NOT_TRIED = -1 }; /* beside Lua's own statuses */

/* The stack has the message handler, and then the function and its arguments up to `context`. */
CONTINUATION(retry_on)
{
    int top = (int)context;
    while (status != LUA_OK && status != LUA_YIELD) {
        if (status != NOT_TRIED &&
            !(zk_is_fault(lua, -1) && error_code_is_session_fault(worker_of(lua)->fault))) {
            worker_of(lua)->interpreter->keeps_traceback = true;
            return lua_error(lua);
        }
        lua_settop(lua, top);
        luaL_checkstack(lua, top, NULL);
        for (int i = 2; i <= top; i++)
            lua_pushvalue(lua, i);
        status = lua_pcallk(lua, top - 2, LUA_MULTRET, 1, context, retry_on);
    }
    return lua_gettop(lua) - top;
}

static int retry(lua_State *lua)
{
    if (!lua_isfunction(lua, 1))
        argument_reject((Argument){lua, "bench.retry", "the first argument", 1}, "a function");
    lua_pushcfunction(lua, bench_note_traceback);
    lua_insert(lua, 1);
    return retry_on(lua, NOT_TRIED, lua_gettop(lua));
}

void bench_register(lua_State *lua, const Scenario *scenario)
{
    static const luaL_Reg BENCH[] =
        {{"now", now},          {"sleep", sleep_for}, {"stopping", stopping},
         {"stamp", stamp},      {"since", since},     {"random_string", random_string},
         {"record", record},    {"count", count},     {"total", total},
         {"share", share},      {"shared", shared},   {"violation", violation},
         {"param", params_get}, {"retry", retry},     {0}},
                          MATH[] = {{"random", random_number}, {"randomseed", seed_random}, {0}};
    const ScenarioPlan *plan = &scenario->plan;
    luaL_newlib(lua, BENCH);
    lua_pushinteger(lua, (lua_Integer)plan->worker_count * (lua_Integer)plan->shard.count);
    lua_setfield(lua, -2, "workers");
    lua_pushinteger(lua, (lua_Integer)plan->shard.count);
    lua_setfield(lua, -2, "shards");
    lua_setglobal(lua, "bench");
    lua_getglobal(lua, "math");
    luaL_setfuncs(lua, MATH, 0);
    lua_pop(lua, 1);
    lua_register(lua, "print", print);
}
