#include "config/tree.h"

#include <assert.h>
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "config/secret.h"

enum { MAX_KEPT_WARNINGS = 50, MAX_SEARCH_STEPS = 100000000, MAX_SHOWN_KEYS = 8 };

Config *config_create(const char *origin)
{
    Config *config = memory_zeroed(1, sizeof *config);
    config->root = arena_alloc(&config->arena, sizeof *config->root);
    *config->root = (ConfigNode){.config = config,
                                 .name = "",
                                 .text = bytes_of(""),
                                 .origin = arena_copy(&config->arena, bytes_of(origin)),
                                 .used = true};
    return config;
}

static void keep_warning(Config *config, const char *text)
{
    ConfigWarning *warning = arena_alloc(&config->arena, sizeof *warning);
    warning->text = arena_copy(&config->arena, bytes_of(text));
    *(config->last_warning ? &config->last_warning->next : &config->warnings) = warning;
    config->last_warning = warning;
}

static void duplicate_children(ConfigNode *parent, const ConfigNode *source)
{
    parent->first_child = parent->last_child = NULL;
    CONFIG_EACH_CHILD (child, source) {
        ConfigNode *copy = arena_alloc(&parent->config->arena, sizeof *copy);
        *copy = *child;
        copy->config = parent->config;
        config_append(parent, copy);
        duplicate_children(copy, child);
    }
}

Config *config_duplicate(const Config *source)
{
    Config *config = memory_zeroed(1, sizeof *config);
    *config = *source;
    config->arena = (Arena){0};
    config->root = arena_alloc(&config->arena, sizeof *config->root);
    *config->root = *source->root;
    config->root->config = config;
    duplicate_children(config->root, source->root);
    config->warnings = config->last_warning = NULL;
    for (const ConfigWarning *warning = source->warnings; warning; warning = warning->next)
        keep_warning(config, warning->text);
    return config;
}

void config_destroy(Config *config)
{
    if (config)
        arena_free(&config->arena);
    free(config);
}

static void append_key_path(Buffer *out, const ConfigNode *node, int keys_left)
{
    if (node->parent->parent && keys_left > 1) {
        append_key_path(out, node->parent, keys_left - 1);
        buffer_put_u8(out, '.');
    } else if (node->parent->parent) {
        buffer_printf(out, "...");
    }
    buffer_printf(out, "%s", secret_free_name(node).text);
}

const char *config_location(const ConfigNode *node)
{
    Buffer text = {0};
    buffer_printf(&text, "%s", node->origin);
    if (node->line)
        buffer_printf(&text, ":%u", node->line);
    if (node->line && node->parent) {
        buffer_printf(&text, ": ");
        append_key_path(&text, node, MAX_SHOWN_KEYS);
    }
    const char *location = arena_copy(&node->config->arena, buffer_bytes(&text));
    buffer_free(&text);
    return location;
}

const char *config_advise_on_spaces(Bytes text)
{
    return text.size && memmem(text.data, text.size, "\xc2\xa0", 2)
               ? "; there is a no-break space in it, as in text from a web page: type a plain one"
               : "";
}

static void describe(Error *out, const ConfigNode *node, const char *format, va_list arguments)
{
    if (strchr(format, '%') && secret_is_in_value(node))
        error_set(out, "this cannot be used, and is not shown because it may hold a secret; check "
                       "its quotes, its indentation and the space after each colon");
    else
        vsnprintf(out->text, sizeof out->text, format, arguments);
    const char *advice = config_advise_on_spaces(bytes_of(node->name ? node->name : ""));
    if (!advice[0] && !node->secret)
        advice = config_advise_on_spaces(node->text);
    size_t length = strlen(out->text);
    snprintf(out->text + length, sizeof out->text - length, "%s", advice);
    error_prefix(out, "%s", config_location(node));
}

bool config_reject(const ConfigNode *node, const char *format, ...)
{
    if (node->config->failed)
        return false;
    node->config->failed = true;
    va_list arguments;
    va_start(arguments, format);
    describe(&node->config->error, node, format, arguments);
    va_end(arguments);
    return false;
}

void config_warn(const ConfigNode *node, const char *format, ...)
{
    Config *config = node->config;
    if (++config->warning_count > MAX_KEPT_WARNINGS)
        return;
    Error message;
    va_list arguments;
    va_start(arguments, format);
    describe(&message, node, format, arguments);
    va_end(arguments);
    keep_warning(config, message.text);
}

static int fold(char character)
{
    return character == '-' ? '_' : tolower((unsigned char)character);
}

bool config_name_starts_with(const ConfigNode *node, const char *prefix)
{
    for (const char *name = node->name; *prefix; name++, prefix++)
        if (fold(*name) != fold(*prefix))
            return false;
    return true;
}

bool config_name_is(const ConfigNode *node, const char *name)
{
    return config_name_starts_with(node, name) && node->name[strlen(name)] == '\0';
}

/* A copy owned by the config, or "" once the config holds too much. */
static Bytes keep_text(const ConfigNode *node, Bytes text)
{
    Config *config = node->config;
    config->text_bytes += text.size;
    if (text.size > CONFIG_MAX_VALUE_BYTES)
        config_reject(node, "the value is larger than the limit of %d MiB",
                      CONFIG_MAX_VALUE_BYTES >> 20);
    else if (config->text_bytes > CONFIG_MAX_TOTAL_BYTES)
        config_reject(node,
                      "with aliases and references expanded, the config passes the limit of %d MiB",
                      CONFIG_MAX_TOTAL_BYTES >> 20);
    else if (text.size)
        return (Bytes){(const uint8_t *)arena_copy(&config->arena, text), text.size};
    return bytes_of("");
}

static void count_node(const ConfigNode *node)
{
    if (++node->config->node_count > CONFIG_MAX_NODES)
        config_reject(node, "with aliases expanded, the config passes the limit of %d elements",
                      CONFIG_MAX_NODES);
}

ConfigNode *config_new_node(ConfigNode *parent, Bytes name, const char *origin, uint32_t line)
{
    ConfigNode *node = arena_alloc(&parent->config->arena, sizeof *node);
    *node = (ConfigNode){.config = parent->config,
                         .name = "",
                         .text = bytes_of(""),
                         .origin = origin,
                         .line = line,
                         .depth = parent->depth + 1,
                         .parent = parent};
    node->name = (const char *)keep_text(node, name).data;
    node->secret = parent->secret || secret_is_key(node->name);
    count_node(node);
    if (node->depth > CONFIG_MAX_DEPTH)
        config_reject(node, "nesting is deeper than the limit of %d levels", CONFIG_MAX_DEPTH);
    return node;
}

void config_append(ConfigNode *parent, ConfigNode *child)
{
    assert(child->config == parent->config && child != parent->last_child);
    const ConfigNode *last = parent->last_child;
    child->follows_secret |= last && child->line && last->line == child->line &&
                             last->origin == child->origin &&
                             (last->secret || last->follows_secret);
    child->parent = parent;
    child->next = NULL;
    *(parent->last_child ? &parent->last_child->next : &parent->first_child) = child;
    parent->last_child = child;
}

void config_set_text(ConfigNode *node, Bytes text)
{
    node->text = keep_text(node, text);
}

void config_set_attribute(ConfigNode *node, const char *name, const char *value)
{
    ConfigAttribute *attribute = arena_alloc(&node->config->arena, sizeof *attribute);
    attribute->name = (const char *)keep_text(node, bytes_of(name)).data;
    attribute->value = (const char *)keep_text(node, bytes_of(value)).data;
    attribute->next = node->attributes;
    node->attributes = attribute;
    count_node(node);
}

void config_copy_content(ConfigNode *node, const ConfigNode *source)
{
    node->secret |= source->secret;
    config_set_text(node, source->text);
    for (const ConfigAttribute *attribute = source->attributes; attribute;
         attribute = attribute->next)
        config_set_attribute(node, attribute->name, attribute->value);
    CONFIG_EACH_CHILD (child, source) {
        if (node->config->failed)
            return;
        config_append_copy(node, child, child->name);
    }
}

ConfigNode *config_append_copy(ConfigNode *parent, const ConfigNode *source, const char *name)
{
    ConfigNode *copy = config_new_node(parent, bytes_of(name), source->origin, source->line);
    config_append(parent, copy);
    config_copy_content(copy, source);
    return copy;
}

void config_remove_children(ConfigNode *parent, bool (*matches)(const ConfigNode *child))
{
    ConfigNode *child = parent->first_child;
    parent->first_child = parent->last_child = NULL;
    while (child) {
        ConfigNode *next = child->next;
        if (!matches(child))
            config_append(parent, child);
        child = next;
    }
}

void config_replace_value(ConfigNode *node, const char *value, const char *origin)
{
    node->origin = origin;
    node->line = 0;
    node->first_child = node->last_child = NULL;
    node->attributes = NULL;
    node->expanded = true;
    config_set_text(node, bytes_of(value));
}

void config_override(Config *config, const char *dotted_key, const char *value, const char *flag)
{
    ConfigNode *node = config->root;
    const char *origin = arena_copy(&config->arena, bytes_of(flag));
    for (Bytes rest = bytes_of(dotted_key); rest.size;) {
        ConfigNode *fresh = config_new_node(node, text_split(&rest, '.'), origin, 0);
        ConfigNode *existing = config_find(node, fresh->name);
        if (!existing)
            config_append(node, fresh);
        node = existing ? existing : fresh;
    }
    config_replace_value(node, value, origin);
}

const char *config_attribute(const ConfigNode *node, const char *name)
{
    for (const ConfigAttribute *attribute = node->attributes; attribute;
         attribute = attribute->next)
        if (strcmp(attribute->name, name) == 0)
            return attribute->value;
    return NULL;
}

ConfigNode *config_find(const ConfigNode *parent, const char *name)
{
    CONFIG_EACH_CHILD (child, parent) {
        if (!config_search_step(child))
            break;
        if (config_name_is(child, name))
            return child;
    }
    return NULL;
}

bool config_search_step(const ConfigNode *node)
{
    return ++node->config->search_steps <= MAX_SEARCH_STEPS ||
           config_reject(node, "merging and ${...} references pass the limit of %d comparisons",
                         MAX_SEARCH_STEPS);
}

void config_add_file(Config *config, const char *path)
{
    ConfigFile *file = arena_alloc(&config->arena, sizeof *file);
    *file = (ConfigFile){.path = path, .next = config->files};
    config->files = file;
}

bool config_has_file(const Config *config, const char *path)
{
    for (const ConfigFile *file = config->files; file; file = file->next)
        if (file_is_same(path, file->path))
            return true;
    return false;
}
