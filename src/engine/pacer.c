#include "engine/pacer.h"

#include <stdlib.h>

#include "engine/traffic.h"

/* A backlog goes out in parts, so that replies are read and timed meanwhile. */
enum { MAX_SENDS_PER_TURN = 1024 };

/* Room that comes back sooner may have run out by a burst of the thread's own. */
#define MIN_SERVER_STALL_NS (10 * NS_PER_MS)

/* 2^64 over the golden ratio. Its multiples cover a range evenly, without runs of neighbours. */
#define GOLDEN_STEP UINT64_C(0x9e3779b97f4a7c15)

/* ---- The next arrival ---- */

static int64_t planned_ns_of(const Control *control, const Worker *worker)
{
    int64_t offset_ns = schedule_offset_ns(&control->settings.schedule, worker->lane.position);
    if (offset_ns >= control->deadline_ns - control->measure_from_ns)
        return NEVER_NS;
    return control->measure_from_ns + offset_ns;
}

static void sift_down(Pacer *pacer, size_t index)
{
    Arrival *heap = pacer->arrivals, moving = heap[index];
    for (size_t child; (child = 2 * index + 1) < pacer->arrival_count; index = child) {
        child +=
            child + 1 < pacer->arrival_count && heap[child + 1].planned_ns < heap[child].planned_ns;
        if (moving.planned_ns <= heap[child].planned_ns)
            break;
        heap[index] = heap[child];
    }
    heap[index] = moving;
}

void pacer_enlist_workers(LoadThread *thread)
{
    Pacer *pacer = &thread->pacer;
    pacer->arrival_count = 0;
    pacer->owes_backlog = true; /* a worker may bring one along */
    for (Worker *worker = thread->workers; worker; worker = worker->next) {
        if (worker->leaving)
            continue;
        pacer->arrivals = memory_grow(pacer->arrivals, &pacer->arrival_capacity,
                                      pacer->arrival_count + 1, sizeof(Arrival));
        pacer->arrivals[pacer->arrival_count++] =
            (Arrival){planned_ns_of(thread->control, worker), worker};
    }
    for (size_t left = pacer->arrival_count / 2; left; left--)
        sift_down(pacer, left - 1);
}

/* ---- Room ---- */

void pacer_review_seat(Seat *seat, int64_t now_ns)
{
    Pacer *pacer = &seat->thread->pacer;
    bool has_room = seat->session->state == SESSION_READY &&
                    seat->in_flight < seat->thread->control->settings.pipeline_depth;
    if (has_room == seat->has_room)
        return;
    seat->has_room = has_room;
    if (!has_room) {
        Seat *last = pacer->roomy[--pacer->roomy_count];
        pacer->roomy[last->roomy_index = seat->roomy_index] = last;
        if (pacer->roomy_count == 0)
            pacer->full_since_ns = now_ns;
        return;
    }
    if (pacer->roomy_count == 0) {
        pacer->room_since_ns = now_ns;
        pacer->owes_backlog |= now_ns - pacer->full_since_ns >= MIN_SERVER_STALL_NS;
    }
    pacer->roomy[seat->roomy_index = pacer->roomy_count++] = seat;
}

/* ---- Sending ---- */

OFF_PATH static void add_flight(Worker *worker, size_t flight_bytes)
{
    worker->idle = memory_isolated(1, flight_bytes);
    worker->flight_count++;
}

static void count_send(Pacer *pacer, int64_t planned_ns, int64_t now_ns)
{
    pacer->sent++;
    pacer->held_back += planned_ns < pacer->room_since_ns;
    bool is_late = now_ns - clock_later(planned_ns, pacer->room_since_ns) > LATE_SEND_NS;
    pacer->sent_late += is_late;
    pacer->late_in_backlog += is_late && pacer->owes_backlog;
}

/* What a server's stall piled up cannot go out at once. A thread that clears it is fast enough. */
static void forgive_backlog(Pacer *pacer)
{
    pacer->sent_late -= pacer->late_in_backlog;
    pacer->late_in_backlog = 0;
    pacer->owes_backlog = false;
}

static bool send_arrival(LoadThread *thread, Arrival arrival, int64_t now_ns)
{
    Control *control = thread->control;
    Pacer *pacer = &thread->pacer;
    Worker *worker = arrival.worker;
    bool is_measured = worker->lane.position >= 0;
    if (is_measured && !control_claim_iteration(control, now_ns))
        return false;
    if (!worker->idle)
        add_flight(worker, control->source->flight_bytes);
    Flight *flight = worker->idle, *next = flight->next_idle;
    *flight = (Flight){.worker = worker,
                       .packets = 1,
                       .planned_ns = arrival.planned_ns,
                       .measured = is_measured,
                       .next_idle = next};
    pacer->seat_choice += GOLDEN_STEP;
    Seat *seat = pacer->roomy[(__uint128_t)pacer->seat_choice * pacer->roomy_count >> 64];
    if (!traffic_issue(thread, seat->session, flight))
        return false;
    worker->idle = next;
    seat->in_flight++;
    pacer_review_seat(seat, now_ns);
    if (is_measured)
        count_send(pacer, arrival.planned_ns, now_ns);
    return true;
}

static int64_t next_planned_ns(const Pacer *pacer)
{
    return pacer->arrival_count && pacer->roomy_count ? pacer->arrivals[0].planned_ns : NEVER_NS;
}

static void send_due(LoadThread *thread, int64_t due_ns, int64_t now_ns)
{
    Control *control = thread->control;
    Pacer *pacer = &thread->pacer;
    for (int left = MAX_SENDS_PER_TURN; left && next_planned_ns(pacer) <= due_ns; left--) {
        Arrival *first = &pacer->arrivals[0];
        Lane *lane = &first->worker->lane;
        /* What the warm-up could not send is no debt of the measurement. */
        if (lane->position < 0 && now_ns >= control->measure_from_ns + LATE_SEND_NS)
            lane_restart(lane, &control->settings.schedule, 0);
        else if (send_arrival(thread, *first, now_ns))
            lane_advance(lane, &control->settings.schedule);
        else
            return;
        first->planned_ns = planned_ns_of(control, first->worker);
        sift_down(pacer, 0);
    }
    if (pacer->roomy_count && next_planned_ns(pacer) > due_ns)
        forgive_backlog(pacer);
}

OFF_PATH static int64_t stop_moment_ns(Control *control)
{
    pthread_mutex_lock(&control->lock);
    int64_t moment_ns = control->stopped_ns;
    pthread_mutex_unlock(&control->lock);
    return moment_ns;
}

HOT_PATH void pacer_feed(LoadThread *thread)
{
    Control *control = thread->control;
    Pacer *pacer = &thread->pacer;
    if (!pacer->is_active)
        return;
    StopReason reason = atomic_load_explicit(&control->stop_reason, memory_order_relaxed);
    int64_t now_ns = clock_now_ns();
    /* What fell due just before the time limit or a signal still goes out, if there is room. */
    if (reason == STOP_NONE)
        send_due(thread, now_ns, now_ns);
    else if (reason == STOP_TIME_LIMIT || reason == STOP_SIGNAL)
        send_due(thread, stop_moment_ns(control), now_ns);
    if (now_ns >= control->deadline_ns)
        control_stop(control, STOP_TIME_LIMIT, control->deadline_ns);
    pacer->is_active = reason == STOP_NONE && now_ns < control->deadline_ns;
    if (!pacer->is_active || next_planned_ns(pacer) == NEVER_NS) {
        event_del(&pacer->timer);
        return;
    }
    io_loop_flush(&thread->loop);
    io_loop_arm_precisely(&pacer->timer, next_planned_ns(pacer) - clock_now_ns());
}

/* ---- Life cycle ---- */

/* Ending the loop's turn is all that the timer is for. */
static void on_timer(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what, (void)context;
}

void pacer_init(LoadThread *thread, size_t max_sessions)
{
    Pacer *pacer = &thread->pacer;
    *pacer = (Pacer){.roomy = memory_isolated(max_sessions, sizeof(Seat *)), .is_active = true};
    evtimer_assign(&pacer->timer, thread->loop.base, on_timer, NULL);
}

void pacer_free(Pacer *pacer)
{
    free(pacer->arrivals);
    free(pacer->roomy);
}
