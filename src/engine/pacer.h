/*
 * Internal to engine/: the open loop of one thread. Each worker has a lane of the schedule. A
 * request that is due and finds no room takes no memory: its lane just falls behind the clock.
 */
#pragma once

#include "engine/control.h"

typedef struct {
    int64_t planned_ns;
    struct Worker *worker;
} Arrival;

typedef struct {
    Arrival *arrivals; /* a heap of each worker's next one */
    size_t arrival_count, arrival_capacity;
    struct Seat **roomy; /* live, and below max_in_flight */
    size_t roomy_count;
    int64_t full_since_ns, room_since_ns; /* the last stretch without room anywhere */
    uint64_t seat_choice;
    struct event timer;
    bool is_active;                      /* it has yet to make its last pass */
    uint64_t sent, held_back, sent_late; /* of the measurement */
    bool owes_backlog;                   /* it has not caught up since a long wait for room */
    uint64_t late_in_backlog;            /* among `sent_late`; forgiven if it does catch up */
} Pacer;

void pacer_init(Dispatcher *thread, size_t max_sessions);
void pacer_free(Pacer *pacer);

/* Call at the start, and whenever the thread's workers may have changed. */
void pacer_enlist_workers(Dispatcher *thread);

/* Call when a session comes or goes, and when one of its requests lands. */
void pacer_review_seat(struct Seat *seat, int64_t now_ns);

/* After every turn of the loop: sends what is due, and sets the timer for the next. */
void pacer_feed(Dispatcher *thread);
