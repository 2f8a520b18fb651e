/*
 * The request source of a replay. Each slot of the script is one session of the pool, sends its
 * steps in order, and holds one back only for its moment, its dependencies or `max_in_flight`.
 */
#pragma once

#include "client/pool.h"
#include "engine/source.h"
#include "replay/script.h"
#include "replay/settings.h"
#include "stats/replay_result.h"

typedef struct Player Player;

/* Spreads the slots evenly over the endpoints, by setting their `sessions`. */
void player_size_endpoints(const Script *script, EndpointList *endpoints);

/* Takes the script's file, and reads ahead. It counts into `result`. NULL on failure. */
Player *player_create(Script *script, const ReplaySettings *settings, Pool *pool,
                      ReplayResult *result, Error *error);
void player_destroy(Player *player);

RequestSource player_source(Player *player);
