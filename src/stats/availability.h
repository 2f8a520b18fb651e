/*
 * Tells whose fault a silence is: one endpoint's, the whole service's, or the client's own. Times
 * come from the caller, and so does any lock.
 */
#pragma once

#include "stats/outages.h"

/* After this much silence of the service, an idle endpoint must show that it would answer. */
#define PROBE_AFTER_NS (300 * NS_PER_MS)

/* A load thread that stood still for this long was paused. */
#define MIN_PAUSE_NS (250 * NS_PER_MS)

/* What one thread has seen of one endpoint since it last told. */
typedef struct {
    int64_t first_reply_ns, last_reply_ns; /* 0 without a reply; a refusal to serve is none */
    size_t in_flight;
    bool is_refusing;           /* its last answer was that it cannot serve */
    bool is_counted_as_waiting; /* for availability_observe alone */
} EndpointActivity;

typedef struct {
    OutageLog log;
    int64_t served_ns; /* its last reply, or a later moment at which nobody was waiting for one */
    size_t waiting_threads;
} ServiceState;

typedef struct {
    ServiceState service, *endpoints;
    size_t endpoint_count;
    OutageLog pauses;
    int64_t paused_until_ns;
    /* Recent losses on single endpoints. If the service fails soon after, they were its start. */
    uint64_t recent_disconnects, recent_resumed, recent_unknown_writes;
    int64_t recent_trouble_ns;
    uint64_t disconnects; /* so far, which is the number of the last */
} Availability;

/* The load starts at `start_ns`, and the measurement at `origin_ns`. */
void availability_init(Availability *availability, size_t endpoint_count, int64_t start_ns,
                       int64_t origin_ns);

/*
 * Takes a thread's activity on each endpoint, and clears its replies. Call every few milliseconds,
 * and before telling of trouble. Unless `can_probe`, an idle endpoint is taken to be serving.
 */
void availability_observe(Availability *availability, EndpointActivity *activities, int64_t now_ns,
                          bool can_probe);

/* Sessions were disconnected, or one could not be opened, or a write's outcome is unknown. */
void availability_note_trouble(Availability *availability, size_t endpoint, int64_t now_ns,
                               uint64_t disconnects, uint64_t unknown_writes);

/* A session that was disconnected from that endpoint is back as the same session. */
void availability_note_resumed(Availability *availability, size_t endpoint,
                               uint64_t disconnect_number);

/* The client stood still, so this time is no server's silence. Several threads may tell of it. */
void availability_note_pause(Availability *availability, int64_t from_ns, int64_t until_ns);

/* Whether only a request of our own can tell if the endpoint serves while the others are silent. */
bool availability_needs_probe(const Availability *availability, size_t endpoint, int64_t now_ns);

/* Hands its logs over, and frees the rest. */
void availability_finish(Availability *availability, int64_t end_ns, OutageLog *service,
                         EndpointOutages *endpoints, OutageLog *pauses);

static inline bool availability_is_out(const Availability *availability, size_t endpoint)
{
    return availability->endpoints[endpoint].log.is_open;
}

/* A silence is logged only once it ends. This tells of one that is long enough already. */
static inline bool availability_is_silent(const Availability *availability, size_t endpoint,
                                          int64_t now_ns)
{
    const ServiceState *state = &availability->endpoints[endpoint];
    return state->waiting_threads && now_ns - state->served_ns >= OUTAGE_MIN_SILENCE_NS;
}

static inline void endpoint_activity_note_reply(EndpointActivity *activity, int64_t now_ns)
{
    if (activity->first_reply_ns == 0)
        activity->first_reply_ns = now_ns;
    activity->last_reply_ns = now_ns;
    activity->is_refusing = false;
}
