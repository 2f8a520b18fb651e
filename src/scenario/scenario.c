#include "scenario/scenario.h"

#include <stdlib.h>

#include "result/json_build.h"
#include "scenario/events.h"
#include "scenario/interpreter.h"
#include "scenario/params.h"
#include "scenario/worker.h"
#include "scenario/zk_calls.h"

/* ---- Workers ---- */

/* The shards take turns, so that the first few numbers are spread over all of them. */
static size_t number_of(const ScenarioPlan *plan, size_t index)
{
    return index * plan->shard.count + plan->shard.index + 1;
}

static bool add_worker(ScriptWorker *worker, Interpreter *interpreter, size_t number, Error *error)
{
    worker->interpreter = interpreter;
    worker->number = number;
    worker->random = random_stream(interpreter->scenario->plan.seed, STREAM_SCRIPTS, number);
    return interpreter_add_worker(worker, error);
}

static bool defines(const ScriptWorker *worker, Call call)
{
    lua_State *lua = worker->interpreter->sandbox.state;
    bool is_function =
        interpreter_push_global(lua, worker, worker_call_name(call)) == LUA_TFUNCTION;
    lua_pop(lua, 1);
    return is_function;
}

static bool require_one_role(const ScriptWorker *worker, Error *error)
{
    const char *name = scenario_of(worker)->settings->file_name;
    if (defines(worker, CALL_ITERATION) != defines(worker, CALL_BACKGROUND))
        return true;
    return defines(worker, CALL_ITERATION)
               ? error_set(error, "%s: worker %zu has both 'iteration' and 'background'; keep one",
                           name, worker->number)
               : error_set(error, "%s: worker %zu has no global 'function iteration(zk)'", name,
                           worker->number);
}

/* ---- Before connecting ---- */

static bool examine(Scenario *scenario, Error *error)
{
    Interpreter interpreter;
    ScriptWorker worker = {0};
    scenario->declared = json_new_object();
    bool ok = interpreter_init(&interpreter, scenario, error) &&
              add_worker(&worker, &interpreter, number_of(&scenario->plan, 0), error) &&
              require_one_role(&worker, error) && params_check_names(scenario, error);
    scenario->result.params = scenario->declared;
    scenario->declared = NULL;
    if (ok)
        params_put_given(scenario->result.params, interpreter.sandbox.state, scenario->settings);
    interpreter_free(&interpreter);
    return ok;
}

Scenario *scenario_create(const ScenarioSettings *settings, ScenarioPlan plan, Error *error)
{
    Scenario *scenario = memory_zeroed(1, sizeof *scenario);
    *scenario = (Scenario){
        .settings = settings,
        .plan = plan,
        .budget = {.limit_bytes = settings->max_memory_bytes},
        .origin_ns = clock_now_ns(),
        .stamp_tag = (uint32_t)random_fresh_seed(),
        .result = {.name = settings->name,
                   .script_hash = XXH3_64bits(settings->text.data, settings->text.size)}};
    pthread_mutex_init(&scenario->lock, NULL);
    if (interpreter_prepare_source(settings, &scenario->source, error) && examine(scenario, error))
        return scenario;
    scenario_destroy(scenario);
    return NULL;
}

void scenario_destroy(Scenario *scenario)
{
    if (!scenario)
        return;
    for (size_t i = 0; i < scenario->session_count; i++) {
        events_forget_watches(&scenario->sessions[i]);
        buffer_free(&scenario->sessions[i].ephemeral_owners);
    }
    for (size_t i = 0; scenario->workers && i <= scenario->plan.worker_count; i++) {
        buffer_free(&scenario->workers[i].path);
        buffer_free(&scenario->workers[i].events);
    }
    for (size_t i = 0; i < scenario->interpreter_count; i++)
        interpreter_free(&scenario->interpreters[i]);
    free(scenario->interpreters);
    free(scenario->sessions);
    free(scenario->workers);
    free(scenario->waiting.workers);
    buffer_free(&scenario->source);
    named_free(&scenario->totals);
    named_free(&scenario->timing_names);
    named_free(&scenario->counter_names);
    path_list_free(&scenario->printed);
    json_object_put(scenario->result.params);
    pthread_mutex_destroy(&scenario->lock);
    free(scenario);
}

/* ---- Opening ---- */

/* The pool's indexes, with the endpoints taking turns. The caller frees them. */
static size_t *order_sessions(const Pool *pool)
{
    const EndpointList *endpoints = pool->endpoints;
    size_t *order = memory_zeroed(pool->session_count, sizeof *order), count = 0;
    for (size_t round = 0; count < pool->session_count; round++)
        for (size_t i = 0, first = 0; i < endpoints->count; first += endpoints->items[i++].sessions)
            if (round < endpoints->items[i].sessions)
                order[count++] = first + round;
    return order;
}

static void pin(ScriptWorker *worker, ScriptSession *session)
{
    worker->session = session;
    worker->pinned.session = session->session;
}

static ScriptWorker *coordinator_of(const Scenario *scenario)
{
    return &scenario->workers[scenario->plan.worker_count];
}

static bool add_workers(Scenario *scenario, const Pool *pool, Error *error)
{
    size_t *order = order_sessions(pool);
    bool ok = true, has_iteration = false;
    for (size_t i = 0, turn = 0; ok && i < scenario->plan.worker_count; i++) {
        ScriptWorker *worker = &scenario->workers[i];
        pin(worker, &scenario->sessions[order[turn]]);
        turn = turn + 1 < pool->session_count ? turn + 1 : 0;
        worker->session->worker_count++;
        ok = add_worker(worker, worker->session->interpreter, number_of(&scenario->plan, i),
                        error) &&
             require_one_role(worker, error);
        has_iteration |= ok && defines(worker, CALL_ITERATION);
        scenario->has_start |= ok && defines(worker, CALL_START);
    }
    free(order);
    return ok && (has_iteration || error_set(error, "%s: no worker of this process has 'iteration'",
                                             scenario->settings->file_name));
}

bool scenario_open(Scenario *scenario, ScenarioPlan plan, Pool *pool, const EngineSettings *engine,
                   Error *error)
{
    scenario->plan = plan;
    scenario->shared_count = 0;
    named_free(&scenario->timing_names);
    named_free(&scenario->counter_names);
    scenario->interpreters = memory_isolated(engine->threads, sizeof(Interpreter));
    scenario->sessions = memory_zeroed(pool->session_count, sizeof(ScriptSession));
    scenario->workers = memory_zeroed(plan.worker_count + 1, sizeof(ScriptWorker));
    scenario->waiting.workers = memory_zeroed(plan.worker_count, sizeof(PinnedWorker *));
    while (scenario->interpreter_count < engine->threads)
        if (!interpreter_init(&scenario->interpreters[scenario->interpreter_count++], scenario,
                              error))
            return false;
    for (size_t i = 0; i < pool->session_count; i++) {
        ScriptSession *session = &scenario->sessions[scenario->session_count++];
        session->session = &pool->sessions[i];
        session->interpreter = &scenario->interpreters[engine_thread_of_session(engine, i)];
        events_listen(session);
    }
    if (!add_workers(scenario, pool, error))
        return false;
    if (plan.shard.index)
        return true;
    ScriptWorker *coordinator = coordinator_of(scenario);
    if (!add_worker(coordinator, scenario->interpreters, 0, error))
        return false;
    scenario->has_setup = defines(coordinator, CALL_SETUP);
    scenario->has_check = defines(coordinator, CALL_CHECK);
    return true;
}

/* ---- Phases ---- */

bool scenario_has_phase(const Scenario *scenario, ScenarioPhase phase)
{
    const bool has[] = {scenario->has_setup, scenario->has_start, true, scenario->has_check};
    return has[phase];
}

/* It must be one of its own interpreter's thread, and should not be waiting for a dead member. */
static ScriptSession *choose_coordinator_session(const Scenario *scenario)
{
    for (size_t i = 0; i < scenario->session_count; i++)
        if (scenario->sessions[i].interpreter == scenario->interpreters &&
            scenario->sessions[i].session->state == SESSION_READY)
            return &scenario->sessions[i];
    return scenario->sessions;
}

static void add_to_phase(Scenario *scenario, ScriptWorker *worker, Call call)
{
    worker->call = call;
    worker->pinned.iterates = call == CALL_ITERATION;
    scenario->waiting.workers[scenario->waiting.worker_count++] = &worker->pinned;
}

static void choose_workers(Scenario *scenario, ScenarioPhase phase)
{
    if (phase == PHASE_SETUP || phase == PHASE_CHECK) {
        ScriptWorker *coordinator = coordinator_of(scenario);
        pin(coordinator, choose_coordinator_session(scenario));
        coordinator->holding_id = 0;
        add_to_phase(scenario, coordinator, phase == PHASE_SETUP ? CALL_SETUP : CALL_CATCH_UP);
        return;
    }
    for (size_t i = 0; i < scenario->plan.worker_count; i++) {
        ScriptWorker *worker = &scenario->workers[i];
        if (phase == PHASE_LOAD)
            add_to_phase(scenario, worker,
                         defines(worker, CALL_ITERATION) ? CALL_ITERATION : CALL_BACKGROUND);
        else if (defines(worker, CALL_START))
            add_to_phase(scenario, worker, CALL_START);
    }
}

static void on_start(void *self, int64_t start_ns)
{
    (void)start_ns;
    Scenario *scenario = self;
    if (scenario->is_load)
        scenario->stamp_tag = (uint32_t)random_fresh_seed();
}

static bool mentions(const Scenario *scenario, const char *word)
{
    return memmem(scenario->source.data, scenario->source.size, word, strlen(word));
}

RequestSource scenario_source(Scenario *scenario, ScenarioPhase phase)
{
    scenario->is_load = phase == PHASE_LOAD;
    scenario->waiting = (WaitingSource){.workers = scenario->waiting.workers,
                                        /* They cost a system call for each turn of the loop. */
                                        .needs_precise_timers = mentions(scenario, "sleep") ||
                                                                mentions(scenario, "wait"),
                                        .runs_iterations = true,
                                        .start = on_start,
                                        .resume = worker_resume};
    choose_workers(scenario, phase);
    return (RequestSource){.self = scenario,
                           .waiting = &scenario->waiting,
                           .sets_watches = true,
                           .examine = zk_examine,
                           .complete = zk_complete,
                           .describe = zk_describe};
}

bool scenario_has_finished_phase(const Scenario *scenario)
{
    for (size_t i = 0; i < scenario->waiting.worker_count; i++)
        if (!scenario->waiting.workers[i]->is_finished)
            return false;
    return true;
}

/* ---- What it has found ---- */

void scenario_add_totals(const Scenario *scenario, NamedFigures *totals)
{
    for (size_t i = 0; i < scenario->interpreter_count; i++)
        named_add(totals, &scenario->interpreters[i].totals);
}

void scenario_set_totals(Scenario *scenario, const NamedFigures *totals)
{
    named_clear(&scenario->totals);
    named_add(&scenario->totals, totals);
}

void scenario_take_messages(Scenario *scenario, PathList *lines)
{
    pthread_mutex_lock(&scenario->lock);
    path_list_add_all(lines, &scenario->printed);
    path_list_clear(&scenario->printed);
    pthread_mutex_unlock(&scenario->lock);
}

ScenarioResult scenario_result(Scenario *scenario)
{
    pthread_mutex_lock(&scenario->lock);
    ScenarioResult result = scenario->result;
    pthread_mutex_unlock(&scenario->lock);
    return result;
}

bool scenario_owns_session(const Scenario *scenario, int64_t session_id)
{
    for (size_t i = 0; i < scenario->session_count; i++)
        for (Cursor ids = {.rest = buffer_bytes(&scenario->sessions[i].ephemeral_owners)};
             ids.rest.size;)
            if (cursor_be64(&ids) == session_id)
                return true;
    return false;
}
