/*
 * Plans the probes' rounds and judges their outcomes. It has no I/O and reads no clock. It goes by
 * data and versions alone, as zxids cannot be compared on every server.
 *
 * A verification has three phases. In the first, probes run rounds at a steady pace. After
 * judge_begin_settling they go on until no write is in doubt. Then each reads all pairs on its own
 * member, in final rounds.
 */
#pragma once

#include "verify/history.h"

typedef struct {
    const char *const *members; /* borrowed */
    size_t member_count;
    int64_t wall_clock_offset_ns;
} JudgeSettings;

/* Probe i belongs to member i modulo the count. There are two at least, so that they can compete.
 */
static inline size_t judge_probe_count(size_t member_count)
{
    return member_count > 1 ? member_count : 2;
}

/* The root, the counter and the pairs must exist, with the data "0". */
void judge_init(History *history, JudgeSettings settings);
void judge_free(History *history);

/* ---- What happens to a probe's session, between its rounds ---- */

void judge_session_began(History *history, size_t probe, int64_t timeout_ns, int64_t now_ns);

/* A server finds the events that a session has missed by zxids, so not every one can. */
void judge_session_resumed(History *history, size_t probe, bool finds_missed_events);

/* It may also come during a round. */
void judge_connection_lost(History *history, int64_t now_ns);

typedef enum { SESSION_GOES_ON, SESSION_TO_CLOSE, SESSION_TO_ABANDON } SessionFate;

/* Sessions are replaced now and then, to see their ephemeral nodes go. The caller obeys. */
SessionFate judge_session_fate(History *history, size_t probe, int64_t now_ns);

/* ---- Rounds. A probe has one at a time, and every planned one must come back. ---- */

bool judge_wants_round(const History *history, size_t probe);
void judge_plan_round(History *history, size_t probe, ProbeConnection connection, int64_t now_ns,
                      Round *round);
void judge_take_round(History *history, const Round *round);

/* ---- The end ---- */

void judge_begin_settling(History *history, int64_t now_ns);

/*
 * Once no round is under way. If it returns true, further rounds are final ones, and each must go
 * through the probe's own member.
 */
bool judge_begin_comparing(History *history);

/* Sets the verdict of `history->verification`. `last_failure` may be empty. */
void judge_conclude(History *history, const char *last_failure);
