#include "run/meeting.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/interrupt.h"
#include "base/memory.h"
#include "base/text.h"
#include "run/board.h"

/* A shard that has lost its session needs a moment to put its node back. */
#define MAX_GRACE_NS (10 * NS_PER_SECOND)

/* How long a shard that leaves early gives shard 0 to read why. */
#define LAST_WORDS_NS (2 * NS_PER_SECOND)

enum { MAX_NAMED_SHARDS = 10 };

/* Only shard 0 posts SET_UP and CLEANING. It posts READY last, which starts the load. */
typedef enum {
    STAGE_ABSENT,
    STAGE_ARRIVED,
    STAGE_SET_UP,
    STAGE_READY,
    STAGE_DONE,
    STAGE_CLEANING
} Stage;

typedef struct {
    uint64_t stage, status, shard_count, token, seed, fingerprint;
    Error reason; /* with RUN_FAILED */
} Notice;

typedef struct {
    Stage stage;
    RunStatus status;
    int64_t missing_ns; /* since when its node is gone; 0 while it is there */
    bool is_dead;
} Peer;

struct Meeting {
    Pool *pool;
    Board *board;
    const Launch *launch;
    int64_t timeout_ns;
    Terms terms;
    Notice own;
    Peer *peers; /* by shard */
    size_t first_peer, peer_end;
    bool has_started;
    bool has_failure; /* then `own.reason` is another shard's, or the meeting's */
};

static bool leads(const Meeting *meeting)
{
    return meeting->launch->shard.index == 0;
}

/* ---- Notices ---- */

static void post(Meeting *meeting, Stage stage)
{
    Notice *own = &meeting->own;
    own->stage = stage;
    Buffer text = {0};
    buffer_printf(&text,
                  "%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %s",
                  own->stage, own->status, own->shard_count, own->token, own->seed,
                  own->fingerprint, own->reason.text);
    if (stage != STAGE_ABSENT)
        board_post(meeting->board, buffer_bytes(&text));
    buffer_free(&text);
}

static bool parse_notice(Bytes text, Notice *notice)
{
    uint64_t *numbers[] = {&notice->stage, &notice->status, &notice->shard_count,
                           &notice->token, &notice->seed,   &notice->fingerprint};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        Bytes word = text_split(&text, ' ');
        char digits[24];
        snprintf(digits, sizeof digits, "%.*s", BYTES_SHOWN(word));
        if (!text_to_unsigned(digits, numbers[i]))
            return false;
    }
    snprintf(notice->reason.text, sizeof notice->reason.text, "%.*s",
             (int)(text.size < sizeof(Error) ? text.size : sizeof(Error)), text.data);
    return notice->stage <= STAGE_CLEANING && notice->status < RUN_STATUS_COUNT;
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

static void join(Meeting *meeting, const Notice *leader)
{
    Notice *own = &meeting->own;
    const Terms *terms = &meeting->terms;
    own->token = leader->token;
    own->seed = leader->seed;
    post(meeting, STAGE_ARRIVED);
    if (leader->shard_count == own->shard_count && leader->fingerprint == own->fingerprint &&
        (!terms->has_given_seed || terms->seed == leader->seed))
        return;
    Error reason;
    error_set(&reason,
              "shard %zu has another %s than shard 0; start all with the same config and flags",
              meeting->launch->shard.index,
              leader->shard_count != own->shard_count   ? "number of shards"
              : leader->fingerprint != own->fingerprint ? "workload or limit"
                                                        : "seed");
    stop_run(meeting, RUN_FAILED, &reason);
}

/* A node that a killed run of the same id has left counts as none. */
static void on_notice(void *context, size_t shard, const Bytes *text)
{
    Meeting *meeting = context;
    Peer *peer = &meeting->peers[shard];
    Notice notice;
    bool is_valid = text && parse_notice(*text, &notice);
    if (is_valid && meeting->own.stage == STAGE_ABSENT && notice.stage == STAGE_ARRIVED &&
        notice.status == RUN_COMPLETED)
        join(meeting, &notice);
    if (!is_valid || meeting->own.stage == STAGE_ABSENT || notice.token != meeting->own.token) {
        if (peer->missing_ns == 0)
            peer->missing_ns = clock_now_ns();
        return;
    }
    *peer = (Peer){.stage = notice.stage, .status = notice.status};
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
        if (meeting->own.stage != STAGE_CLEANING && peer->stage != STAGE_CLEANING)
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
    Error reason;
    int64_t limit_ns =
        meeting->own.status == RUN_COMPLETED ? meeting->timeout_ns : grace_ns(meeting);
    if (board->refusal != ZOK)
        error_set(&reason,
                  "shards meet through nodes directly below /, and the server answers %s (%s)",
                  error_code_name(board->refusal), error_code_meaning(board->refusal));
    else if (board->disconnected_ns && clock_now_ns() - board->disconnected_ns >= limit_ns)
        error_set(&reason, "lost the other shards: no server has answered for %g s",
                  clock_seconds(limit_ns));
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
    terms->token = meeting->own.token;
    terms->seed = meeting->own.seed;
    return leads(meeting) ? !interrupt_received() : await(meeting, STAGE_SET_UP, NEVER_NS);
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
    meeting->has_started = meeting->own.stage == STAGE_READY;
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

static bool is_anyone_left(const Meeting *meeting)
{
    for (size_t shard = meeting->first_peer; shard < meeting->peer_end; shard++)
        if (meeting->peers[shard].stage != STAGE_ABSENT && !meeting->peers[shard].missing_ns)
            return true;
    return false;
}

void meeting_await_end(Meeting *meeting)
{
    if (!meeting || meeting->own.stage == STAGE_ABSENT || board_state(meeting->board)->is_taken)
        return;
    if (!leads(meeting)) {
        /* Shard 0 may not even be watching one that never got ready. */
        int64_t deadline_ns = meeting->has_started ? NEVER_NS : clock_now_ns() + LAST_WORDS_NS;
        while (awaits_any(meeting, STAGE_CLEANING) && clock_now_ns() < deadline_ns && turn(meeting))
            continue;
        return;
    }
    while (awaits_any(meeting, STAGE_DONE) && turn(meeting))
        continue;
    post(meeting, STAGE_CLEANING);
    while (is_anyone_left(meeting) && turn(meeting))
        continue;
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
                         .terms = terms,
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
