#include "run/scenario_run.h"

#include <stdio.h>

#include "console/log.h"

static Scenario *scenario_of(const ScenarioRun *run)
{
    return run->job->scenario.scenario;
}

static void print_messages(const ScenarioRun *run)
{
    PathList lines = {0};
    scenario_take_messages(scenario_of(run), &lines);
    for (size_t i = 0; i < lines.count; i++)
        log_line("%.*s", (int)path_list_get(&lines, i).size, path_list_get(&lines, i).data);
    path_list_free(&lines);
}

static void on_poll(Observer *self, const LoadStatus *status)
{
    (void)status;
    print_messages((ScenarioRun *)self);
}

/* ---- Phases ---- */

/* Nothing of it is measured. Only a signal or a failure cuts it short. */
static bool run_phase(ScenarioRun *run, ScenarioPhase phase, const char *name, Error *error)
{
    if (!scenario_has_phase(scenario_of(run), phase))
        return true;
    const EngineSettings *load = &run->job->engine;
    EngineSettings settings = {.shard = load->shard,
                               .threads = load->threads,
                               .is_around_load = true,
                               .continue_on_error =
                                   load->continue_on_error || phase == PHASE_CHECK};
    RequestSource source = scenario_source(scenario_of(run), phase);
    phase_view_begin(run->phase, run->pool, name, 0);
    pool_settle(run->pool);
    Engine *engine = engine_start(&settings, run->pool, &source, 0, error);
    if (!engine)
        return false;
    while (engine_wait(engine, NEVER_NS)) {
        io_loop_poll(&run->pool->loop); /* for the shards' barrier, and the progress line */
        print_messages(run);
    }
    Result unused = {0};
    bool ok = engine_finish(engine, &unused, error);
    result_free_measurement(&unused);
    print_messages(run);
    return ok && (scenario_has_finished_phase(scenario_of(run)) ||
                  error_set(error, "the script was interrupted"));
}

bool scenario_run_prepare(ScenarioRun *run, Error *error)
{
    Job *job = run->job;
    if (!scenario_of(run))
        return true;
    run->observer.on_poll = on_poll;
    path_list_sort(&job->roots);
    ScenarioPlan plan = {.worker_count = job->engine.workers,
                         .shard = job->engine.shard,
                         .seed = job->workload.seed,
                         .root = bytes_of(job->private_root),
                         .writable = job->roots.count && !job->flags.force ? &job->roots : NULL,
                         .continues_on_error =
                             job->engine.continue_on_error || job->goals.finds_max_rate};
    return scenario_open(scenario_of(run), plan, run->pool, &job->engine, error) &&
           run_phase(run, PHASE_SETUP, "Running the script's setup", error) &&
           (!scenario_has_phase(scenario_of(run), PHASE_START) || pool_sync(run->pool, error)) &&
           run_phase(run, PHASE_START, "Starting the workers", error);
}

/* ---- The totals, and the check ---- */

void scenario_run_share_totals(const ScenarioRun *run, Barrier *barrier)
{
    if (!scenario_of(run) || run->job->engine.shard.index == 0)
        return;
    NamedFigures totals = {0};
    scenario_add_totals(scenario_of(run), &totals);
    Buffer encoded = {0};
    for (size_t i = 0; i < totals.count; i++) {
        buffer_put_sized(&encoded, bytes_of(totals.items[i].name));
        buffer_put_leb128(&encoded, totals.items[i].count);
    }
    barrier_attach(barrier, buffer_bytes(&encoded));
    buffer_free(&encoded);
    named_free(&totals);
}

static void add_encoded_totals(NamedFigures *totals, Bytes encoded)
{
    for (Cursor cursor = {.rest = encoded}; cursor.rest.size;) {
        Bytes text = cursor_sized(&cursor);
        char name[MAX_FIGURE_NAME_BYTES + 1];
        snprintf(name, sizeof name, "%.*s", BYTES_SHOWN(text));
        named_find_or_add(totals, name)->count += cursor_leb128(&cursor);
    }
}

bool scenario_run_check(ScenarioRun *run, Barrier *barrier, Error *error)
{
    if (!scenario_of(run) || !scenario_has_phase(scenario_of(run), PHASE_CHECK))
        return true;
    phase_view_begin(run->phase, run->pool, "Waiting for the other shards", 0);
    Buffer others = {0};
    if (!barrier_gather(barrier, &others))
        return error_set(error, "%s",
                         barrier_failure(barrier)
                             ? barrier_failure(barrier)
                             : "a shard left without its totals, so 'check' cannot run");
    NamedFigures totals = {0};
    scenario_add_totals(scenario_of(run), &totals);
    add_encoded_totals(&totals, buffer_bytes(&others));
    scenario_set_totals(scenario_of(run), &totals);
    named_free(&totals);
    buffer_free(&others);
    run->has_checked = run_phase(run, PHASE_CHECK, "Running the script's check", error);
    return run->has_checked;
}

void scenario_run_conclude(ScenarioRun *run, Result *result)
{
    if (!scenario_of(run))
        return;
    print_messages(run);
    result->scenario = scenario_result(scenario_of(run));
    if (scenario_has_phase(scenario_of(run), PHASE_CHECK))
        result->scenario.check = run->has_checked ? SCENARIO_CHECK_RAN : SCENARIO_CHECK_NOT_RUN;
}
