#include "stats/outages.h"

#include <stdlib.h>

#include "base/memory.h"

static void open_outage(OutageLog *log, int64_t last_reply_ns)
{
    log->is_open = true;
    log->silent_since_ns = clock_later(last_reply_ns, log->origin_ns);
    if (log->count == MAX_OUTAGES ||
        (log->count && last_reply_ns - log->last_event_ns < OUTAGE_JOIN_NS))
        return;
    log->items = memory_grow(log->items, &log->capacity, log->count + 1, sizeof *log->items);
    log->items[log->count++] = (Outage){.start_ns = log->silent_since_ns - log->origin_ns};
}

static void close_outage(OutageLog *log, int64_t now_ns, bool recovered)
{
    Outage *outage = &log->items[log->count - 1];
    outage->duration_ns += clock_later(0, now_ns - log->silent_since_ns);
    outage->recovered = recovered;
    log->is_open = false;
    log->last_event_ns = now_ns;
    if (now_ns < log->origin_ns)
        log->count--;
}

void outage_log_trouble(OutageLog *log, int64_t last_reply_ns, int64_t now_ns,
                        uint64_t sessions_lost, uint64_t unknown_writes)
{
    if (!log->is_open)
        open_outage(log, last_reply_ns);
    log->items[log->count - 1].sessions_lost += sessions_lost;
    log->items[log->count - 1].unknown_writes += unknown_writes;
    log->last_event_ns = clock_later(log->last_event_ns, now_ns);
}

void outage_log_reply(OutageLog *log, int64_t last_reply_ns, int64_t now_ns)
{
    if (now_ns <= log->last_event_ns) /* another thread read it before the trouble */
        return;
    if (!log->is_open && now_ns - last_reply_ns >= OUTAGE_MIN_SILENCE_NS)
        open_outage(log, last_reply_ns);
    if (log->is_open)
        close_outage(log, now_ns, true);
}

void outage_log_finish(OutageLog *log, int64_t last_reply_ns, int64_t end_ns)
{
    if (!log->is_open && end_ns - last_reply_ns >= OUTAGE_MIN_SILENCE_NS)
        open_outage(log, last_reply_ns);
    if (log->is_open)
        close_outage(log, end_ns, false);
}

bool outage_log_ends_in_outage(const OutageLog *log)
{
    const Outage *last = log->count ? &log->items[log->count - 1] : NULL;
    return last && !last->recovered && last->duration_ns >= OUTAGE_MIN_SILENCE_NS;
}

void outage_log_free(OutageLog *log)
{
    free(log->items);
    *log = (OutageLog){0};
}
