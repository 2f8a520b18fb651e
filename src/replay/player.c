#include "replay/player.h"

#include <stdlib.h>

#include "replay/copy_player.h"

/* Over this much of the recording the copies start one by one, so that its bursts do not add up. */
#define MAX_STAGGER_US INT64_C(10000000)
enum { STAGGER_DIVISOR = 10 };

struct Player {
    Playback playback;
    WaitingSource waiting;
    uint64_t request_count; /* of one copy */
    int64_t warmup_ns;
    CopyPlayer **copies;
    size_t copy_count;
    ReplayResult **counts; /* one for each thread */
    size_t thread_count;
    size_t *thread_by_session;
};

static void start(void *self, int64_t start_ns)
{
    Player *player = self;
    player->playback.start_ns = start_ns;
    player->playback.measure_from_ns = start_ns + player->warmup_ns;
}

/* Flat out nothing has a moment: the rest was due if a fault held it back, and not just a limit. */
static uint64_t count_unsent(void *self, LoadEnd end)
{
    const Player *player = self;
    uint64_t count = 0;
    for (size_t i = 0; i < player->copy_count; i++) {
        CopyPlayer *copy = player->copies[i];
        if (player->waiting.is_paced)
            count += copy_player_count_overdue(copy, end.moment_ns);
        else if (end.has_failed || copy_player_waits_for_lost_session(copy))
            count += player->request_count - copy_player_sent_count(copy);
    }
    return count;
}

static bool has_global_zxids(Pool *pool)
{
    for (size_t i = 0; i < pool->endpoints->count; i++)
        if (!pool_is_down(pool, i) && !pool_first_session(pool, i)->dialect.has_global_zxids)
            return false;
    return true;
}

static int64_t delay_us_of(const ReplayPlan *plan, const Copies *copies, size_t index)
{
    int64_t stagger_us = clock_earlier(plan->span_us / STAGGER_DIVISOR, MAX_STAGGER_US);
    return stagger_us * (int64_t)copies_number(copies, index) / (int64_t)copies->total;
}

static void add_copy(Player *player, size_t index, size_t thread, int64_t delay_us, Pool *pool)
{
    size_t endpoint_count = pool->endpoints->count;
    player->copies[index] =
        copy_player_create(&player->playback, index, delay_us, player->counts[thread]);
    for (size_t slot = 0; slot < player->playback.script->slot_count; slot++) {
        size_t number = player->waiting.worker_count++;
        PinnedWorker *worker = copy_player_worker(player->copies[index], slot);
        worker->session =
            pool_first_session(pool, number % endpoint_count) + number / endpoint_count;
        player->waiting.workers[number] = worker;
        player->thread_by_session[worker->session - pool->sessions] = thread;
    }
}

Player *player_create(const ReplayPlan *plan, const ReplaySettings *settings,
                      const EngineSettings *limits, Pool *pool)
{
    size_t copy_count = settings->copies.count;
    assert(limits->threads <= copy_count &&
           copy_count * plan->script.slot_count <= pool->session_count);
    Player *player = memory_zeroed(1, sizeof *player);
    *player = (Player){.playback = {.script = &plan->script,
                                    .settings = settings,
                                    .endpoint_count = pool->endpoints->count,
                                    .has_global_zxids = has_global_zxids(pool),
                                    .iterations = limits->iterations},
                       .request_count = plan->request_count,
                       .copies = memory_zeroed(copy_count, sizeof(CopyPlayer *)),
                       .copy_count = copy_count,
                       .counts = memory_zeroed(limits->threads, sizeof(ReplayResult *)),
                       .thread_count = limits->threads,
                       .thread_by_session = memory_zeroed(pool->session_count, sizeof(size_t))};
    int64_t span_us = plan->span_us + delay_us_of(plan, &settings->copies, copy_count - 1);
    player->waiting = (WaitingSource){
        .workers = memory_zeroed(pool->session_count, sizeof(PinnedWorker *)),
        .thread_by_session = player->thread_by_session,
        .is_paced = settings->speed > 0,
        .span_ns = settings->speed > 0 ? played_offset_ns(span_us, settings->speed) : 0,
        .start = start,
        .resume = copy_player_resume,
        .next_planned_ns = copy_player_next_planned_ns,
        .count_unsent = count_unsent};
    for (size_t i = 0; i < player->thread_count; i++)
        player->counts[i] = memory_zeroed(1, sizeof(ReplayResult));
    for (size_t i = 0, thread = 0; i < copy_count; i++) {
        add_copy(player, i, thread, delay_us_of(plan, &settings->copies, i), pool);
        thread = thread + 1 < player->thread_count ? thread + 1 : 0;
    }
    return player;
}

void player_destroy(Player *player)
{
    for (size_t i = 0; i < player->copy_count; i++)
        copy_player_destroy(player->copies[i]);
    for (size_t i = 0; i < player->thread_count; i++)
        replay_result_destroy(player->counts[i]);
    free(player->copies);
    free(player->counts);
    free(player->thread_by_session);
    free(player->waiting.workers);
    free(player);
}

RequestSource player_source(Player *player)
{
    return (RequestSource){.self = player,
                           .waiting = &player->waiting,
                           .sets_watches = true,
                           .complete = copy_player_complete,
                           .describe = step_describe};
}

bool player_rewind(Player *player, int64_t warmup_ns, Error *error)
{
    player->warmup_ns = warmup_ns;
    for (size_t i = 0; i < player->copy_count; i++)
        if (!copy_player_rewind(player->copies[i], error))
            return false;
    return true;
}

void player_add_counts(const Player *player, ReplayResult *result)
{
    for (size_t i = 0; i < player->thread_count; i++)
        replay_result_add_counts(result, player->counts[i]);
}

const PlayedRoots *player_played_roots(const Player *player)
{
    return copy_player_played_roots(player->copies[0]);
}
