#include "config/tree.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"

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
    buffer_printf(out, "%.60s", node->name);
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

static void describe(Error *out, const ConfigNode *node, const char *format, va_list arguments)
{
    vsnprintf(out->text, sizeof out->text, format, arguments);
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

    ConfigWarning *warning = arena_alloc(&config->arena, sizeof *warning);
    warning->text = arena_copy(&config->arena, bytes_of(message.text));
    *(config->last_warning ? &config->last_warning->next : &config->warnings) = warning;
    config->last_warning = warning;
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
    count_node(node);
    if (node->depth > CONFIG_MAX_DEPTH)
        config_reject(node, "nesting is deeper than the limit of %d levels", CONFIG_MAX_DEPTH);
    return node;
}

void config_append(ConfigNode *parent, ConfigNode *child)
{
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
    node->origin = origin;
    node->line = 0;
    node->first_child = node->last_child = NULL;
    node->attributes = NULL;
    node->expanded = true;
    config_set_text(node, bytes_of(value));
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
