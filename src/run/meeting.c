#include "run/meeting.h"

#include <stdlib.h>

#include "base/interrupt.h"
#include "base/memory.h"
#include "run/board.h"
#include "run/notice.h"

/* A shard that has lost its session needs a moment to put its node back. */
#define MAX_GRACE_NS (10 * NS_PER_SECOND)

enum { MAX_NAMED_SHARDS = 10 };

typedef struct {
    Stage stage;
    RunStatus status;
    int64_t missing_ns; /* since when its node is gone; 0 while it is there */
    bool is_dead;
    bool is_elsewhere; /* its node is there, but in a run that this process is not part of */
} Peer;

struct Meeting {
    Pool *pool;
    Board *board;
    const Launch *launch;
    int64_t timeout_ns;
    bool has_given_seed;
    Notice own;
    Peer *peers; /* by shard */
    size_t first_peer, peer_end;
    bool has_failure; /* then `own.reason` is another shard's, or the meeting's */
};

static bool leads(const Meeting *meeting)
{
    return meeting->launch->shard.index == 0;
}

/* ---- Notices ---- */

static void post(Meeting *meeting, Stage stage)
{
    meeting->own.stage = stage;
    if (stage == STAGE_ABSENT)
        return;
    Buffer text = {0};
    notice_put(&text, &meeting->own);
    board_post(meeting->board, buffer_bytes(&text));
    buffer_free(&text);
}

/* The first failure stands. Shard 0 passes it on. */
static void stop_run(Meeting *meeting, RunStatus status, const Error *reason)
{
    if (status <= meeting->own.status)
        return;
    meeting->own.status = status;
    meeting->has_failure = status == RUN_FAILED;
    meeting->own.reason = *reason;
    interrupt_request("A stop from the other shards");
    post(meeting, meeting->own.stage);
}

static void check_terms(Meeting *meeting, size_t shard, const Notice *other)
{
    const char *difference = notice_difference(&meeting->own, other);
    if (!difference)
        return;
    Error reason;
    error_set(&reason,
              "shard %zu has another %s than shard 0; start all with the same config and flags",
              shard, difference);
    stop_run(meeting, RUN_FAILED, &reason);
}

/* A killed run's node may invite too, so until the tree is there a later invitation replaces it. */
static bool is_invitation(const Meeting *meeting, const Notice *notice)
{
    const Notice *own = &meeting->own;
    return !leads(meeting) && own->status == RUN_COMPLETED &&
           meeting->peers[0].stage < STAGE_SET_UP && notice->stage == STAGE_ARRIVED &&
           notice->status == RUN_COMPLETED &&
           (own->stage == STAGE_ABSENT || notice->token != own->token);
}

/* Shard 0 checks the terms of all that it watches. */
static void join(Meeting *meeting, const Notice *leader)
{
    size_t shard = meeting->launch->shard.index;
    if (shard >= leader->shard_count) {
        check_terms(meeting, shard, leader);
        return;
    }
    meeting->own.token = leader->token;
    if (!meeting->has_given_seed)
        meeting->own.seed = leader->seed;
    post(meeting, STAGE_ARRIVED);
}

/* A node that a killed run of the same id has left counts as none. */
static void on_notice(void *context, size_t shard, const Bytes *text)
{
    Meeting *meeting = context;
    Peer *peer = &meeting->peers[shard];
    Notice notice;
    bool is_valid = text && notice_parse(*text, &notice);
    if (is_valid && is_invitation(meeting, &notice))
        join(meeting, &notice);
    if (!is_valid || meeting->own.stage == STAGE_ABSENT || notice.token != meeting->own.token) {
        peer->is_elsewhere = is_valid && notice.status == RUN_COMPLETED;
        if (peer->missing_ns == 0)
            peer->missing_ns = clock_now_ns();
        return;
    }
    *peer = (Peer){.stage = notice.stage, .status = notice.status};
    if (leads(meeting))
        check_terms(meeting, shard, &notice);
    stop_run(meeting, notice.status, &notice.reason);
}

static int64_t grace_ns(const Meeting *meeting)
{
    return clock_earlier(meeting->timeout_ns, MAX_GRACE_NS);
}

static void look_for_the_dead(void *context)
{
    Meeting *meeting = context;
    const BoardState *board = board_state(meeting->board);
    for (size_t shard = meeting->first_peer; shard < meeting->peer_end; shard++) {
        Peer *peer = &meeting->peers[shard];
        if (!board->connected_ns || peer->stage == STAGE_ABSENT || !peer->missing_ns ||
            peer->is_dead ||
            clock_now_ns() - clock_later(peer->missing_ns, board->connected_ns) < grace_ns(meeting))
            continue;
        peer->is_dead = true;
        Error reason;
        error_set(&reason, "shard %zu has died, or cannot reach the servers%s", shard,
                  shard == 0 ? "; its test data may be left" : "");
        if (meeting->own.stage < STAGE_CLEANING && peer->stage < STAGE_CLEANING)
            stop_run(meeting, RUN_FAILED, &reason);
    }
}

/* ---- Waiting ---- */

/* One that was interrupted or has failed may leave at once. */
static bool is_awaited(const Peer *peer, Stage stage)
{
    return peer->stage < stage && !peer->is_dead &&
           !(peer->missing_ns && peer->status != RUN_COMPLETED);
}

static bool have_all_reached(const Meeting *meeting, Stage stage)
{
    for (size_t shard = meeting->first_peer; shard < meeting->peer_end; shard++)
        if (meeting->peers[shard].stage < stage)
            return false;
    return true;
}

/* False if there is no way to reach the others. */
static bool turn(Meeting *meeting)
{
    io_loop_turn(&meeting->pool->loop);
    const BoardState *board = board_state(meeting->board);
    Error reason = {""};
    if (interrupt_received() && meeting->own.stage == STAGE_DONE) /* others may still be loading */
        stop_run(meeting, RUN_INTERRUPTED, &reason);
    int64_t limit_ns =
        meeting->own.status == RUN_COMPLETED ? meeting->timeout_ns : grace_ns(meeting);
    if (board->refusal != ZOK)
        error_set(&reason,
                  "shards meet through nodes directly below /, and the server answers %s (%s)",
                  error_code_name(board->refusal), error_code_meaning(board->refusal));
    else if (board->disconnected_ns && clock_now_ns() - board->disconnected_ns >= limit_ns)
        error_set(&reason,
                  "cannot reach the other shards: no server has taken their session for %g s%s%s",
                  clock_seconds(limit_ns), board->failure.text[0] ? "; " : "", board->failure.text);
    else
        return true;

    stop_run(meeting, RUN_FAILED, &reason);
    return false;
}

/* Shard 0 has gone on without hearing from this process, so it has heard from another. */
static bool is_double(const Meeting *meeting)
{
    const BoardState *board = board_state(meeting->board);
    return !leads(meeting) && board->is_taken && meeting->peers[0].stage >= STAGE_SET_UP;
}

static bool await(Meeting *meeting, Stage stage, int64_t deadline_ns)
{
    while (!interrupt_received() && clock_now_ns() < deadline_ns &&
           !(stage == STAGE_ARRIVED && is_double(meeting))) {
        if (have_all_reached(meeting, stage) && board_state(meeting->board)->is_posted)
            return true;
        turn(meeting);
    }
    return false;
}

static void report_absence(Meeting *meeting)
{
    Buffer names = {0};
    size_t count = 0;
    for (size_t shard = meeting->first_peer; shard < meeting->peer_end; shard++)
        if (meeting->peers[shard].stage == STAGE_ABSENT && count++ < MAX_NAMED_SHARDS)
            buffer_printf(&names, "%s%zu", names.size ? ", " : "", shard);
    Error reason;
    if (board_state(meeting->board)->is_taken)
        error_set(&reason,
                  "another process is shard %zu of run '%s'; give each run its own --run-id",
                  meeting->launch->shard.index, meeting->launch->run_id);
    else if (meeting->peers[0].is_elsewhere)
        error_set(&reason,
                  "run '%s' is under way without this process: shard %zu is given twice, or an "
                  "earlier run has this id; give each run its own --run-id",
                  meeting->launch->run_id, meeting->launch->shard.index);
    else
        error_set(
            &reason,
            "shard%s %s%s of run '%s' did not arrive within %g s; start all %zu with this run "
            "id and on the same cluster, or raise --shard-timeout",
            count == 1 ? "" : "s", buffer_text(&names), count > MAX_NAMED_SHARDS ? " and more" : "",
            meeting->launch->run_id, clock_seconds(meeting->timeout_ns),
            meeting->launch->shard.count);
    buffer_free(&names);
    stop_run(meeting, RUN_FAILED, &reason);
}

bool meeting_gather(Meeting *meeting, Terms *terms)
{
    if (!meeting)
        return true;
    if (!await(meeting, STAGE_ARRIVED, clock_now_ns() + meeting->timeout_ns) &&
        !interrupt_received())
        report_absence(meeting);
    bool have_met = leads(meeting) ? !interrupt_received() : await(meeting, STAGE_SET_UP, NEVER_NS);
    terms->token = meeting->own.token;
    terms->seed = meeting->own.seed;
    return have_met;
}

bool meeting_start_together(Meeting *meeting)
{
    if (!meeting)
        return true;
    if (leads(meeting)) {
        post(meeting, STAGE_SET_UP);
        if (!await(meeting, STAGE_READY, NEVER_NS))
            return false;
    }
    post(meeting, STAGE_READY);
    return await(meeting, STAGE_READY, NEVER_NS);
}

void meeting_report_end(Meeting *meeting, RunStatus status, const char *failure)
{
    if (!meeting)
        return;
    if (status > meeting->own.status) {
        meeting->own.status = status;
        error_set(&meeting->own.reason, "shard %zu failed: %s", meeting->launch->shard.index,
                  status == RUN_FAILED ? failure : "");
    }
    if (meeting->own.stage != STAGE_ABSENT)
        post(meeting, STAGE_DONE);
    io_loop_flush(&meeting->pool->loop);
}

static bool awaits_any(const Meeting *meeting, Stage stage)
{
    for (size_t shard = meeting->first_peer; shard < meeting->peer_end; shard++)
        if (meeting->peers[shard].stage != STAGE_ABSENT &&
            is_awaited(&meeting->peers[shard], stage))
            return true;
    return false;
}

/* Once all loads are over, a shard that is gone need not be waited for. */
static void await_cleaning(Meeting *meeting)
{
    for (size_t shard = meeting->first_peer; shard < meeting->peer_end; shard++) {
        const Peer *peer = &meeting->peers[shard];
        while (peer->stage != STAGE_ABSENT && peer->stage < STAGE_CLEANED && !peer->missing_ns)
            if (!turn(meeting))
                return;
    }
}

static bool takes_part(const Meeting *meeting)
{
    return meeting && meeting->own.stage != STAGE_ABSENT && !board_state(meeting->board)->is_taken;
}

void meeting_await_end(Meeting *meeting)
{
    if (!takes_part(meeting))
        return;
    while (awaits_any(meeting, leads(meeting) ? STAGE_DONE : STAGE_CLEANING) && turn(meeting))
        continue;
    if (leads(meeting)) {
        post(meeting, STAGE_CLEANING);
        await_cleaning(meeting);
    }
}

void meeting_await_last_cleanup(Meeting *meeting)
{
    if (!takes_part(meeting) || leads(meeting))
        return;
    post(meeting, STAGE_CLEANED);
    await_cleaning(meeting);
}

/* ---- Life cycle ---- */

Meeting *meeting_open(Pool *pool, const Launch *launch, Terms terms, int64_t timeout_ns)
{
    Shard shard = launch->shard;
    if (shard.count == 1)
        return NULL;
    Meeting *meeting = memory_zeroed(1, sizeof *meeting);
    *meeting = (Meeting){.pool = pool,
                         .launch = launch,
                         .timeout_ns = timeout_ns,
                         .has_given_seed = terms.has_given_seed,
                         .own = {.shard_count = shard.count,
                                 .token = terms.token,
                                 .seed = terms.seed,
                                 .fingerprint = terms.fingerprint},
                         .peers = memory_zeroed(shard.count, sizeof(Peer)),
                         .first_peer = shard.index == 0,
                         .peer_end = shard.index == 0 ? shard.count : 1};
    meeting->board =
        board_open(pool, (BoardSettings){launch->run_id, shard.index, meeting->first_peer,
                                         meeting->peer_end - meeting->first_peer, on_notice,
                                         look_for_the_dead, meeting});
    if (leads(meeting))
        post(meeting, STAGE_ARRIVED);
    return meeting;
}

void meeting_close(Meeting *meeting)
{
    if (!meeting)
        return;
    board_close(meeting->board);
    free(meeting->peers);
    free(meeting);
}

const char *meeting_failure(const Meeting *meeting)
{
    return meeting && meeting->has_failure ? meeting->own.reason.text : NULL;
}
