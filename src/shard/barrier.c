/* Connects the barrier's decisions to the status nodes, the clock and the process's interrupt. */
#include "shard/barrier.h"

#include <stdlib.h>

#include "base/interrupt.h"
#include "base/memory.h"

struct Barrier {
    BarrierState state;
    Pool *pool;
    StatusNodes *nodes;
    Buffer *attachments; /* by shard; in a node, one follows the status and a NUL */
};

static BarrierInputs inputs_of(const Barrier *barrier)
{
    return (BarrierInputs){clock_now_ns(), interrupt_received() != NULL,
                           status_nodes_state(barrier->nodes)};
}

static void act_on_decisions(Barrier *barrier)
{
    BarrierState *state = &barrier->state;
    if (state->must_stop)
        interrupt_request("A stop from the other shards");
    if (!state->must_publish)
        return;
    state->must_publish = false;
    Buffer text = {0};
    shard_status_put(&text, &state->own);
    const Buffer *attachment = &barrier->attachments[state->launch->shard.index];
    if (attachment->size) {
        buffer_put_u8(&text, '\0');
        buffer_append(&text, buffer_bytes(attachment));
    }
    status_nodes_publish(barrier->nodes, buffer_bytes(&text));
    buffer_free(&text);
}

static void on_status(void *context, size_t shard, const Bytes *text)
{
    Barrier *barrier = context;
    barrier_state_observe(&barrier->state, shard, text, clock_now_ns());
    const uint8_t *end = text ? memchr(text->data, '\0', text->size) : NULL;
    if (end && !barrier->state.peers[shard].missing_ns) {
        barrier->attachments[shard].size = 0;
        buffer_append(&barrier->attachments[shard],
                      bytes_after(*text, (size_t)(end + 1 - text->data)));
    }
    act_on_decisions(barrier);
}

static void on_tick(void *context)
{
    Barrier *barrier = context;
    barrier_state_tick(&barrier->state, inputs_of(barrier));
    act_on_decisions(barrier);
}

static bool await(Barrier *barrier, BarrierPoll *poll)
{
    for (;;) {
        BarrierProgress progress = poll(&barrier->state, inputs_of(barrier));
        act_on_decisions(barrier);
        if (progress != BARRIER_WAITING)
            return progress == BARRIER_PASSED;
        io_loop_turn(&barrier->pool->loop);
    }
}

Barrier *barrier_open(Pool *pool, const Launch *launch, RunParameters parameters,
                      int64_t timeout_ns)
{
    if (launch->shard.count == 1)
        return NULL;
    Barrier *barrier = memory_zeroed(1, sizeof *barrier);
    BarrierState *state = &barrier->state;
    barrier->pool = pool;
    barrier->attachments = memory_zeroed(launch->shard.count, sizeof(Buffer));
    barrier_state_init(state, launch, parameters, timeout_ns, clock_now_ns());
    barrier->nodes = status_nodes_open(
        pool,
        (StatusNodesSettings){launch->run_id, launch->shard.index, state->first_peer,
                              state->peer_end - state->first_peer, on_status, on_tick, barrier});
    act_on_decisions(barrier);
    return barrier;
}

void barrier_close(Barrier *barrier)
{
    if (!barrier)
        return;
    status_nodes_close(barrier->nodes);
    for (size_t shard = 0; shard < barrier->state.launch->shard.count; shard++)
        buffer_free(&barrier->attachments[shard]);
    free(barrier->attachments);
    barrier_state_free(&barrier->state);
    free(barrier);
}

bool barrier_await_arrival(Barrier *barrier, RunParameters *parameters)
{
    if (!barrier)
        return true;
    bool have_arrived = await(barrier, barrier_poll_arrival);
    parameters->token = barrier->state.own.token;
    parameters->seed = barrier->state.own.seed;
    return have_arrived;
}

bool barrier_start_together(Barrier *barrier)
{
    return !barrier || await(barrier, barrier_poll_start);
}

void barrier_attach(Barrier *barrier, Bytes attachment)
{
    if (barrier)
        buffer_append(&barrier->attachments[barrier->state.launch->shard.index], attachment);
}

bool barrier_gather(Barrier *barrier, Buffer *attachments)
{
    if (!barrier)
        return true;
    if (!await(barrier, barrier_poll_loads))
        return false;
    for (size_t shard = 1; shard < barrier->state.launch->shard.count; shard++)
        buffer_append(attachments, buffer_bytes(&barrier->attachments[shard]));
    return true;
}

void barrier_report_end(Barrier *barrier, RunStatus status, const char *failure)
{
    if (!barrier)
        return;
    barrier_state_end_load(&barrier->state, status, failure);
    act_on_decisions(barrier);
    io_loop_flush(&barrier->pool->loop);
}

void barrier_await_end(Barrier *barrier)
{
    if (barrier && barrier_state_takes_part(&barrier->state, inputs_of(barrier)))
        await(barrier, barrier_poll_end);
}

void barrier_await_last_cleanup(Barrier *barrier)
{
    if (barrier && barrier_state_takes_part(&barrier->state, inputs_of(barrier)))
        await(barrier, barrier_poll_last_cleanup);
}

const char *barrier_failure(const Barrier *barrier)
{
    return barrier ? barrier_state_failure(&barrier->state) : NULL;
}
