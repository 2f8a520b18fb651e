#include "engine/pacer.h"

#include <assert.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/random.h"
#include "result/result.h"

/* Sessions that are full for less than this may have been filled by a burst of the thread's own. */
#define MIN_SERVER_STALL_NS (10 * NS_PER_MS)

void pacer_init(Pacer *pacer, const Schedule *schedule, size_t max_sessions, size_t max_in_flight)
{
    *pacer = (Pacer){.schedule = schedule,
                     .max_in_flight = max_in_flight,
                     .available = memory_isolated(max_sessions, sizeof(PacedSession *))};
}

void pacer_free(Pacer *pacer)
{
    free(pacer->arrivals);
    free(pacer->available);
}

/* ---- The heap of arrivals ---- */

static Arrival next_arrival_of(const Pacer *pacer, ArrivalStream *stream)
{
    int64_t offset_ns = schedule_offset_ns(pacer->schedule, stream->position);
    bool is_past_end = offset_ns >= pacer->deadline_ns - pacer->measure_from_ns;
    return (Arrival){is_past_end ? NEVER_NS : pacer->measure_from_ns + offset_ns, stream};
}

/* For the first arrival's stream, after it has moved on. */
static void replace_first(Pacer *pacer)
{
    Arrival *heap = pacer->arrivals, moving = next_arrival_of(pacer, heap[0].stream);
    size_t index = 0;
    for (size_t child; (child = 2 * index + 1) < pacer->arrival_count; index = child) {
        child +=
            child + 1 < pacer->arrival_count && heap[child + 1].planned_ns < heap[child].planned_ns;
        if (moving.planned_ns <= heap[child].planned_ns)
            break;
        heap[index] = heap[child];
    }
    heap[index] = moving;
}

void pacer_add_stream(Pacer *pacer, ArrivalStream *stream)
{
    pacer->arrivals = memory_grow(pacer->arrivals, &pacer->arrival_capacity,
                                  pacer->arrival_count + 1, sizeof(Arrival));
    Arrival *heap = pacer->arrivals, added = next_arrival_of(pacer, stream);
    size_t index = pacer->arrival_count++;
    for (; index && added.planned_ns < heap[(index - 1) / 2].planned_ns; index = (index - 1) / 2)
        heap[index] = heap[(index - 1) / 2];
    heap[index] = added;
    pacer->is_catching_up = true; /* a stream from another thread may bring a backlog along */
}

void pacer_remove_streams(Pacer *pacer)
{
    pacer->arrival_count = 0;
}

/* ---- Sessions ---- */

void pacer_update_session(Pacer *pacer, PacedSession *session, bool is_ready, int64_t now_ns)
{
    bool is_available = is_ready && session->in_flight < pacer->max_in_flight;
    if (is_available == session->is_available)
        return;
    session->is_available = is_available;
    if (!is_available) {
        assert(pacer->available[session->available_index] == session);
        PacedSession *last = pacer->available[--pacer->available_count];
        pacer->available[last->available_index = session->available_index] = last;
        if (pacer->available_count == 0)
            pacer->full_since_ns = now_ns;
        return;
    }
    if (pacer->available_count == 0) {
        pacer->available_since_ns = now_ns;
        pacer->is_catching_up |= now_ns - pacer->full_since_ns >= MIN_SERVER_STALL_NS;
    }
    pacer->available[session->available_index = pacer->available_count++] = session;
}

PacedSession *pacer_choose_session(Pacer *pacer)
{
    pacer->session_choice += GOLDEN_STEP;
    return pacer->available[(__uint128_t)pacer->session_choice * pacer->available_count >> 64];
}

/* ---- Sending ---- */

/* What a server's stall piled up cannot go out at once. A thread that clears it is fast enough. */
static void note_caught_up(Pacer *pacer)
{
    pacer->sent_late -= pacer->late_while_catching_up;
    pacer->late_while_catching_up = 0;
    pacer->is_catching_up = false;
}

const Arrival *pacer_find_due(Pacer *pacer, int64_t due_ns, int64_t now_ns)
{
    while (pacer_next_planned_ns(pacer) <= due_ns) {
        ArrivalStream *stream = pacer->arrivals[0].stream;
        if (stream->position >= 0 || now_ns < pacer->measure_from_ns + LATE_SEND_NS)
            return &pacer->arrivals[0];
        /* What the warm-up could not send is dropped, so that it does not delay the measurement. */
        arrival_stream_restart(stream, pacer->schedule, 0);
        replace_first(pacer);
    }
    if (pacer->available_count)
        note_caught_up(pacer);
    return NULL;
}

static void count_send(Pacer *pacer, int64_t planned_ns, bool was_paused, int64_t now_ns)
{
    bool is_late =
        !was_paused && now_ns - clock_later(planned_ns, pacer->available_since_ns) > LATE_SEND_NS;
    pacer->sent++;
    pacer->held_back += planned_ns < pacer->available_since_ns;
    pacer->sent_late += is_late;
    pacer->late_while_catching_up += is_late && pacer->is_catching_up;
}

void pacer_note_sent(Pacer *pacer, PacedSession *session, bool was_paused, int64_t now_ns)
{
    Arrival sent = pacer->arrivals[0];
    assert(session->is_available);
    if (sent.stream->position >= 0)
        count_send(pacer, sent.planned_ns, was_paused, now_ns);
    session->in_flight++;
    pacer_update_session(pacer, session, true, now_ns);
    arrival_stream_advance(sent.stream, pacer->schedule);
    replace_first(pacer);
}
