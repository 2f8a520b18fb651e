/* YAML to the tree: duplicate keys are all kept, and a sequence repeats its key. */
#include <yaml.h>

#include "base/hash_map.h"
#include "base/text.h"
#include "config/syntax.h"

/* The elements that an anchored value became: `count` siblings from `first` on. */
typedef struct {
    const ConfigNode *first;
    size_t count;
    UT_hash_handle hh;
} Anchor;

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    Bytes content;
    ConfigNode *root;
    Anchor *anchors;
    uint32_t nesting;
} YamlReader;

static bool reject_at(YamlReader *reader, size_t line, const char *problem, const char *detail)
{
    ConfigNode place = {
        .config = reader->root->config, .origin = reader->root->origin, .line = (uint32_t)line};
    return config_reject(&place, "%s%s", problem, detail);
}

static uint32_t event_line(const YamlReader *reader)
{
    return (uint32_t)reader->event.start_mark.line + 1;
}

/* `index` counts from 0, as libyaml's marks do. */
static Bytes content_line(const YamlReader *reader, size_t index)
{
    Bytes rest = reader->content;
    for (; index && rest.size; index--)
        text_split(&rest, '\n');
    return rest.size ? text_split(&rest, '\n') : bytes_of("");
}

/* Names what libyaml's words do not. It quotes nothing, as the line may hold a secret. */
static const char *advise_on_syntax(const YamlReader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    Bytes line = content_line(reader, parser->problem_mark.line);
    if (memmem(line.data, line.size, "```", 3))
        return "; remove the ``` lines of the Markdown around it";
    const char *advice = config_advise_on_spaces(line);
    if (!advice[0] && parser->context)
        advice = config_advise_on_spaces(content_line(reader, parser->context_mark.line));
    if (advice[0] || !parser->problem || !strstr(parser->problem, "cannot start any token"))
        return advice;
    return memchr(line.data, '\t', line.size)
               ? "; indent with spaces, not tabs"
               : "; put a value that starts with @, % or ` in quotes";
}

static bool reject_syntax(YamlReader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    size_t line = parser->problem_mark.line + 1;
    Error detail;
    if (parser->error == YAML_READER_ERROR) {
        for (size_t i = 0; i < parser->problem_offset && i < reader->content.size; i++)
            line += reader->content.data[i] == '\n';
        error_set(&detail, "%s; save the file as UTF-8 text", parser->problem);
    } else if (parser->context) {
        error_set(&detail, "%s (%s from line %zu)%s", parser->problem, parser->context,
                  parser->context_mark.line + 1, advise_on_syntax(reader));
    } else {
        error_set(&detail, "%s%s", parser->problem ? parser->problem : "out of memory",
                  advise_on_syntax(reader));
    }
    return reject_at(reader, line, "bad YAML: ", detail.text);
}

static bool advance(YamlReader *reader)
{
    yaml_event_delete(&reader->event);
    return !reader->root->config->failed &&
           (yaml_parser_parse(&reader->parser, &reader->event) || reject_syntax(reader));
}

static Bytes scalar_bytes(const yaml_event_t *event)
{
    return (Bytes){event->data.scalar.value, event->data.scalar.length};
}

static bool is_null(const yaml_event_t *event)
{
    static const char *const SPELLINGS[] = {"", "~", "null", "Null", "NULL"};
    for (size_t i = 0; i < COUNT_OF(SPELLINGS); i++)
        if (bytes_equal(scalar_bytes(event), bytes_of(SPELLINGS[i])))
            return event->data.scalar.plain_implicit;
    return false;
}

static const char *copy_anchor_name(YamlReader *reader)
{
    const yaml_event_t *event = &reader->event;
    const yaml_char_t *name = NULL;
    if (event->type == YAML_SCALAR_EVENT)
        name = event->data.scalar.anchor;
    else if (event->type == YAML_SEQUENCE_START_EVENT)
        name = event->data.sequence_start.anchor;
    else if (event->type == YAML_MAPPING_START_EVENT)
        name = event->data.mapping_start.anchor;
    return name ? arena_copy(&reader->root->config->arena, bytes_of((const char *)name)) : NULL;
}

static void remember_anchor(YamlReader *reader, const char *name, const ConfigNode *first)
{
    Anchor *anchor;
    HASH_FIND_STR(reader->anchors, name, anchor);
    if (!anchor) {
        anchor = arena_alloc(&reader->root->config->arena, sizeof *anchor);
        HASH_ADD_KEYPTR(hh, reader->anchors, name, strlen(name), anchor);
    }
    anchor->first = first;
    for (anchor->count = 0; first; first = first->next)
        anchor->count++;
}

static void expand_alias(YamlReader *reader, ConfigNode *parent, const char *key)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    Anchor *anchor;
    HASH_FIND_STR(reader->anchors, name, anchor);
    if (!anchor) {
        /* The name is not shown, as it may be a password that starts with a star. */
        reject_at(reader, event_line(reader), "bad YAML: no finished anchor for the alias",
                  "; put a value that starts with * in quotes");
        return;
    }
    const ConfigNode *source = anchor->first;
    for (size_t i = 0; i < anchor->count && !parent->config->failed; i++, source = source->next)
        config_append_copy(parent, source, key)->line = event_line(reader);
}

static ConfigNode *add_element(ConfigNode *parent, const char *key, uint32_t line)
{
    ConfigNode *node = config_new_node(parent, bytes_of(key), parent->origin, line);
    config_append(parent, node);
    return node;
}

static void read_mapping(YamlReader *reader, ConfigNode *node);

/* Appends the value at the current event to `parent`, as one or more elements named `key`. */
static void read_value(YamlReader *reader, ConfigNode *parent, const char *key, uint32_t line)
{
    if (++reader->nesting > 2 * CONFIG_MAX_DEPTH) { /* a level may be a map within a sequence */
        config_reject(add_element(parent, key, line),
                      "nesting is deeper than the limit of %d levels", CONFIG_MAX_DEPTH);
        return;
    }
    const char *anchor_name = copy_anchor_name(reader);
    const ConfigNode *before = parent->last_child;
    if (reader->event.type == YAML_ALIAS_EVENT) {
        expand_alias(reader, parent, key);
    } else if (reader->event.type == YAML_MAPPING_START_EVENT) {
        read_mapping(reader, add_element(parent, key, line));
    } else if (reader->event.type == YAML_SEQUENCE_START_EVENT) {
        while (advance(reader) && reader->event.type != YAML_SEQUENCE_END_EVENT)
            read_value(reader, parent, key, event_line(reader));
        if (parent->last_child == before)
            add_element(parent, key, line);
    } else {
        ConfigNode *node = add_element(parent, key, line);
        if (!is_null(&reader->event))
            config_set_text(node, scalar_bytes(&reader->event));
    }
    if (anchor_name)
        remember_anchor(reader, anchor_name, before ? before->next : parent->first_child);
    reader->nesting--;
}

/* `<<: *defaults` supplies the keys that the map itself lacks. */
static void merge_defaults(ConfigNode *node, const ConfigNode *defaults)
{
    ConfigNode missing = *node;
    missing.first_child = missing.last_child = NULL;
    CONFIG_EACH_CHILD (child, defaults)
        if (!node->config->failed && !config_find(node, child->name))
            config_append_copy(&missing, child, child->name);
    for (ConfigNode *child = missing.first_child, *next; child; child = next) {
        next = child->next;
        config_append(node, child);
    }
}

static void apply_special_key(ConfigNode *node, const ConfigNode *pair)
{
    if (strcmp(pair->name, "<<") == 0)
        merge_defaults(node, pair);
    else if (pair->first_child)
        config_reject(pair, "expected a single value");
    else if (pair->name[0] == '@')
        config_set_attribute(node, pair->name + 1, (const char *)pair->text.data);
    else if (node->text.size)
        config_reject(pair, "the element already has a text; keep one");
    else
        config_set_text(node, pair->text);
}

static void read_mapping(YamlReader *reader, ConfigNode *node)
{
    ConfigNode *special = NULL; /* stands in for `node` as the parent of @name, #text and << */
    while (advance(reader) && reader->event.type != YAML_MAPPING_END_EVENT) {
        uint32_t line = event_line(reader);
        if (reader->event.type != YAML_SCALAR_EVENT) {
            reject_at(reader, line, "bad YAML: a key must be plain text",
                      "; if this is a {{ template }}, render it first");
            return;
        }
        const char *key = arena_copy(&node->config->arena, scalar_bytes(&reader->event));
        bool is_special = key[0] == '@' || strcmp(key, "#text") == 0 || strcmp(key, "<<") == 0;
        if (is_special && !special) {
            special = arena_alloc(&node->config->arena, sizeof *special);
            *special = *node;
            special->first_child = special->last_child = NULL;
        }
        if (advance(reader))
            read_value(reader, is_special ? special : node, key, line);
    }
    CONFIG_EACH_CHILD (pair, special)
        apply_special_key(node, pair);
}

static void read_stream(YamlReader *reader)
{
    bool has_content = false;
    while (advance(reader) && reader->event.type != YAML_STREAM_END_EVENT) {
        yaml_event_type_t type = reader->event.type;
        if (type == YAML_STREAM_START_EVENT || type == YAML_DOCUMENT_START_EVENT ||
            type == YAML_DOCUMENT_END_EVENT ||
            (type == YAML_SCALAR_EVENT && is_null(&reader->event)))
            continue;
        if (has_content) {
            ConfigNode place = {.config = reader->root->config,
                                .origin = reader->root->origin,
                                .line = event_line(reader)};
            config_warn(&place, "only the first YAML document is read; the rest is ignored");
            return;
        }
        has_content = true;
        const char *advice = config_advise_on_spaces(content_line(reader, event_line(reader) - 1));
        if (type == YAML_MAPPING_START_EVENT)
            read_mapping(reader, reader->root);
        else
            reject_at(reader, event_line(reader), "expected settings in the form 'key: value'",
                      advice[0]
                          ? advice
                          : "; put a plain space after each colon, and # before a title or note");
    }
}

void config_parse_yaml(ConfigNode *root, Bytes content)
{
    YamlReader reader = {.content = content, .root = root};
    if (!yaml_parser_initialize(&reader.parser))
        memory_require(NULL);
    yaml_parser_set_input_string(&reader.parser, content.data, content.size);
    read_stream(&reader);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    HASH_CLEAR(hh, reader.anchors);

    /* People who come from the XML form often keep its root element. */
    ConfigNode *only = root->first_child;
    if (only && !only->next && config_name_is(only, "clickhouse")) {
        root->first_child = only->first_child;
        root->last_child = only->last_child;
        CONFIG_EACH_CHILD (child, root)
            child->parent = root;
    }
}
