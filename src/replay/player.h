/* The request source of a replay: its copies, spread over the pool's sessions and the threads. */
#pragma once

#include "client/pool.h"
#include "engine/settings.h"
#include "engine/source.h"
#include "replay/plan/plan.h"
#include "replay/played_roots.h"
#include "replay/settings.h"
#include "result/replay_result.h"

typedef struct Player Player;

/*
 * The pool needs a session for each slot of each copy, and there may be no more threads than
 * copies. The arguments must outlive the player.
 */
Player *player_create(const ReplayPlan *plan, const ReplaySettings *settings,
                      const EngineSettings *limits, Pool *pool);
void player_destroy(Player *player);

RequestSource player_source(Player *player);

/* Before each loop. `warmup_ns` is as in the engine's settings for it. */
bool player_rewind(Player *player, int64_t warmup_ns, Error *error);

/* Once, after the last loop. */
void player_add_counts(const Player *player, ReplayResult *result);

/* Of the first copy, in the last loop. Only a single copy has its top nodes below the prefix. */
const PlayedRoots *player_played_roots(const Player *player);
