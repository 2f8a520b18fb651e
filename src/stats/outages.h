/*
 * When an endpoint, or the whole service, did not serve. An outage starts at the last reply before
 * a connection is lost or before a second of silence, and ends at the next reply. Times come from
 * the caller.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/clock.h"

#define OUTAGE_MIN_SILENCE_NS (1 * NS_PER_SECOND)

/* Members drop their clients one after another: trouble this soon after an outage is part of it. */
#define OUTAGE_JOIN_NS (1 * NS_PER_SECOND)

/* Later ones join the last. */
enum { MAX_OUTAGES = 1000 };

typedef struct {
    int64_t start_ns;    /* from the start of the measurement */
    int64_t duration_ns; /* without service; joined outages add up */
    uint64_t sessions_lost, unknown_writes;
    bool recovered;
    /* A disconnected session counts as lost until it is resumed. */
    uint64_t sessions_resumed;
    uint64_t first_disconnect, last_disconnect; /* the numbers of those that it has counted */
} Outage;

/* Start with `origin_ns` alone set. What ends before it, in the warm-up, is dropped. */
typedef struct {
    int64_t origin_ns;
    Outage *items;
    size_t count, capacity;
    bool is_open;
    int64_t silent_since_ns, last_event_ns;
    int64_t
        paused_ns; /* the caller has moved the last reply this much later, past its own pauses */
} OutageLog;

/* A log for each endpoint; none if no load ran, or if a saved result does not tell. */
typedef struct {
    OutageLog *logs;
    size_t count;
} EndpointOutages;

/* A session was lost, or a write's outcome is unknown. */
void outage_log_trouble(OutageLog *log, int64_t last_reply_ns, int64_t now_ns,
                        uint64_t sessions_lost, uint64_t unknown_writes);

/* A server answered. It need only be told while the log `is_open`, or after a long silence. */
void outage_log_reply(OutageLog *log, int64_t last_reply_ns, int64_t now_ns);

/* The run is over, perhaps in the middle of an outage. */
void outage_log_finish(OutageLog *log, int64_t last_reply_ns, int64_t end_ns);

/* Nothing is sent to a dead server, so nothing fails or is slow: the figures end where it died. */
bool outage_log_ends_in_outage(const OutageLog *log);

/* The last outage has counted the `count` disconnects up to that number. Numbers start at 1. */
void outage_log_number_disconnects(OutageLog *log, uint64_t last_number, uint64_t count);

/* The session of that disconnect was not lost after all. One that it has not counted is ignored. */
void outage_log_resume(OutageLog *log, uint64_t disconnect_number);

int64_t outage_log_total_ns(const OutageLog *log);
int64_t outage_log_longest_ns(const OutageLog *log);

/* For logs that are put together from others. */
void outage_log_append(OutageLog *log, Outage outage);

/*
 * Adds those of a load that went on where this one ended, at `resumed_ns`. An outage that was open
 * then is over, unless the later load begins with one, or sent nothing there for `unused_ns`.
 */
void outage_log_continue(OutageLog *log, const OutageLog *later, int64_t resumed_ns,
                         int64_t unused_ns);

/* A wait for a server while the clock stood at `offset_ns`. It counts if an outage was open, or if
 * it is long. */
void outage_log_add_wait(OutageLog *log, int64_t offset_ns, int64_t wait_ns);

void outage_log_free(OutageLog *log);

EndpointOutages endpoint_outages_make(size_t endpoint_count);
void endpoint_outages_free(EndpointOutages *outages);
