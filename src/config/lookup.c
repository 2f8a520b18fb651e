#include "config/lookup.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "config/secret.h"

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
    if (!parent || child)
        return child;
    /* A mistyped --set may have made the section, as a repeatable key takes any ending. */
    Spelling spelling = {.typed = parent->name};
    CONFIG_EACH_CHILD (sibling, parent->line ? NULL : parent->parent)
        if (sibling != parent && sibling->line)
            spelling_consider(&spelling, sibling->name);
    if (spelling.nearest)
        config_reject(parent, "the key '%s' is missing in '%s'; did you mean '%s'?", name,
                      parent->name, spelling.nearest);
    else
        config_reject(parent, "the key '%s' is missing; add it", name);
    return NULL;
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
    bool is_secret = node->secret; /* then so are the values that it is made of */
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
            source->secret |= is_secret;
            node->secret |= source->secret;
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
        config_reject(node, "expected a single value, but found the key '%s' below it",
                      secret_free_name(node->first_child).text);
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

const char *config_input_path(ConfigNode *node)
{
    const char *path = config_string(node, "");
    if (node->line == 0 || path[0] == '/')
        return path;
    char *beside = memory_format("%.*s%s", file_directory_length(node->origin), node->origin, path);
    if (access(beside, F_OK) == 0)
        config_set_text(node, bytes_of(beside));
    free(beside);
    return config_string(node, "");
}

static const char *bare_number(ConfigNode *node, Quantity quantity)
{
    double value;
    char bare[32];
    if (quantity_parse(config_string(node, ""), quantity, &value)) {
        snprintf(bare, sizeof bare, "%.15g", value);
        config_set_text(node, bytes_of(bare));
    }
    return config_string(node, "");
}

uint64_t config_whole(ConfigNode *node, Quantity quantity, uint64_t fallback, uint64_t min,
                      uint64_t max)
{
    if (!node)
        return fallback;
    const char *typed = config_string(node, ""), *text = bare_number(node, quantity);
    bool negative = text[0] == '-';
    uint64_t value;
    if (!text_to_unsigned(text + (negative || text[0] == '+'), &value))
        config_reject(node, "expected a whole number such as %s, got '%.60s'",
                      quantity_examples(quantity), typed);
    else if (value < min || (negative && value))
        config_reject(node, "%s must be >= %" PRIu64 ", got %s", node->name, min, text);
    else if (value > max)
        config_reject(node, "%s must be <= %" PRIu64 " (the limit), got %s", node->name, max, text);
    else
        return value;
    return fallback;
}

double config_real(ConfigNode *node, Quantity quantity, double fallback)
{
    if (!node)
        return fallback;
    const char *text = bare_number(node, quantity);
    char *end;
    double value = strtod(text, &end);
    if (end != text && *end == '\0' && isfinite(value))
        return value;
    config_reject(node, "expected a number such as %s, with no comma, got '%.60s'",
                  quantity_examples(quantity), text);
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
    double seconds = config_real(node, QUANTITY_SECONDS, 0);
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

void config_refuse_misspelt(const ConfigNode *parent, const char *name)
{
    CONFIG_EACH_CHILD (node, parent) {
        const char *nearest = node->used ? NULL : config_nearest_key(node);
        if (nearest && strcmp(nearest, name) == 0 && !config_name_is(node, name))
            config_reject(node, "unknown key '%.60s'; did you mean '%s'?", node->name, name);
    }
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
    ShownName name = secret_free_name(node);
    ConfigNode key = config_key_alone(node);
    if (nearest && config_name_is(node, nearest))
        config_warn(&key, "the key is repeated; only the first one counts");
    else if (nearest)
        config_warn(&key, "unknown key '%s' is ignored; did you mean '%s'?", name.text, nearest);
    else if (node->config->failed) /* after a fault, readers may not have asked for every key */
        return;
    else if (node->follows_secret)
        config_warn(&key, "an unknown key after a secret is ignored; if it is part of the secret, "
                          "put that in quotes");
    else
        config_warn(&key, "unknown key '%s' is ignored%s", name.text,
                    strchr(name.text, ':') ? "; put a space after the colon" : "");
}

static const ConfigNode *find_required(const ConfigNode *node)
{
    const ConfigNode *found = node->must_be_read && !node->referenced ? node : NULL;
    CONFIG_EACH_CHILD (child, node)
        found = found ? found : find_required(child);
    return found;
}

static const ConfigNode *find_read(const ConfigNode *node, const char *name)
{
    const ConfigNode *found = node->parent && config_name_is(node, name) ? node : NULL;
    CONFIG_EACH_CHILD (child, node)
        found = found || !child->used ? found : find_read(child, name);
    return node->used ? found : NULL;
}

static void append_dotted_key(Buffer *out, const ConfigNode *node, const ConfigNode *renamed,
                              const char *new_name)
{
    if (node->parent->parent) {
        append_dotted_key(out, node->parent, renamed, new_name);
        buffer_put_u8(out, '.');
    }
    buffer_printf(out, "%s", node == renamed ? new_name : node->name);
}

/* `unread` is the first part of the required key that no reader knows. */
static void refuse_unread(const ConfigNode *unread, const ConfigNode *required)
{
    Spelling spelling = {.typed = unread->name};
    for (const KnownKey *key = unread->parent->known_keys; key; key = key->next)
        spelling_consider(&spelling, key->name);
    CONFIG_EACH_CHILD (sibling, unread->parent)
        if (sibling->used || holds_referenced(sibling))
            spelling_consider(&spelling, sibling->name);
    const ConfigNode *elsewhere = find_read(unread->config->root, required->name);
    Buffer advice = {0};
    if (spelling.nearest && !config_name_is(unread, spelling.nearest))
        append_dotted_key(&advice, required, unread, spelling.nearest);
    else if (elsewhere)
        append_dotted_key(&advice, elsewhere, NULL, NULL);
    ConfigNode key = config_key_alone(required);
    if (advice.size)
        config_reject(&key, "unknown key; did you mean '%s'?", buffer_text(&advice));
    else
        config_reject(&key, "unknown key; this run reads no '%s' there", unread->name);
    buffer_free(&advice);
}

static void warn_below(const ConfigNode *node)
{
    CONFIG_EACH_CHILD (child, node) {
        if (child->used)
            warn_below(child);
        else if (find_required(child))
            refuse_unread(child, find_required(child));
        else if (!holds_referenced(child))
            warn_of_unread(child);
    }
}

void config_warn_of_unread(Config *config)
{
    warn_below(config->root);
}
