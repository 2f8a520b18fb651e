#include "client/io_loop.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"

static void on_tick(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    IoLoop *loop = context;
    loop->ticked = true;
    if (loop->on_tick)
        loop->on_tick(loop->tick_context);
}

bool io_loop_init(IoLoop *loop, bool has_precise_timers, Error *error)
{
    struct event_config *options = memory_require(event_config_new());
    event_config_set_flag(options, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV |
                                       (has_precise_timers ? EVENT_BASE_FLAG_PRECISE_TIMER : 0));
    *loop = (IoLoop){.base = event_base_new_with_config(options)};
    event_config_free(options);
    if (!loop->base)
        return error_set(error, "cannot create an event loop: %s", strerror(errno));
    /* Some AMD processors copy six times slower to just past a page's start, where malloc would put
     * it. */
    loop->read_buffer = memory_require(aligned_alloc(CACHE_LINE_BYTES, IO_LOOP_READ_BYTES));
    event_assign(&loop->tick, loop->base, -1, EV_PERSIST, on_tick, loop);
    io_loop_arm(&loop->tick, IO_LOOP_TICK_MS * NS_PER_MS);
    return true;
}

void io_loop_free(IoLoop *loop)
{
    if (!loop->base)
        return;
    event_del(&loop->tick);
    event_base_free(loop->base);
    free(loop->read_buffer);
    loop->base = NULL;
}

void io_loop_flush(IoLoop *loop)
{
    while (loop->first_flush) {
        Flush *flush = loop->first_flush;
        loop->first_flush = flush->next;
        flush->queued = false;
        flush->run(flush->owner);
    }
}

void io_loop_turn(IoLoop *loop)
{
    io_loop_flush(loop);
    event_base_loop(loop->base, EVLOOP_ONCE);
}

void io_loop_turn_for(IoLoop *loop, int64_t duration_ns)
{
    for (int64_t end_ns = clock_now_ns() + duration_ns; clock_now_ns() < end_ns;)
        io_loop_turn(loop);
}

void io_loop_poll(IoLoop *loop)
{
    io_loop_flush(loop);
    event_base_loop(loop->base, EVLOOP_NONBLOCK);
}

void io_loop_arm_precisely(struct event *timer, int64_t delay_ns)
{
    int64_t delay_us = (clock_later(delay_ns, 0) + NS_PER_US - 1) / NS_PER_US;
    event_add(timer, &(struct timeval){delay_us / 1000000, delay_us % 1000000});
}

void io_loop_arm(struct event *timer, int64_t delay_ns)
{
    io_loop_arm_precisely(timer, clock_later(delay_ns, NS_PER_MS));
}
