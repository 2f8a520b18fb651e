/* A replay while it is played, loop after loop. */
#pragma once

#include "replay/player.h"
#include "run/measure.h"
#include "run/test_data.h"

typedef struct {
    TestData *data;
    Player *player;
    RequestSource source;
    bool has_unclaimed_roots; /* that the player has made in this loop */
} ReplayRun;

/* Readies the first loop. Call replay_run_end even after a failure. It must not move. */
bool replay_run_begin(ReplayRun *run, TestData *data, Error *error);

/* Adds the player's counts to the job's result, and its roots to those of the clean-up. */
void replay_run_end(ReplayRun *run);

/* For a Load whose context is the ReplayRun. */
NextPart replay_run_prepare_next_loop(void *context, const EngineSettings *settings,
                                      int64_t *unserved_ns, Error *error);
