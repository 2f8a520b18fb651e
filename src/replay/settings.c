#include "replay/settings.h"

#include "base/path.h"
#include "config/lookup.h"
#include "engine/settings.h"

#define MIN_SPEED 1e-3

static Bytes read_prefix(ConfigNode *node)
{
    Bytes prefix = bytes_of(config_string(node, "/"));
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

ReplaySettings replay_settings_read(Config *config, size_t queue_depth)
{
    ConfigNode *section = config_section(config->root, "replay"),
               *speed = config_child(section, "speed");
    ReplaySettings settings = {.speed = config_real(speed, 0),
                               .prefix = read_prefix(config_child(section, "prefix"))};
    if (settings.speed != 0 && settings.speed < MIN_SPEED)
        config_reject(speed, "the speed must be 0, for flat out, or at least %g", MIN_SPEED);
    settings.max_in_flight = config_unsigned(config_child(config->root, "max_in_flight"),
                                             DEFAULT_MAX_IN_FLIGHT, 1, UINT32_MAX);
    if (queue_depth > REPLAY_MAX_QUEUE_DEPTH) {
        config_warn(config_child(config->root, "queue_depth"), "using %d, the most for a replay",
                    REPLAY_MAX_QUEUE_DEPTH);
        queue_depth = REPLAY_MAX_QUEUE_DEPTH;
    }
    settings.window_steps = REPLAY_WINDOW_STEPS * queue_depth;
    return settings;
}
