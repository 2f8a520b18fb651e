#include "replay/settings.h"

#include "base/path.h"
#include "config/lookup.h"
#include "engine/settings.h"

#define MIN_SPEED 1e-3
#define DEFAULT_PREFIX "/"

enum { MIN_WINDOW_STEPS = 128 };

const ConfigDefault REPLAY_DEFAULTS[] = {{"speed", .number = 0},
                                         {"prefix", .text = DEFAULT_PREFIX},
                                         {"copies", .number = 1},
                                         {"loop", .number = 1},
                                         {0}};

static Bytes read_prefix(ConfigNode *node)
{
    Bytes prefix = bytes_of(config_string(node, DEFAULT_PREFIX));
    const char *fault =
        prefix.data[0] == '/' ? path_fault(bytes_after(prefix, 1)) : "it must start with /";
    if (!fault && path_is_system(prefix))
        fault = "it is reserved for the server";
    if (fault) {
        config_reject(node, "'%.*s' cannot be the prefix: %s", BYTES_SHOWN(prefix), fault);
        return bytes_of("");
    }
    prefix.size -= prefix.data[prefix.size - 1] == '/';
    return prefix;
}

ReplaySettings replay_settings_read_tree(Config *config, bool is_replay)
{
    ConfigNode *tree = config_child(config->root, "start_tree");
    ConfigNode *section = tree || is_replay ? config_section(config->root, "replay") : NULL;
    if (tree && !config_string(tree, "")[0])
        config_reject(tree, "expected the path of a snapshot");
    return (ReplaySettings){.start_tree = tree ? config_input_path(tree) : NULL,
                            .copies =
                                copies_make(read_prefix(config_child(section, "prefix")), 1, 0, 1)};
}

/* Without the key, every shard plays one copy. */
static void read_copies(Copies *copies, ConfigNode *node, Shard shard)
{
    size_t total = config_unsigned(node, 1, 1, REPLAY_MAX_COPIES);
    if (node && total < shard.count)
        config_reject(node, "it is the total of all %zu shards, so it must be at least that",
                      shard.count);
    else if (node)
        *copies = copies_make(copies->prefix, total, shard.index, shard.count);
}

void replay_settings_read(ReplaySettings *settings, Config *config, size_t queue_depth, Shard shard)
{
    ConfigNode *section = config_section(config->root, "replay"),
               *speed = config_child(section, "speed");
    settings->speed = config_real(speed, QUANTITY_FACTOR, 0);
    if (settings->speed != 0 && settings->speed < MIN_SPEED)
        config_reject(speed, "the speed must be 0, for flat out, or at least %g", MIN_SPEED);
    settings->loop_count = config_unsigned(config_child(section, "loop"), 1, 0, UINT32_MAX);
    read_copies(&settings->copies, config_child(section, "copies"), shard);
    settings->max_in_flight = config_unsigned(config_child(config->root, "max_in_flight"),
                                              DEFAULT_MAX_IN_FLIGHT, 1, UINT32_MAX);
    if (queue_depth > REPLAY_MAX_QUEUE_DEPTH) {
        config_warn(config_child(config->root, "queue_depth"), "using %d, the most for a replay",
                    REPLAY_MAX_QUEUE_DEPTH);
        queue_depth = REPLAY_MAX_QUEUE_DEPTH;
    }
    /* The copies share the memory for looking ahead. */
    size_t share = REPLAY_WINDOW_STEPS / settings->copies.count;
    settings->window_steps = (share > MIN_WINDOW_STEPS ? share : MIN_WINDOW_STEPS) * queue_depth;
}
