/*
 * Decides for one thread of an open loop which request is due, which session takes it, and whether
 * it went out late. It reads no clock and does no I/O.
 *
 * Overdue requests are not queued. A stream keeps only its next arrival, so overload takes no
 * memory.
 */
#pragma once

#include "engine/schedule.h"

/* Part of the caller's record of a session. A zeroed one is not available. */
typedef struct {
    size_t in_flight, available_index;
    bool is_available; /* ready, and below `max_in_flight` */
} PacedSession;

typedef struct {
    int64_t planned_ns;
    ArrivalStream *stream;
} Arrival;

typedef struct {
    const Schedule *schedule;
    size_t max_in_flight;
    int64_t measure_from_ns, deadline_ns; /* set them before adding a stream */

    Arrival *arrivals; /* a heap of each stream's next one */
    size_t arrival_count, arrival_capacity;
    PacedSession **available;
    size_t available_count;
    int64_t full_since_ns, available_since_ns; /* the last time in which no session was available */
    uint64_t session_choice;

    /* Of the measurement. A request is held back if it was due while no session was available. */
    uint64_t sent, held_back, sent_late;
    bool is_catching_up;             /* with a backlog that is not the thread's own doing */
    uint64_t late_while_catching_up; /* among `sent_late`; taken off again if it does catch up */
} Pacer;

/* The schedule must outlive the pacer. Freeing a zeroed one is harmless. */
void pacer_init(Pacer *pacer, const Schedule *schedule, size_t max_sessions, size_t max_in_flight);
void pacer_free(Pacer *pacer);

/* The pacer advances a stream until it is removed, and the caller owns it. */
void pacer_add_stream(Pacer *pacer, ArrivalStream *stream);
void pacer_remove_streams(Pacer *pacer);

/* Call when a session comes or goes, and whenever its `in_flight` has fallen. */
void pacer_update_session(Pacer *pacer, PacedSession *session, bool is_ready, int64_t now_ns);

/* NEVER_NS while no session is available, and when the schedule has ended. */
static inline int64_t pacer_next_planned_ns(const Pacer *pacer)
{
    return pacer->arrival_count && pacer->available_count ? pacer->arrivals[0].planned_ns
                                                          : NEVER_NS;
}

/* The earliest arrival, if it is planned by `due_ns` and a session is available. Else NULL. */
const Arrival *pacer_find_due(Pacer *pacer, int64_t due_ns, int64_t now_ns);

/* For the arrival just found. Over time each available session is chosen equally often. */
PacedSession *pacer_choose_session(Pacer *pacer);

/*
 * That arrival has gone out on that session. A pause of the process is reported by itself, so a
 * request that was due in one does not count as late.
 */
void pacer_note_sent(Pacer *pacer, PacedSession *session, bool was_paused, int64_t now_ns);
