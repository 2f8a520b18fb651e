/*
 * Typed reading of the tree. Every function takes NULL for an absent node. A bad value fails the
 * config and yields the fallback. What is read is marked, so that the rest can be reported.
 */
#pragma once

#include "base/quantity.h"
#include "config/tree.h"

/* The first child of that name, or NULL. `name` must outlive the config, here and below. */
ConfigNode *config_child(ConfigNode *parent, const char *name);

/* As config_child, but a missing key is a fault. */
ConfigNode *config_required(ConfigNode *parent, const char *name);

/* As config_child, for a key that holds keys: a value in their place is a fault. */
ConfigNode *config_section(ConfigNode *parent, const char *name);
void config_expect_section(const ConfigNode *node);

/* Every child of that name. */
#define CONFIG_EACH_NAMED(child, parent, name)                                                     \
    for (ConfigNode *child = config_next(parent, NULL, name, false); child;                        \
         child = config_next(parent, child, name, false))

/* Every child whose name starts so and that is still unread: read the exact names first. */
#define CONFIG_EACH_PREFIXED(child, parent, prefix)                                                \
    for (ConfigNode *child = config_next(parent, NULL, prefix, true); child;                       \
         child = config_next(parent, child, prefix, true))

ConfigNode *config_next(ConfigNode *parent, ConfigNode *after, const char *name, bool by_prefix);

/* Makes `name` a spelling to suggest, for readers that walk the children themselves. */
void config_note_known(ConfigNode *parent, const char *name);

/* The value as written, with ${a.b} replaced. Empty for NULL. */
Bytes config_bytes(ConfigNode *node);

/* The value without blanks around it, for names, paths and words. */
const char *config_string(ConfigNode *node, const char *fallback);

/* The path of a file to read. In a config file it starts at that file's folder, if it is there. */
const char *config_input_path(ConfigNode *node);

/* A number with a unit is replaced by the bare one, so that results record a single spelling. */
uint64_t config_whole(ConfigNode *node, Quantity quantity, uint64_t fallback, uint64_t min,
                      uint64_t max);
double config_real(ConfigNode *node, Quantity quantity, double fallback);

static inline uint64_t config_unsigned(ConfigNode *node, uint64_t fallback, uint64_t min,
                                       uint64_t max)
{
    return config_whole(node, QUANTITY_COUNT, fallback, min, max);
}

bool config_boolean(ConfigNode *node, bool fallback);

/* Seconds, as nanoseconds. Absent, zero and negative values give the fallback, 0 and 0. */
int64_t config_duration_ns(ConfigNode *node, int64_t fallback_ns);

/* The key known beside `node` that its name most resembles, or NULL. */
const char *config_nearest_key(const ConfigNode *node);

/* Makes a fault of each unread key that most resembles `name`. Call it after reading `name`. */
void config_refuse_misspelt(const ConfigNode *parent, const char *name);

/* Call after all readers: warns of each key that none took, or refuses one that must be read. */
void config_warn_of_unread(Config *config);
