#include "config/assign.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"

enum { MAX_KEY_BYTES = 1024 };

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

/* One part of a dotted key. */
typedef struct {
    Bytes name;
    size_t number; /* from 1; 0 if none is given */
    bool is_valid;
} KeyPart;

static KeyPart take_part(Bytes *rest)
{
    Bytes text = text_split(rest, '.'), index = text;
    KeyPart part = {.name = text_split(&index, '[')};
    part.is_valid = part.name.size && text_consists_of(part.name, NAME_CHARACTERS);
    if (part.name.size == text.size)
        return part;
    char *end = NULL;
    if (index.size)
        part.number = strtoul((const char *)index.data, &end, 10);
    part.is_valid &= part.number && end == (const char *)text.data + text.size - 1 && *end == ']';
    return part;
}

bool assignment_parse(Assignment *assignment, const char *flag, const char *text, Arena *arena,
                      Error *error)
{
    size_t length = strcspn(text, "=");
    Bytes key = text_trim((Bytes){(const uint8_t *)text, length});
    bool is_valid = text[length] && key.size && key.size <= MAX_KEY_BYTES;
    for (Bytes rest = key; is_valid && rest.size;)
        is_valid = take_part(&rest).is_valid;
    if (!is_valid)
        return error_set(error,
                         "%s: expected KEY=VALUE, with a key such as pipeline_depth, "
                         "connections.sessions or setup.node[2].name, where [1] is the first",
                         flag);
    *assignment = (Assignment){flag, arena_copy(arena, key), text + length + 1, NULL};
    return true;
}

/* `wanted` is the node that is added if the parent has none of its name. */
static ConfigNode *find_or_add(ConfigNode *parent, ConfigNode *wanted, size_t number)
{
    ConfigNode *found = NULL;
    size_t count = 0;
    CONFIG_EACH_CHILD (child, parent)
        if (config_name_is(child, wanted->name) && ++count == (number ? number : 1))
            found = child;
    if (count > 1 && number == 0)
        config_reject(wanted, "the config has '%s' %zu times there; choose one, as in %s[2]",
                      wanted->name, count, wanted->name);
    else if (!found && number > count + 1)
        config_reject(wanted, "the config has '%s' %zu time%s there", wanted->name, count,
                      count == 1 ? "" : "s");
    if (found)
        return found;
    parent->text = bytes_of("");
    config_append(parent, wanted);
    return wanted;
}

ConfigNode *config_assign(Config *config, Assignment assignment)
{
    char *place = memory_format("%s %s", assignment.flag, assignment.key);
    const char *origin = arena_copy(&config->arena, bytes_of(place));
    free(place);
    ConfigNode *node = config->root;
    for (Bytes rest = bytes_of(assignment.key); rest.size;) {
        KeyPart part = take_part(&rest);
        node = find_or_add(node, config_new_node(node, part.name, origin, 0), part.number);
    }
    config_replace_value(node, assignment.value, origin);
    node->must_be_read = true;
    return node;
}
