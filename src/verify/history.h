/* The little that the checks remember of the probes' rounds. Its size is fixed from the start. */
#pragma once

#include "base/clock.h"
#include "result/verification.h"
#include "verify/round.h"

enum {
    EPHEMERALS_PER_PROBE = SLOT_LAST_EPHEMERAL_READ - SLOT_EPHEMERAL_READ + 1,
    RECENT_WINNERS = 64,
    RECENT_RESOLVED_DOUBTS = 256,
};

/* A probe's pair of nodes. A write in doubt is sent again as it was, so only one copy can win. */
typedef struct {
    int32_t version;           /* what the first node must have at least */
    ProbeOperation last_write; /* the newest acknowledged one, or ACTION_NONE after a violation */
    ProbeOperation last_read;  /* the newest that has shown `version` */
    uint64_t standing_writes;  /* acknowledged and not lost */
    bool has_doubt;            /* a write of the next version may be applied at any time */
    int32_t resolved_versions[RECENT_RESOLVED_DOUBTS]; /* a ring: those made by writes in doubt */
    size_t resolved_count;
    bool is_missing; /* a violation has been reported, and the probe has nothing left to write */
} PairHistory;

/* Numbers that the service must give out only once, in rising order. */
typedef struct {
    ProbeOperation highest;
    ProbeOperation recent[RECENT_WINNERS]; /* by number, modulo their count */
} Winners;

typedef struct {
    ProbeOperation last_setter;
    bool must_fire; /* before the session reads a higher version than that Get did */
    uint64_t allowed_events, judged_events;
} WatchHistory;

typedef enum {
    EPHEMERAL_ABSENT,
    EPHEMERAL_CREATING,
    EPHEMERAL_OWNED,
    EPHEMERAL_ORPHANED,  /* its session has ended, or will expire */
    EPHEMERAL_LEFT_OVER, /* from a violation; the probe removes it */
} EphemeralState;

typedef struct {
    EphemeralState state;
    ProbeNode node;
    ProbeOperation create;
    ProbeOperation missed_read; /* while it is owned: a Get that did not find it, or ACTION_NONE */
    int64_t orphaned_ns, timeout_ns;
    bool is_left_to_expire;
} EphemeralHistory;

/* What starts afresh with each of a probe's sessions. */
typedef struct {
    int64_t began_ns, timeout_ns;
    ProbeOperation newest_counter; /* the read or write that showed it the highest version */
    WatchHistory watch;
    unsigned stale_syncs_in_a_row; /* on its present connection */
} SessionHistory;

typedef struct {
    uint64_t round_count, session_count;
    PairHistory pair;
    SessionHistory session;
    EphemeralHistory ephemerals[EPHEMERALS_PER_PROBE];
    int64_t ephemeral_count;
    int32_t counter_version;   /* as it last read it */
    int64_t sequential_number; /* of the node that it has yet to remove, or below 0 */
    bool is_settled;           /* since the load ended, a round has left no write in doubt */
    size_t compared_pairs;     /* in the final comparison */
} ProbeHistory;

/* NULL if none is in that state. */
EphemeralHistory *probe_find_ephemeral(ProbeHistory *probe, EphemeralState state);

typedef enum { PHASE_PROBING, PHASE_SETTLING, PHASE_COMPARING } VerificationPhase;

typedef struct {
    const char *const *members; /* the name of each endpoint */
    size_t member_count;
    int64_t wall_clock_offset_ns; /* from the monotonic clock */
    ProbeHistory *probes;
    size_t probe_count;
    Winners counter_winners, sequential_winners;
    int32_t highest_doubtful_counter_version; /* that a write in doubt has named */
    int64_t last_write_ns;                    /* when a probe's write was last acknowledged */
    int64_t steady_since_ns; /* since then no probe has met a failure or a long wait */
    ProbeOperation final_counter_read;
    VerificationPhase phase;
    int64_t settling_since_ns;
    Verification verification;
} History;

static inline bool history_skips(const History *history, Check check)
{
    return history->verification.checks[check].skipped[0] != '\0';
}

void history_skip(History *history, Check check, const char *reason);

/* The operations that prove a violation, oldest first. NULL and ACTION_NONE are left out. */
typedef struct {
    const ProbeOperation *operations[MAX_PROOF_OPERATIONS];
} Proof;

#define PROOF(...) ((Proof){{__VA_ARGS__}})

/* Counts one check. Unless it `holds`, it is a violation, and the format says what was seen. */
bool history_check(History *history, Check check, bool holds, Proof proof, const char *format, ...)
    __attribute__((format(printf, 5, 6)));
