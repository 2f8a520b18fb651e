/* A generated workload: its setup tree, its requests and the path sets that join the two. */
#pragma once

#include <stdatomic.h>

#include "engine/settings.h"
#include "workload/names.h"
#include "workload/request_spec.h"
#include "workload/setup_spec.h"

/* It points into its config, and must not move. */
typedef struct {
    uint64_t seed;
    bool has_given_seed;
    Shard shard;
    size_t worker_count;
    PathSets sets;
    SetupSpec setup;
    RequestMix requests;
    ShortNames short_names;
    atomic_uint collisions_in_a_row; /* creates of all workers that found their node there */
} Workload;

typedef enum { WORKLOAD_WHOLE, WORKLOAD_ON_EXISTING_TREE, WORKLOAD_SETUP_ONLY } WorkloadUse;

/*
 * Faults go to the config. Without a seed it draws one and puts it there. `private_root` is
 * borrowed, and may be NULL. Free the workload in any case.
 */
void workload_read(Workload *workload, Config *config, const EngineSettings *engine,
                   WorkloadUse use, const char *private_root);
void workload_free(Workload *workload);

/* Takes shard 0's seed in place of the one that it drew. */
void workload_adopt_seed(Workload *workload, Config *config, uint64_t seed);

/* For a tree that is there already: fills the tags, and checks that the server agrees. */
bool workload_recall_tags(Workload *workload, Session *session, Error *error);

/* Once the tree is there: resolves `children_of`, and checks that every request has paths. */
bool workload_resolve_paths(Workload *workload, Session *session, Error *error);
