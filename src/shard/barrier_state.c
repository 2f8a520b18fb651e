#include "shard/barrier_state.h"

#include <assert.h>
#include <stdlib.h>

#include "base/memory.h"

enum { MAX_NAMED_SHARDS = 10 };

static bool leads(const BarrierState *state)
{
    return state->launch->shard.index == 0;
}

static int64_t grace_ns(const BarrierState *state)
{
    return clock_earlier(state->timeout_ns, BARRIER_MAX_GRACE_NS);
}

/* ---- This shard's status ---- */

static void enter(BarrierState *state, ShardPhase phase)
{
    assert(phase != SHARD_ABSENT);
    assert(leads(state) ? phase != SHARD_CLEANED
                        : phase != SHARD_SET_UP && phase != SHARD_CLEANING);
    state->own.phase = phase;
    state->must_publish = true;
}

/* The first failure stands. Shard 0 passes it on. */
static void stop_run(BarrierState *state, RunStatus status, const Error *reason)
{
    if (status <= state->own.run_status)
        return;
    state->own.run_status = status;
    state->own.reason = *reason;
    state->has_outside_failure = status == RUN_FAILED;
    state->must_stop = true;
    state->must_publish |= state->own.phase != SHARD_ABSENT;
}

void barrier_state_end_load(BarrierState *state, RunStatus status, const char *failure)
{
    assert(state->own.phase < SHARD_DONE);
    if (status > state->own.run_status) {
        state->own.run_status = status;
        error_set(&state->own.reason, "shard %zu failed: %s", state->launch->shard.index,
                  status == RUN_FAILED ? failure : "");
    }
    if (state->own.phase != SHARD_ABSENT)
        enter(state, SHARD_DONE);
}

const char *barrier_state_failure(const BarrierState *state)
{
    return state->has_outside_failure ? state->own.reason.text : NULL;
}

/* ---- The other shards' statuses ---- */

static void check_parameters(BarrierState *state, size_t shard, const ShardStatus *other)
{
    const char *difference = shard_status_difference(&state->own, other);
    if (!difference)
        return;
    Error reason;
    error_set(&reason,
              "shard %zu has another %s than shard 0; start all with the same config and flags",
              shard, difference);
    stop_run(state, RUN_FAILED, &reason);
}

/*
 * Whether this is shard 0 waiting for arrivals. A killed run's node looks the same, so until shard
 * 0's tree is there, a status with another token replaces the one that this shard has joined.
 */
static bool can_join(const BarrierState *state, const ShardStatus *status)
{
    const ShardStatus *own = &state->own;
    return !leads(state) && own->run_status == RUN_COMPLETED &&
           state->peers[0].phase < SHARD_SET_UP && status->phase == SHARD_ARRIVED &&
           status->run_status == RUN_COMPLETED &&
           (own->phase == SHARD_ABSENT || status->token != own->token);
}

/* Shard 0 checks the parameters of all that it watches. One beyond its count must do so itself. */
static void join(BarrierState *state, const ShardStatus *leader)
{
    size_t shard = state->launch->shard.index;
    if (shard >= leader->shard_count) {
        check_parameters(state, shard, leader);
        return;
    }
    state->own.token = leader->token;
    if (!state->has_given_seed)
        state->own.seed = leader->seed;
    enter(state, SHARD_ARRIVED);
}

/* A node that a killed run of the same id has left counts as none. */
void barrier_state_observe(BarrierState *state, size_t shard, const Bytes *text, int64_t now_ns)
{
    assert(shard >= state->first_peer && shard < state->peer_end);
    assert(now_ns != 0); /* which `missing_ns` keeps for a node that is there */
    PeerShard *peer = &state->peers[shard];
    ShardStatus status;
    bool is_valid = text && shard_status_parse(*text, &status);
    if (is_valid && can_join(state, &status))
        join(state, &status);
    if (!is_valid || state->own.phase == SHARD_ABSENT || status.token != state->own.token) {
        peer->is_in_other_run = is_valid && status.run_status == RUN_COMPLETED;
        if (peer->missing_ns == 0)
            peer->missing_ns = now_ns;
        return;
    }
    *peer = (PeerShard){.phase = status.phase, .run_status = status.run_status};
    if (leads(state))
        check_parameters(state, shard, &status);
    stop_run(state, status.run_status, &status.reason);
}

/* Only the time in which our own session could have seen the node counts. */
static bool has_vanished(const BarrierState *state, const PeerShard *peer, BarrierInputs inputs)
{
    int64_t connected_ns = inputs.nodes->connected_ns;
    return connected_ns && peer->phase != SHARD_ABSENT && peer->missing_ns &&
           inputs.now_ns - clock_later(peer->missing_ns, connected_ns) >= grace_ns(state);
}

void barrier_state_tick(BarrierState *state, BarrierInputs inputs)
{
    for (size_t shard = state->first_peer; shard < state->peer_end; shard++) {
        PeerShard *peer = &state->peers[shard];
        if (peer->is_dead || !has_vanished(state, peer, inputs))
            continue;
        peer->is_dead = true;
        Error reason;
        error_set(&reason, "shard %zu has died, or cannot reach the servers%s", shard,
                  shard == 0 ? "; its test data may be left" : "");
        if (state->own.phase < SHARD_CLEANING && peer->phase < SHARD_CLEANING)
            stop_run(state, RUN_FAILED, &reason);
    }
}

/* ---- Waiting ---- */

/* Stops the run if there is no way to reach the others. */
static bool can_keep_waiting(BarrierState *state, BarrierInputs inputs)
{
    const StatusNodesState *nodes = inputs.nodes;
    Error reason = {""};
    if (inputs.is_interrupted && state->own.phase == SHARD_DONE) /* others may still be loading */
        stop_run(state, RUN_INTERRUPTED, &reason);
    int64_t limit_ns = state->own.run_status == RUN_COMPLETED ? state->timeout_ns : grace_ns(state);
    if (nodes->refusal != ZOK)
        error_set(&reason,
                  "shards keep their status in nodes directly below /, and the server answers %s "
                  "(%s)",
                  error_code_name(nodes->refusal), error_code_meaning(nodes->refusal));
    else if (nodes->disconnected_ns && inputs.now_ns - nodes->disconnected_ns >= limit_ns)
        error_set(&reason,
                  "cannot reach the other shards: no server has taken their session for %g s%s%s",
                  clock_seconds(limit_ns), nodes->failure.text[0] ? "; " : "", nodes->failure.text);
    else
        return true;

    stop_run(state, RUN_FAILED, &reason);
    return false;
}

/* ---- Before the load ---- */

/* Passes once all peers have reached the phase, and the server has our own status. */
static BarrierProgress poll_phase(BarrierState *state, ShardPhase phase, BarrierInputs inputs)
{
    if (inputs.is_interrupted || state->must_stop)
        return BARRIER_STOPPED;
    bool has_passed = inputs.nodes->is_published && !state->must_publish;
    for (size_t shard = state->first_peer; shard < state->peer_end; shard++)
        has_passed &= state->peers[shard].phase >= phase;
    if (has_passed)
        return BARRIER_PASSED;
    return can_keep_waiting(state, inputs) ? BARRIER_WAITING : BARRIER_STOPPED;
}

/* Shard 0 has gone on without hearing from this process, so another has our index. */
static bool is_duplicate(const BarrierState *state, BarrierInputs inputs)
{
    return !leads(state) && inputs.nodes->is_taken && state->peers[0].phase >= SHARD_SET_UP;
}

static void describe_absent_shards(const BarrierState *state, Error *reason)
{
    Buffer names = {0};
    size_t count = 0;
    for (size_t shard = state->first_peer; shard < state->peer_end; shard++)
        if (state->peers[shard].phase == SHARD_ABSENT && count++ < MAX_NAMED_SHARDS)
            buffer_printf(&names, "%s%zu", names.size ? ", " : "", shard);
    error_set(reason,
              "shard%s %s%s of run '%s' did not arrive within %g s; start all %zu with this run "
              "id and on the same cluster, or raise --shard-timeout",
              count == 1 ? "" : "s", buffer_text(&names),
              count > MAX_NAMED_SHARDS ? " and more" : "", state->launch->run_id,
              clock_seconds(state->timeout_ns), state->launch->shard.count);
    buffer_free(&names);
}

static void give_up_on_arrivals(BarrierState *state, BarrierInputs inputs)
{
    const Launch *launch = state->launch;
    Error reason;
    if (inputs.nodes->is_taken)
        error_set(&reason,
                  "another process is shard %zu of run '%s'; give each run its own --run-id",
                  launch->shard.index, launch->run_id);
    else if (state->peers[0].is_in_other_run)
        error_set(&reason,
                  "run '%s' is under way without this process: shard %zu is given twice, or an "
                  "earlier run has this id; give each run its own --run-id",
                  launch->run_id, launch->shard.index);
    else
        describe_absent_shards(state, &reason);
    stop_run(state, RUN_FAILED, &reason);
}

/* Only the arrivals have a deadline: shard 0's setup takes as long as it takes. */
BarrierProgress barrier_poll_arrival(BarrierState *state, BarrierInputs inputs)
{
    if (!state->have_all_arrived) {
        BarrierProgress progress = poll_phase(state, SHARD_ARRIVED, inputs);
        if (progress == BARRIER_WAITING &&
            (inputs.now_ns >= state->arrival_deadline_ns || is_duplicate(state, inputs))) {
            give_up_on_arrivals(state, inputs);
            return BARRIER_STOPPED;
        }
        if (progress != BARRIER_PASSED)
            return progress;
        state->have_all_arrived = true;
    }
    return leads(state) ? BARRIER_PASSED : poll_phase(state, SHARD_SET_UP, inputs);
}

BarrierProgress barrier_poll_start(BarrierState *state, BarrierInputs inputs)
{
    assert(state->have_all_arrived);
    if (leads(state) && state->own.phase < SHARD_READY) {
        if (state->own.phase < SHARD_SET_UP)
            enter(state, SHARD_SET_UP);
        BarrierProgress progress = poll_phase(state, SHARD_READY, inputs);
        if (progress != BARRIER_PASSED)
            return progress;
    }
    if (state->own.phase < SHARD_READY)
        enter(state, SHARD_READY);
    return poll_phase(state, SHARD_READY, inputs);
}

/* ---- After the load ---- */

bool barrier_state_takes_part(const BarrierState *state, BarrierInputs inputs)
{
    return state->own.phase != SHARD_ABSENT && !inputs.nodes->is_taken;
}

/* A shard that was interrupted or has failed may leave at once. */
static bool is_any_short_of(const BarrierState *state, ShardPhase phase)
{
    for (size_t shard = state->first_peer; shard < state->peer_end; shard++) {
        const PeerShard *peer = &state->peers[shard];
        bool has_left = peer->missing_ns && peer->run_status != RUN_COMPLETED;
        if (peer->phase != SHARD_ABSENT && peer->phase < phase && !peer->is_dead && !has_left)
            return true;
    }
    return false;
}

BarrierProgress barrier_poll_loads(BarrierState *state, BarrierInputs inputs)
{
    assert(leads(state) && state->own.phase == SHARD_DONE);
    if (is_any_short_of(state, SHARD_DONE))
        return can_keep_waiting(state, inputs) ? BARRIER_WAITING : BARRIER_STOPPED;
    for (size_t shard = state->first_peer; shard < state->peer_end; shard++)
        if (state->peers[shard].phase < SHARD_DONE)
            return BARRIER_STOPPED;
    return state->own.run_status == RUN_FAILED ? BARRIER_STOPPED : BARRIER_PASSED;
}

/* Once all loads are over, a shard that is gone need not be waited for. */
static BarrierProgress poll_cleanups(BarrierState *state, BarrierInputs inputs)
{
    for (size_t shard = state->first_peer; shard < state->peer_end; shard++) {
        const PeerShard *peer = &state->peers[shard];
        if (peer->phase != SHARD_ABSENT && peer->phase < SHARD_CLEANED && !peer->missing_ns)
            return can_keep_waiting(state, inputs) ? BARRIER_WAITING : BARRIER_STOPPED;
    }
    return BARRIER_PASSED;
}

BarrierProgress barrier_poll_end(BarrierState *state, BarrierInputs inputs)
{
    if (state->own.phase < SHARD_CLEANING) {
        bool are_loads_over = !is_any_short_of(state, leads(state) ? SHARD_DONE : SHARD_CLEANING);
        if (!are_loads_over && can_keep_waiting(state, inputs))
            return BARRIER_WAITING;
        if (!leads(state))
            return are_loads_over ? BARRIER_PASSED : BARRIER_STOPPED;
        enter(state, SHARD_CLEANING);
    }
    return poll_cleanups(state, inputs);
}

BarrierProgress barrier_poll_last_cleanup(BarrierState *state, BarrierInputs inputs)
{
    if (leads(state))
        return BARRIER_PASSED;
    if (state->own.phase < SHARD_CLEANED)
        enter(state, SHARD_CLEANED);
    return poll_cleanups(state, inputs);
}

/* ---- Life cycle ---- */

void barrier_state_init(BarrierState *state, const Launch *launch, RunParameters parameters,
                        int64_t timeout_ns, int64_t now_ns)
{
    Shard shard = launch->shard;
    assert(shard.count > 1 && shard.index < shard.count);
    *state = (BarrierState){.own = {.shard_count = shard.count,
                                    .token = parameters.token,
                                    .seed = parameters.seed,
                                    .fingerprint = parameters.fingerprint},
                            .launch = launch,
                            .timeout_ns = timeout_ns,
                            .arrival_deadline_ns = now_ns + timeout_ns,
                            .has_given_seed = parameters.has_given_seed,
                            .peers = memory_zeroed(shard.count, sizeof(PeerShard)),
                            .first_peer = shard.index == 0,
                            .peer_end = shard.index == 0 ? shard.count : 1};
    if (leads(state))
        enter(state, SHARD_ARRIVED);
}

void barrier_state_free(BarrierState *state)
{
    free(state->peers);
}
