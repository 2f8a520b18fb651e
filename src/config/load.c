#include "config/load.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "config/secret.h"
#include "config/syntax.h"

static bool has_extension(const char *path, const char *extension)
{
    return strcasecmp(file_extension(path), extension) == 0;
}

static bool is_xml(const char *path, Bytes content)
{
    if (has_extension(path, ".yaml") || has_extension(path, ".yml"))
        return false;
    Bytes byte_order_mark = bytes_of("\xef\xbb\xbf");
    if (bytes_start_with(content, byte_order_mark))
        content = bytes_after(content, byte_order_mark.size);
    return has_extension(path, ".xml") || bytes_start_with(text_trim(content), bytes_of("<"));
}

static void parse_into(ConfigNode *root, Bytes content)
{
    if (is_xml(root->origin, content))
        config_parse_xml(root, text_trim(content).size ? content : bytes_of("<empty/>"));
    else
        config_parse_yaml(root, content);
}

static void read_into(ConfigNode *root)
{
    Config *config = root->config;
    config_add_file(config, root->origin);

    Buffer content = {0};
    if (!file_read(root->origin, CONFIG_MAX_TOTAL_BYTES, &content, &config->error))
        config->failed = true;
    else
        parse_into(root, buffer_bytes(&content));
    buffer_free(&content);
}

/* For another tree, in the same config but outside its root. */
static ConfigNode *new_root(Config *config, const char *origin)
{
    ConfigNode *root = arena_alloc(&config->arena, sizeof *root);
    *root = (ConfigNode){.config = config, .name = "", .text = bytes_of(""), .origin = origin};
    return root;
}

static ConfigNode *read_other_file(Config *config, const char *path)
{
    ConfigNode *root = new_root(config, arena_copy(&config->arena, bytes_of(path)));
    read_into(root);
    return root;
}

ConfigNode *config_parse_beside(Config *config, const char *origin, Bytes text)
{
    ConfigNode *root = new_root(config, origin);
    parse_into(root, text);
    return root;
}

/* ---- Merging fragments ---- */

static bool is_directive(const char *attribute)
{
    static const char *const DIRECTIVES[] = {"replace", "remove", "from_env",
                                             "from_zk", "incl",   "optional"};
    for (size_t i = 0; i < COUNT_OF(DIRECTIVES); i++)
        if (strcmp(attribute, DIRECTIVES[i]) == 0)
            return true;
    return false;
}

static bool has_attributes_of(const ConfigNode *node, const ConfigNode *other)
{
    for (const ConfigAttribute *wanted = other->attributes; wanted; wanted = wanted->next) {
        const char *value = config_attribute(node, wanted->name);
        if (!config_search_step(node) ||
            (!is_directive(wanted->name) && (!value || strcmp(value, wanted->value) != 0)))
            return false;
    }
    return true;
}

/* While a fragment is merged, `used` marks the elements that have found their partner. */
static ConfigNode *find_partner(const ConfigNode *parent, const ConfigNode *wanted)
{
    CONFIG_EACH_CHILD (child, parent) {
        if (!config_search_step(child))
            break;
        if (!child->used && config_name_is(child, wanted->name) &&
            has_attributes_of(child, wanted) && has_attributes_of(wanted, child))
            return child;
    }
    return NULL;
}

static bool is_marked_removed(const ConfigNode *node)
{
    return config_attribute(node, "remove") != NULL;
}

static void merge_children(ConfigNode *parent, const ConfigNode *fragment);

static void merge_element(ConfigNode *node, const ConfigNode *newer)
{
    bool has_new_value = text_trim(newer->text).size || config_attribute(newer, "from_env") ||
                         config_attribute(newer, "incl");
    if (has_new_value || config_attribute(newer, "replace") || is_marked_removed(newer)) {
        node->first_child = node->last_child = NULL;
        node->attributes = NULL;
        node->origin = newer->origin;
        node->line = newer->line;
        config_copy_content(node, newer);
        return;
    }
    if (newer->first_child)
        node->text = bytes_of("");
    merge_children(node, newer);
}

static void merge_children(ConfigNode *parent, const ConfigNode *fragment)
{
    CONFIG_EACH_CHILD (newer, fragment) {
        if (is_marked_removed(newer) && config_attribute(newer, "replace"))
            config_reject(newer, "has both 'remove' and 'replace'; keep one");
        if (parent->config->failed)
            return;
        ConfigNode *node = find_partner(parent, newer);
        if (node)
            merge_element(node, newer);
        else
            node = config_append_copy(parent, newer, newer->name);
        node->used = true;
    }
    CONFIG_EACH_CHILD (child, parent)
        child->used = false;
    config_remove_children(parent, is_marked_removed);
}

static int is_fragment(const struct dirent *entry)
{
    const char *name = entry->d_name;
    return name[0] != '.' && (has_extension(name, ".xml") || has_extension(name, ".conf") ||
                              has_extension(name, ".yaml") || has_extension(name, ".yml"));
}

static void merge_directory(Config *config, const char *directory)
{
    struct dirent **entries;
    int count = scandir(directory, &entries, is_fragment, alphasort);
    if (count < 0) {
        if (errno != ENOENT && errno != ENOTDIR && errno != ENAMETOOLONG)
            config_reject(config->root, "cannot read %s: %s", directory, strerror(errno));
        return;
    }
    for (int i = 0; i < count; i++) {
        char *path = memory_format("%s%s", directory, entries[i]->d_name);
        if (!config->failed)
            merge_children(config->root, read_other_file(config, path));
        free(path);
        free(entries[i]);
    }
    free(entries);
}

static void merge_fragments(Config *config, const char *path)
{
    char *own = memory_format("%.*s.d/", (int)(file_extension(path) - path), path);
    char *common = memory_format("%.*sconf.d/", file_directory_length(path), path);
    int order = strcmp(own, common);
    merge_directory(config, order < 0 ? own : common);
    if (order != 0)
        merge_directory(config, order < 0 ? common : own);
    free(own);
    free(common);
}

/* ---- from_env and incl ---- */

static bool is_upper_case_name(const char *name)
{
    return name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")] == '\0';
}

static void drop_if_optional(ConfigNode *node, const char *what, const char *name)
{
    ConfigNode key = config_key_alone(node);
    /* The secret itself may stand where its name belongs. */
    bool hides_name = node->secret && !is_upper_case_name(name);
    if (config_attribute(node, "optional"))
        config_set_attribute(node, "remove", "");
    else
        config_reject(&key, "%s '%s' is not set; set it, or add the attribute 'optional'", what,
                      hides_name ? "(hidden)" : name);
}

static void fill_from_environment(ConfigNode *node, const char *variable)
{
    bool has_content = text_trim(node->text).size || node->first_child;
    const char *value = getenv(variable);
    if (has_content && !config_attribute(node, "replace")) {
        config_reject(node, "has both from_env and a value; add the attribute 'replace' to make "
                            "the value a default");
    } else if (value) {
        node->first_child = node->last_child = NULL;
        node->expanded = true;
        node->secret |= secret_is_variable(variable);
        config_set_text(node, bytes_of(value));
    } else if (!has_content) {
        drop_if_optional(node, "the environment variable", variable);
    }
}

static void fill_from_include(ConfigNode *node, const char *name, const ConfigNode *includes)
{
    const ConfigNode *source = config_find(includes, name);
    if (!source) {
        drop_if_optional(node, "in the file named by include_from, the element", name);
        return;
    }
    if (config_attribute(node, "replace"))
        node->first_child = node->last_child = NULL;
    config_copy_content(node, source);
}

static void substitute(ConfigNode *node, const ConfigNode *includes)
{
    const char *included = config_attribute(node, "incl");
    if (included)
        fill_from_include(node, included, includes);
    const char *variable = config_attribute(node, "from_env");
    if (variable)
        fill_from_environment(node, variable);
    if (config_attribute(node, "from_zk"))
        config_reject(node, "from_zk is not supported; write the value here or use from_env");
    CONFIG_EACH_CHILD (child, node)
        if (!node->config->failed)
            substitute(child, includes);
    config_remove_children(node, is_marked_removed);
}

static bool is_include_from(const ConfigNode *node)
{
    return config_name_is(node, "include_from");
}

static const ConfigNode *read_includes(Config *config)
{
    ConfigNode *node = config_find(config->root, "include_from");
    if (!node)
        return NULL;
    substitute(node, NULL);
    config_remove_children(config->root, is_include_from);
    Bytes path = text_trim(node->text);
    return path.size && !config->failed ? read_other_file(config, arena_copy(&config->arena, path))
                                        : NULL;
}

Config *config_load(const char *path)
{
    Config *config = config_create(path);
    read_into(config->root);
    if (!config->failed)
        merge_fragments(config, path);
    if (!config->failed)
        substitute(config->root, read_includes(config));
    return config;
}
