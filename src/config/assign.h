/* KEY=VALUE from the command line, where KEY is a dotted path such as setup.node[2].name. */
#pragma once

#include "config/tree.h"

typedef struct {
    const char *flag; /* that gave it, for messages */
    const char *key, *value;
    ConfigNode *node; /* for whoever applies it to tell which node has the value */
} Assignment;

/* The key is allocated in `arena`, and the value is part of `text`. No error quotes a value. */
bool assignment_parse(Assignment *assignment, const char *flag, const char *text, Arena *arena,
                      Error *error);

/*
 * Puts the value in place of the key's, or adds the key. No reader may then leave it unread. A key
 * that the config repeats needs its number. Returns the key's node; faults go to the config.
 */
ConfigNode *config_assign(Config *config, Assignment assignment);
