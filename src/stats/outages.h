/*
 * When service stopped. An outage starts at the last reply before a session is lost or before a
 * second of silence, and ends at the next reply from any server. Times come from the caller.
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
} Outage;

/* Start with `origin_ns` alone set. What ends before it, in the warm-up, is dropped. */
typedef struct {
    int64_t origin_ns;
    Outage *items;
    size_t count, capacity;
    bool is_open;
    int64_t silent_since_ns, last_event_ns;
} OutageLog;

/* A session was lost, or a write's outcome is unknown. */
void outage_log_trouble(OutageLog *log, int64_t last_reply_ns, int64_t now_ns,
                        uint64_t sessions_lost, uint64_t unknown_writes);

/* A server answered. It need only be told while the log `is_open`, or after a long silence. */
void outage_log_reply(OutageLog *log, int64_t last_reply_ns, int64_t now_ns);

/* The run is over, perhaps in the middle of an outage. */
void outage_log_finish(OutageLog *log, int64_t last_reply_ns, int64_t end_ns);

/* Nothing is sent to a dead server, so nothing fails or is slow: the figures end where it died. */
bool outage_log_ends_in_outage(const OutageLog *log);

void outage_log_free(OutageLog *log);
