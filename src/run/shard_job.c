#include "run/shard_job.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/hash_map.h"
#include "config/lookup.h"

static void name_output(ConfigNode *node, Shard shard)
{
    const char *path = node && !node->first_child ? config_string(node, "") : "";
    if (path[0] == '\0' || strcmp(path, "-") == 0 ||
        bytes_start_with(bytes_of(path), bytes_of("/dev/")))
        return;
    const char *extension = file_extension(path);
    char *name =
        memory_format("%.*s.shard-%zu%s", (int)(extension - path), path, shard.index, extension);
    config_set_text(node, bytes_of(name));
    free(name);
}

void shard_job_name_outputs(Config *config, Shard shard)
{
    CONFIG_EACH_NAMED (section, config->root, "output") {
        ConfigNode *file = config_find(section, "file");
        name_output(file && file->first_child ? config_find(file, "path") : file, shard);
        name_output(config_find(section, "html"), shard);
    }
}

Bytes shard_job_prefix(Config *config, Bytes prefix, Shard shard)
{
    char *own =
        memory_format("%.*s/" SHARD_PREFIX_NAME "%zu", (int)prefix.size, prefix.data, shard.index);
    Bytes kept = bytes_of(arena_copy(&config->arena, bytes_of(own)));
    free(own);
    return kept;
}

/* The seed is compared by itself, as a shard that was given none has drawn its own. */
static uint64_t hash_node(const ConfigNode *node, uint64_t hash)
{
    if (!node->used || config_name_is(node, "seed"))
        return hash;
    hash = XXH3_64bits_withSeed(node->name, strlen(node->name), hash);
    hash = XXH3_64bits_withSeed(node->text.data, node->text.size, hash);
    CONFIG_EACH_CHILD (child, node)
        hash = hash_node(child, hash);
    return hash;
}

uint64_t shard_job_fingerprint(const Config *config, const ReplayPlan *plan, uint64_t scenario)
{
    static const char *const SHARED_PREFIXES[] = {
        "generator", "setup",          "rate",      "arrival", "iterations", "timelimit",
        "replay",    "warmup_seconds", "threshold", "verify",  "start_tree"};
    uint64_t log[] = {plan->request_count, plan->session_count, (uint64_t)plan->span_us};
    uint64_t hash = XXH3_64bits_withSeed(log, sizeof log, scenario);
    for (size_t i = 0; i < COUNT_OF(SHARED_PREFIXES); i++)
        CONFIG_EACH_CHILD (node, config->root)
            if (config_name_starts_with(node, SHARED_PREFIXES[i]))
                hash = hash_node(node, hash);
    return hash;
}

static void follow_shards(Observer *self, const LoadStatus *status)
{
    (void)status;
    io_loop_poll(&((ShardObserver *)self)->pool->loop);
}

ShardObserver shard_job_observer(Pool *pool)
{
    return (ShardObserver){{.on_poll = follow_shards}, pool};
}
