/* The keys that only a replay has. */
#pragma once

#include "config/tree.h"

enum { REPLAY_WINDOW_STEPS = 65536, REPLAY_MAX_QUEUE_DEPTH = 64 };

typedef struct {
    double speed;         /* 0: flat out */
    Bytes prefix;         /* empty, or like "/a/b"; owned by the config */
    size_t max_in_flight; /* on one session */
    size_t window_steps;
    bool spares_nodes; /* in place, a repair must not remove what the log itself does not */
} ReplaySettings;

/* Faults go to the config. */
ReplaySettings replay_settings_read(Config *config, size_t queue_depth);
