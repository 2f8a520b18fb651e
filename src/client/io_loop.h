/* One thread's event loop. All that is attached to a loop belongs to the thread that runs it. */
#pragma once

#include <event2/event.h>
#include <event2/event_struct.h>

#include "base/error.h"

enum {
    IO_LOOP_READ_BYTES = 256 << 10,
    IO_LOOP_TICK_MS = 10,
    IO_LOOP_DESCRIPTORS = 4, /* epoll, and libevent's timer and signal pipe */
};

/* Work put off until the loop is about to wait, so that many requests share one write. */
typedef struct Flush {
    void (*run)(void *owner);
    void *owner;
    struct Flush *next;
    bool queued;
} Flush;

typedef struct {
    struct event_base *base;
    struct event tick;
    bool ticked;                    /* set every IO_LOOP_TICK_MS; the owner may clear it */
    void (*on_tick)(void *context); /* may be NULL */
    void *tick_context;
    uint8_t *read_buffer; /* shared by all connections of the loop */
    Flush *first_flush, *last_flush;
} IoLoop;

/*
 * The loop must not move afterwards. Freeing a zeroed loop is harmless. Precise timers cost a
 * system call a turn; without them a timer is a few milliseconds off.
 */
bool io_loop_init(IoLoop *loop, bool has_precise_timers, Error *error);
void io_loop_free(IoLoop *loop);

void io_loop_flush(IoLoop *loop);

/* Flushes, waits for a tick at most, and handles what is ready. */
void io_loop_turn(IoLoop *loop);

/* Turns the loop until the time has passed. */
void io_loop_turn_for(IoLoop *loop, int64_t duration_ns);

/* As io_loop_turn, without waiting. */
void io_loop_poll(IoLoop *loop);

/* Arms `timer`. It may fire a few milliseconds early or late, so its handler checks the clock. */
void io_loop_arm(struct event *timer, int64_t delay_ns);

/* On a loop with precise timers: it fires no earlier than the delay, and at once without one. */
void io_loop_arm_precisely(struct event *timer, int64_t delay_ns);

static inline void io_loop_queue_flush(IoLoop *loop, Flush *flush)
{
    if (flush->queued)
        return;
    flush->queued = true;
    flush->next = NULL;
    *(loop->first_flush ? &loop->last_flush->next : &loop->first_flush) = flush;
    loop->last_flush = flush;
}
