/* Which parts of a config may be secrets, also where a typing mistake has moved one. */
#pragma once

#include "config/tree.h"

/* Whether the key is `identity` or `password`, alone or run together with its value. */
bool secret_is_key(const char *name);

/* Whether a message may quote neither the node's value nor any part of it. */
bool secret_is_in_value(const ConfigNode *node);

/* Whether the name of an environment variable says that it holds a secret. */
bool secret_is_variable(const char *name);

typedef struct {
    char text[64];
} ShownName;

/* The node's name as a message may quote it: short, and without what may be a secret. */
ShownName secret_free_name(const ConfigNode *node);
