#include "stats/outages.h"

#include <stdlib.h>

#include "base/memory.h"

void outage_log_append(OutageLog *log, Outage outage)
{
    log->items = memory_grow(log->items, &log->capacity, log->count + 1, sizeof *log->items);
    log->items[log->count++] = outage;
}

static void open_outage(OutageLog *log, int64_t last_reply_ns)
{
    log->is_open = true;
    log->silent_since_ns = clock_later(last_reply_ns, log->origin_ns);
    if (log->count == MAX_OUTAGES ||
        (log->count && last_reply_ns - log->last_event_ns < OUTAGE_JOIN_NS))
        return;
    int64_t start_ns = clock_later(0, last_reply_ns - log->paused_ns - log->origin_ns);
    outage_log_append(log, (Outage){.start_ns = start_ns});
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

void outage_log_number_disconnects(OutageLog *log, uint64_t last_number, uint64_t count)
{
    Outage *outage = &log->items[log->count - 1];
    if (count == 0)
        return;
    if (outage->first_disconnect == 0)
        outage->first_disconnect = last_number - count + 1;
    outage->last_disconnect = last_number;
}

void outage_log_resume(OutageLog *log, uint64_t disconnect_number)
{
    for (size_t left = log->count; left; left--) {
        Outage *outage = &log->items[left - 1];
        if (outage->first_disconnect <= disconnect_number &&
            disconnect_number <= outage->last_disconnect && outage->sessions_lost) {
            outage->sessions_lost--;
            outage->sessions_resumed++;
            return;
        }
    }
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
    return log->count && !log->items[log->count - 1].recovered;
}

int64_t outage_log_total_ns(const OutageLog *log)
{
    int64_t total_ns = 0;
    for (size_t i = 0; i < log->count; i++) /* those of a saved result could overflow */
        total_ns += clock_earlier(log->items[i].duration_ns, NEVER_NS - total_ns);
    return total_ns;
}

int64_t outage_log_longest_ns(const OutageLog *log)
{
    int64_t longest_ns = 0;
    for (size_t i = 0; i < log->count; i++)
        longest_ns = clock_later(longest_ns, log->items[i].duration_ns);
    return longest_ns;
}

void outage_log_continue(OutageLog *log, const OutageLog *later, int64_t resumed_ns,
                         int64_t unused_ns)
{
    bool is_open = outage_log_ends_in_outage(log);
    if (is_open && later->count == 0)
        log->items[log->count - 1].duration_ns += unused_ns;
    if (is_open)
        log->items[log->count - 1].recovered = unused_ns == 0;
    for (size_t i = 0; i < later->count; i++) {
        const Outage *added = &later->items[i];
        bool goes_on = is_open && i == 0 && added->start_ns - resumed_ns < OUTAGE_JOIN_NS;
        if (!goes_on && log->count < MAX_OUTAGES) {
            outage_log_append(log, *added);
            continue;
        }
        Outage *last = &log->items[log->count - 1];
        last->duration_ns += added->duration_ns;
        last->sessions_lost += added->sessions_lost;
        last->sessions_resumed += added->sessions_resumed;
        last->unknown_writes += added->unknown_writes;
        last->recovered = added->recovered;
    }
}

void outage_log_add_wait(OutageLog *log, int64_t offset_ns, int64_t wait_ns)
{
    bool is_long = wait_ns >= OUTAGE_MIN_SILENCE_NS;
    if (outage_log_ends_in_outage(log) || (is_long && log->count == MAX_OUTAGES))
        log->items[log->count - 1].duration_ns += wait_ns;
    else if (is_long)
        outage_log_append(log, (Outage){.start_ns = offset_ns, .duration_ns = wait_ns});
}

void outage_log_free(OutageLog *log)
{
    free(log->items);
    *log = (OutageLog){0};
}

EndpointOutages endpoint_outages_make(size_t endpoint_count)
{
    return (EndpointOutages){memory_zeroed(endpoint_count, sizeof(OutageLog)), endpoint_count};
}

void endpoint_outages_free(EndpointOutages *outages)
{
    for (size_t i = 0; i < outages->count; i++)
        outage_log_free(&outages->logs[i]);
    free(outages->logs);
    *outages = (EndpointOutages){0};
}
