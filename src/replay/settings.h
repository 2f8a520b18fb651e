/* The keys of a replay, and those that --start-tree shares with it. */
#pragma once

#include "config/defaults.h"
#include "config/tree.h"
#include "engine/shard.h"
#include "replay/copies.h"

enum { REPLAY_WINDOW_STEPS = 65536, REPLAY_MAX_QUEUE_DEPTH = 64, REPLAY_MAX_COPIES = 10000 };

/* The config owns the texts. */
typedef struct {
    const char *start_tree; /* the snapshot's path, or NULL */
    Copies copies;

    /* Only for a replay. */
    double speed;         /* 0: flat out */
    uint64_t loop_count;  /* 0: until a limit */
    size_t max_in_flight; /* on one session */
    size_t window_steps;  /* of each copy */

    /* Set once the server has been looked at. */
    bool spares_nodes; /* in place, a repair must not remove what the log itself does not */
    bool has_server_ttl;
} ReplaySettings;

extern const ConfigDefault REPLAY_DEFAULTS[];

/* Only `start_tree` and the prefix, for any kind of load. Faults go to the config. */
ReplaySettings replay_settings_read_tree(Config *config, bool is_replay);

/* Adds the rest, and takes the shard's share of the copies. */
void replay_settings_read(ReplaySettings *settings, Config *config, size_t queue_depth,
                          Shard shard);
