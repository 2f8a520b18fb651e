/*
 * Plays one copy of a script. Each slot is one session of the pool, sends its steps in order, and
 * holds one back only for its moment, its dependencies or `max_in_flight`. The slots wake each
 * other, so they must be on one thread.
 */
#pragma once

#include "engine/source.h"
#include "replay/played_roots.h"
#include "replay/settings.h"

/* What all copies share. It changes only between loops. */
typedef struct {
    const Script *script;
    const ReplaySettings *settings;
    size_t endpoint_count;
    bool has_global_zxids;
    uint64_t iterations; /* the most measured requests of one copy; 0 for no limit */
    int64_t start_ns, measure_from_ns;
} Playback;

typedef struct CopyPlayer CopyPlayer;

/* Its moments are `delay_us` of recorded time late. Only its thread may use `counts`. */
CopyPlayer *copy_player_create(const Playback *playback, size_t copy_index, int64_t delay_us,
                               ReplayResult *counts);
void copy_player_destroy(CopyPlayer *copy);

/* The caller sets its session. */
PinnedWorker *copy_player_worker(CopyPlayer *copy, size_t slot);

/* Before each loop: goes to the start of the script, and reads ahead. */
bool copy_player_rewind(CopyPlayer *copy, Error *error);

/* In this loop. */
const PlayedRoots *copy_player_played_roots(const CopyPlayer *copy);
uint64_t copy_player_sent_count(const CopyPlayer *copy);

/* Once playing is over: the requests that were planned before the moment and never sent. */
uint64_t copy_player_count_overdue(CopyPlayer *copy, int64_t moment_ns);
bool copy_player_waits_for_lost_session(const CopyPlayer *copy);

/* For a RequestSource and its WaitingSource. */
void copy_player_resume(PinnedWorker *worker, int64_t now_ns);
int64_t copy_player_next_planned_ns(const PinnedWorker *worker);
RequestOutcome copy_player_complete(void *worker, Request *request, Error *error);

int64_t played_offset_ns(int64_t recorded_offset_us, double speed);
