#include "run/replay_run.h"

#include "base/interrupt.h"

static bool begin_loop(ReplayRun *run, const EngineSettings *settings, Error *error)
{
    run->data->job->replay.result->loops++;
    run->has_unclaimed_roots = true;
    return player_rewind(run->player, settings->warmup_ns, error);
}

bool replay_run_begin(ReplayRun *run, TestData *data, Error *error)
{
    Job *job = data->job;
    *run = (ReplayRun){.data = data,
                       .player = player_create(&job->replay.plan, &job->replay.settings,
                                               &job->engine, data->pool)};
    run->source = player_source(run->player);
    return begin_loop(run, &job->engine, error);
}

static void claim_played_roots(ReplayRun *run)
{
    if (run->has_unclaimed_roots)
        preparation_claim_played_roots(&run->data->job->replay.preparation,
                                       player_played_roots(run->player), &run->data->own);
    run->has_unclaimed_roots = false;
}

void replay_run_end(ReplayRun *run)
{
    claim_played_roots(run);
    player_add_counts(run->player, run->data->job->replay.result);
    player_destroy(run->player);
}

/* New sessions have neither the ephemeral nodes nor the watches of the last loop. */
static bool reset(ReplayRun *run, int64_t *unserved_ns, Error *error)
{
    const Job *job = run->data->job;
    Pool *pool = run->data->pool;
    claim_played_roots(run);
    pool_close_sessions(pool);
    if (!test_data_reset(run->data, unserved_ns, error))
        return false;
    pool_settle(pool);
    bool rides_out = job->engine.continue_on_error || job->endpoints.allows_down;
    return interrupt_received() ||
           pool_sync_anywhere(pool, rides_out ? clock_now_ns() + RESET_SEARCH_NS : 0, error) ||
           interrupt_received();
}

NextPart replay_run_prepare_next_loop(void *context, const EngineSettings *settings,
                                      int64_t *unserved_ns, Error *error)
{
    ReplayRun *run = context;
    const ReplayJob *replay = &run->data->job->replay;
    if (replay->result->loops == replay->settings.loop_count)
        return NO_PART_FOLLOWS;
    if (reset(run, unserved_ns, error) &&
        (interrupt_received() || begin_loop(run, settings, error)))
        return PART_FOLLOWS;
    error_prefix(error, "between two loops");
    return PART_FAILED;
}
