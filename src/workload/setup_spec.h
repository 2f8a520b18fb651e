/* The `setup` section as a tree of node descriptions, which live in the config's arena. */
#pragma once

#include "config/defaults.h"
#include "workload/getter.h"
#include "workload/path_set.h"

#define MAX_SETUP_NODES UINT64_C(100000000)

typedef struct SetupNode {
    const ConfigNode *source;
    StringGetter name, data;
    uint64_t repeat;
    PathSet *tag; /* may be NULL */
    struct SetupNode *first_child, *last_child, *next;
    struct SetupNode *constant_children; /* by name */
    UT_hash_handle hh;
} SetupNode;

typedef struct {
    SetupNode top; /* stands for "/" */
    uint64_t node_count;
    uint64_t root_bytes; /* the most that the roots' paths take, which are kept for the clean-up */
    bool allow_remove_recursive;
} SetupSpec;

extern const ConfigDefault SETUP_DEFAULTS[];

/*
 * Reads `setup` and the older `generator.setup`. If the sets have a private root, that is the only
 * root, and holds the others. Faults go to the config.
 */
void setup_spec_read(SetupSpec *spec, Config *config, PathSets *sets);
void setup_spec_free(SetupSpec *spec);

bool setup_node_has_constant_child(const SetupNode *node, Bytes name);

/* Whether the path lies below a root that has a constant name. */
bool setup_spec_covers_parent(const SetupSpec *spec, Bytes path);
