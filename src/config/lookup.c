#include "config/lookup.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "base/clock.h"
#include "base/text.h"

enum { MAX_REFERENCE_DEPTH = 10, MAX_KEY_BYTES = 256 };
#define MAX_DURATION_SECONDS 1e9

void config_note_known(ConfigNode *parent, const char *name)
{
    for (const KnownKey *key = parent->known_keys; key; key = key->next)
        if (strcmp(key->name, name) == 0)
            return;
    KnownKey *key = arena_alloc(&parent->config->arena, sizeof *key);
    *key = (KnownKey){name, parent->known_keys};
    parent->known_keys = key;
}

ConfigNode *config_next(ConfigNode *parent, ConfigNode *after, const char *name, bool by_prefix)
{
    if (!parent)
        return NULL;
    config_note_known(parent, name);
    for (ConfigNode *child = after ? after->next : parent->first_child; child;
         child = child->next) {
        if (by_prefix ? !child->used && config_name_starts_with(child, name)
                      : config_name_is(child, name)) {
            child->used = true;
            child->by_prefix = by_prefix;
            return child;
        }
    }
    return NULL;
}

ConfigNode *config_child(ConfigNode *parent, const char *name)
{
    return config_next(parent, NULL, name, false);
}

ConfigNode *config_required(ConfigNode *parent, const char *name)
{
    ConfigNode *child = config_child(parent, name);
    if (parent && !child)
        config_reject(parent, "the key '%s' is missing; add it", name);
    return child;
}

void config_expect_section(const ConfigNode *node)
{
    if (node && text_trim(node->text).size)
        config_reject(node, "expected keys below it, not a single value");
}

ConfigNode *config_section(ConfigNode *parent, const char *name)
{
    ConfigNode *child = config_child(parent, name);
    config_expect_section(child);
    return child;
}

static ConfigNode *find_dotted(Config *config, Bytes dotted_key)
{
    ConfigNode *node = config->root;
    while (node && dotted_key.size) {
        Bytes part = text_split(&dotted_key, '.');
        char name[MAX_KEY_BYTES] = "";
        if (part.size >= sizeof name)
            return NULL;
        node = config_find(node, memcpy(name, part.data, part.size));
    }
    return node == config->root ? NULL : node;
}

static void expand_references(ConfigNode *node, int depth)
{
    if (node->expanded || !memmem(node->text.data, node->text.size, "${", 2))
        return;
    if (depth == MAX_REFERENCE_DEPTH) {
        config_reject(node, "${...} references are circular or pass the limit of %d levels", depth);
        return;
    }
    Buffer result = {0};
    Bytes rest = node->text;
    while (result.size <= CONFIG_MAX_VALUE_BYTES && !node->config->failed) {
        const uint8_t *open = memmem(rest.data, rest.size, "${", 2);
        const uint8_t *close =
            open ? memchr(open, '}', rest.size - (size_t)(open - rest.data)) : NULL;
        if (!close)
            break;
        ConfigNode *source =
            find_dotted(node->config, (Bytes){open + 2, (size_t)(close - open - 2)});
        buffer_append(&result,
                      (Bytes){rest.data, (size_t)((source ? open : close + 1) - rest.data)});
        if (source) {
            expand_references(source, depth + 1);
            buffer_append(&result, source->text);
            source->referenced = true;
        }
        rest = bytes_after(rest, (size_t)(close + 1 - rest.data));
    }
    buffer_append(&result, rest);
    config_set_text(node, buffer_bytes(&result));
    node->expanded = true;
    buffer_free(&result);
}

Bytes config_bytes(ConfigNode *node)
{
    if (!node)
        return bytes_of("");
    if (node->first_child && node->secret)
        config_reject(node, "expected a single value; put it in quotes");
    else if (node->first_child)
        config_reject(node, "expected a single value, but found the key '%.60s' below it",
                      node->first_child->name);
    expand_references(node, 0);
    return node->text;
}

const char *config_string(ConfigNode *node, const char *fallback)
{
    if (!node)
        return fallback;
    Bytes text = text_trim(config_bytes(node));
    if (memchr(text.data, '\0', text.size))
        config_reject(node, "the value must not hold a NUL character");
    return arena_copy(&node->config->arena, text);
}

uint64_t config_unsigned(ConfigNode *node, uint64_t fallback, uint64_t min, uint64_t max)
{
    if (!node)
        return fallback;
    const char *text = config_string(node, "");
    bool negative = text[0] == '-';
    uint64_t value;
    if (!text_to_unsigned(text + (negative || text[0] == '+'), &value))
        config_reject(node, "expected a whole number such as 100 or 0x64, got '%.60s'", text);
    else if (value < min || (negative && value))
        config_reject(node, "%s must be >= %" PRIu64 ", got %s", node->name, min, text);
    else if (value > max)
        config_reject(node, "%s must be <= %" PRIu64 " (the limit), got %s", node->name, max, text);
    else
        return value;
    return fallback;
}

double config_real(ConfigNode *node, double fallback)
{
    if (!node)
        return fallback;
    const char *text = config_string(node, "");
    char *end;
    double value = strtod(text, &end);
    if (end != text && *end == '\0' && isfinite(value))
        return value;
    config_reject(node, "expected a number such as 2 or 0.5, with no unit or comma, got '%.60s'",
                  text);
    return fallback;
}

bool config_boolean(ConfigNode *node, bool fallback)
{
    if (!node)
        return fallback;
    const char *text = config_string(node, "");
    uint64_t number;
    if (text_to_unsigned(text + (text[0] == '-' || text[0] == '+'), &number))
        return number != 0;
    if (!strcasecmp(text, "true") || !strcasecmp(text, "yes") || !strcasecmp(text, "on"))
        return true;
    if (!strcasecmp(text, "false") || !strcasecmp(text, "no") || !strcasecmp(text, "off"))
        return false;
    config_reject(node, "expected true or false, got '%.60s'", text);
    return fallback;
}

int64_t config_duration_ns(ConfigNode *node, int64_t fallback_ns)
{
    if (!node)
        return fallback_ns;
    double seconds = config_real(node, 0);
    if (seconds > MAX_DURATION_SECONDS) {
        config_reject(node, "%s must be <= %.0f seconds (the limit)", node->name,
                      MAX_DURATION_SECONDS);
        return fallback_ns;
    }
    return seconds > 0 ? clock_later(1, llround(seconds * (double)NS_PER_SECOND)) : 0;
}

const char *config_nearest_key(const ConfigNode *node)
{
    Spelling spelling = {.typed = node->name};
    for (const KnownKey *key = node->parent->known_keys; key; key = key->next)
        spelling_consider(&spelling, key->name);
    return spelling.nearest;
}

static bool holds_referenced(const ConfigNode *node)
{
    CONFIG_EACH_CHILD (child, node)
        if (holds_referenced(child))
            return true;
    return node->referenced;
}

static void warn_of_unread(const ConfigNode *node)
{
    const char *nearest = config_nearest_key(node);
    if (nearest && config_name_is(node, nearest))
        config_warn(node, "the key is repeated; only the first one counts");
    else if (nearest)
        config_warn(node, "unknown key '%.60s' is ignored; did you mean '%s'?", node->name,
                    nearest);
    else if (!node->config->failed) /* after a fault, readers may not have asked for every key */
        config_warn(node, "unknown key '%.60s' is ignored", node->name);
}

static void warn_below(const ConfigNode *node)
{
    CONFIG_EACH_CHILD (child, node) {
        if (child->used)
            warn_below(child);
        else if (!holds_referenced(child))
            warn_of_unread(child);
    }
}

void config_warn_of_unread(Config *config)
{
    warn_below(config->root);
}
