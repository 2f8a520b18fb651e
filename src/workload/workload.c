#include "workload/workload.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/subtree.h"
#include "config/lookup.h"
#include "workload/setup_tree.h"

#define MAX_WORKLOAD_BYTES (UINT64_C(16) << 30)

/* What a worker's share of a set takes once it holds a few paths. */
enum { SHARE_BYTES = 256 };

static ConfigNode *find_seed(Config *config)
{
    ConfigNode *seed = NULL;
    CONFIG_EACH_NAMED (generator, config->root, "generator") {
        config_expect_section(generator);
        if (!seed)
            seed = config_child(generator, "seed");
    }
    return seed;
}

/* In the config, the seed becomes part of the settings that a result records. */
void workload_adopt_seed(Workload *workload, Config *config, uint64_t seed)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, seed);
    config_override(config, "generator.seed", text, config->root->origin);
    workload->seed = config_unsigned(find_seed(config), 0, 0, UINT64_MAX);
}

static bool needs_recall(const PathSet *set)
{
    return set->in_setup && (set->reader || set->loses_paths);
}

static bool is_requests(const ConfigNode *node)
{
    return config_name_is(node, "requests");
}

static void set_requests_aside(Config *config)
{
    CONFIG_EACH_NAMED (generator, config->root, "generator") {
        const ConfigNode *requests = config_find(generator, "requests");
        if (requests)
            config_warn(requests,
                        "not used: --input-request-log, --scenario or --workload gives the load");
        config_remove_children(generator, is_requests);
    }
}

static void examine_counted_sets(Workload *workload)
{
    for (PathSet *set = workload->sets.all; set; set = set->next) {
        if (set->kind == SET_CHILDREN) {
            char *child = memory_format("%s/", set->name);
            set->is_foreign = !setup_spec_covers_parent(&workload->setup, bytes_of(child));
            free(child);
        }
        if (set->keep_count && set->keep_count < 2 * workload->worker_count &&
            workload->worker_count > 1)
            config_warn(set->keep_count_key,
                        "each of the %zu workers keeps one or two nodes of its own, so there will "
                        "be more than %" PRIu64,
                        workload->worker_count, set->keep_count);
    }
}

static void check_memory_needs(const Workload *workload, Config *config,
                               const EngineSettings *engine)
{
    uint64_t bytes =
        request_mix_max_bytes(&workload->requests) * engine->workers * engine->pipeline_depth +
        workload->sets.dynamic_count * engine->workers * SHARE_BYTES + workload->setup.root_bytes;
    if (bytes > MAX_WORKLOAD_BYTES)
        config_reject(
            config_child(config->root, "generator"),
            "the requests in flight and the paths to remember could pass the limit of %" PRIu64
            " GiB; lower %s or the sizes",
            MAX_WORKLOAD_BYTES >> 30,
            engine_is_open_loop(engine) ? "sessions, max_in_flight"
                                        : "concurrency, pipeline_depth");
}

void workload_read(Workload *workload, Config *config, const EngineSettings *engine,
                   WorkloadUse use, const char *private_root)
{
    *workload = (Workload){
        .shard = engine->shard, .worker_count = engine->workers, .sets.private_root = private_root};
    short_names_init(&workload->short_names);
    ConfigNode *seed = find_seed(config);
    setup_spec_read(&workload->setup, config, &workload->sets);
    if (use == WORKLOAD_SETUP_ONLY)
        set_requests_aside(config);
    else
        workload->requests = request_mix_read(config, &workload->sets);
    path_sets_link(&workload->sets);
    workload->has_given_seed = seed != NULL;
    workload->seed = config_unsigned(seed, 0, 0, UINT64_MAX);
    if (!seed)
        workload_adopt_seed(workload, config, random_fresh_seed());

    for (const PathSet *set = workload->sets.by_tag; set; set = set->hh.next)
        if (use == WORKLOAD_ON_EXISTING_TREE && !seed && needs_recall(set) && set->has_random_names)
            config_reject(
                set->reader ? set->reader : config->root,
                "the tag '%.60s' is on randomly named nodes, so --no-setup needs the --seed "
                "of the run that made them",
                set->name);
    if (config->failed)
        return;
    examine_counted_sets(workload);
    check_memory_needs(workload, config, engine);
}

void workload_free(Workload *workload)
{
    setup_spec_free(&workload->setup);
    path_sets_free(&workload->sets);
    short_names_free(&workload->short_names);
}

bool workload_recall_tags(Workload *workload, Session *session, Error *error)
{
    bool recalled = false;
    for (const PathSet *set = workload->sets.by_tag; set; set = set->hh.next) {
        if (!needs_recall(set))
            continue;
        if (!recalled && !setup_tree_recall(&workload->setup, workload->seed, error))
            return false;
        recalled = true;
        /* An earlier run may have removed any path of a drained set. */
        if (!set->loses_paths && !subtree_require(session, path_list_get(&set->paths, 0), error))
            return error_prefix(
                error,
                "--no-setup needs the tree of the same setup and --seed, for the tag '%.60s'",
                set->name);
    }
    return true;
}

bool workload_resolve_paths(Workload *workload, Session *session, Error *error)
{
    return path_sets_resolve(&workload->sets, session, error) &&
           request_mix_complete_paths(&workload->requests, &workload->sets, error);
}
