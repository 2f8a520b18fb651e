#include "workload/setup_spec.h"

#include <inttypes.h>

#include "base/text.h"
#include "config/lookup.h"
#include "workload/names.h"

enum { DEFAULT_REPEAT = 1, DEFAULT_USE_REMOVE_RECURSIVE = true };

const ConfigDefault SETUP_DEFAULTS[] = {
    {"repeat", .number = DEFAULT_REPEAT},
    {"use_remove_recursive", .number = DEFAULT_USE_REMOVE_RECURSIVE},
    {0}};

typedef struct {
    SetupSpec *spec;
    PathSets *sets;
    SetupNode *top; /* the parent of the config's roots */
} SetupReader;

bool setup_node_has_constant_child(const SetupNode *node, Bytes name)
{
    const SetupNode *found;
    HASH_FIND(hh, node->constant_children, name.data, name.size, found);
    return found != NULL;
}

bool setup_spec_covers_parent(const SetupSpec *spec, Bytes path)
{
    for (size_t end = 2; end < path.size; end++)
        if (path.data[end] == '/' &&
            setup_node_has_constant_child(&spec->top, (Bytes){path.data + 1, end - 1}))
            return true;
    return false;
}

/* People write "/name" as often as "name". */
static Bytes without_outer_slashes(Bytes name)
{
    while (name.size && name.data[0] == '/')
        name = bytes_after(name, 1);
    while (name.size && name.data[name.size - 1] == '/')
        name.size--;
    return name;
}

static void read_constant_name(SetupNode *node, SetupNode *parent, ConfigNode *key, bool is_root)
{
    Bytes name = without_outer_slashes(bytes_of(config_string(key, "")));
    node->name = (StringGetter){name.data, {(uint32_t)name.size, (uint32_t)name.size}};
    const char *fault = path_fault(name);
    if (name.size == 0)
        config_reject(key, is_root
                               ? "an empty root name would wipe the whole server; give it a name"
                               : "a node's name must not be empty");
    else if (fault)
        config_reject(key, "'%.*s' cannot be a node's name: %s", BYTES_SHOWN(name), fault);
    else if (is_root && root_name_is_system(name))
        config_reject(key,
                      "/%.*s is reserved for the server and must not be wiped; choose another root",
                      BYTES_SHOWN(name));
    else if (setup_node_has_constant_child(parent, name))
        config_reject(key, "there is already a node named '%.*s' here; merge the two",
                      BYTES_SHOWN(name));
    else
        HASH_ADD_KEYPTR(hh, parent->constant_children, name.data, name.size, node);
}

static void read_repeat(SetupNode *node, ConfigNode *source)
{
    ConfigNode *key = config_child(source, "repeat");
    node->repeat = config_unsigned(key, DEFAULT_REPEAT, 1, MAX_SETUP_NODES);
    uint64_t available = name_count(node->name.length.min, node->name.length.max);
    if (key && node->name.constant)
        config_reject(key,
                      "Repeating node creation for key '%s', but name is not randomly generated; "
                      "give it a random_string name or remove 'repeat'",
                      source->name);
    else if (key && node->repeat > available)
        config_reject(key,
                      "there are only %" PRIu64 " names of that size; make the random name longer",
                      available);
}

static void read_children(SetupReader *reader, SetupNode *parent, ConfigNode *source,
                          uint64_t copies, bool is_random);

static void read_node(SetupReader *reader, SetupNode *parent, ConfigNode *source, uint64_t copies,
                      bool is_random)
{
    SetupSpec *spec = reader->spec;
    bool is_root = parent == &spec->top;
    SetupNode *node = arena_alloc(&source->config->arena, sizeof *node);
    *(parent->last_child ? &parent->last_child->next : &parent->first_child) = node;
    parent->last_child = node;
    node->source = source;

    config_expect_section(source);
    ConfigNode *name = config_required(source, "name");
    node->name = string_getter_read(name, 1, MAX_NAME_BYTES);
    if (name && node->name.constant)
        read_constant_name(node, parent, name, is_root);
    node->data = string_getter_read(config_child(source, "data"), 0, MAX_VALUE_BYTES);
    read_repeat(node, source);

    is_random = is_random || !node->name.constant;
    node->tag = path_sets_read_tag(reader->sets, config_child(source, "tag"));
    if (node->tag) {
        node->tag->in_setup = true;
        node->tag->has_random_names |= is_random;
    }

    copies *= node->repeat;
    spec->node_count += copies;
    spec->root_bytes += is_root ? copies * node->name.length.max : 0;
    if (spec->node_count > MAX_SETUP_NODES) {
        config_reject(source, "the setup passes the limit of %" PRIu64 " nodes; lower 'repeat'",
                      MAX_SETUP_NODES);
        copies = 1;
    }
    read_children(reader, node, source, copies, is_random);
}

static void read_children(SetupReader *reader, SetupNode *parent, ConfigNode *source,
                          uint64_t copies, bool is_random)
{
    CONFIG_EACH_PREFIXED (child, source, "node")
        read_node(reader, parent, child, copies, is_random);
}

static void read_sections(SetupReader *reader, ConfigNode *holder)
{
    CONFIG_EACH_NAMED (section, holder, "setup") {
        config_expect_section(section);
        bool *allow = &reader->spec->allow_remove_recursive;
        *allow = config_boolean(config_child(section, "use_remove_recursive"), *allow);
        read_children(reader, reader->top, section, 1, false);
    }
}

static SetupNode *add_private_root(SetupSpec *spec, Config *config, const char *path)
{
    Bytes name = without_outer_slashes(bytes_of(path));
    SetupNode *node = arena_alloc(&config->arena, sizeof *node);
    *node = (SetupNode){.source = config->root,
                        .name = {name.data, {(uint32_t)name.size, (uint32_t)name.size}},
                        .data = string_getter_read(NULL, 0, 0),
                        .repeat = 1};
    spec->top.first_child = spec->top.last_child = node;
    spec->node_count = 1;
    HASH_ADD_KEYPTR(hh, spec->top.constant_children, name.data, name.size, node);
    return node;
}

void setup_spec_read(SetupSpec *spec, Config *config, PathSets *sets)
{
    *spec = (SetupSpec){.allow_remove_recursive =
                            config_boolean(config_child(config->root, "use_remove_recursive"),
                                           DEFAULT_USE_REMOVE_RECURSIVE)};
    SetupReader reader = {spec, sets,
                          sets->private_root ? add_private_root(spec, config, sets->private_root)
                                             : &spec->top};
    read_sections(&reader, config->root);
    CONFIG_EACH_NAMED (generator, config->root, "generator")
        read_sections(&reader, generator);
}

static void free_indexes(SetupNode *node)
{
    HASH_CLEAR(hh, node->constant_children);
    for (SetupNode *child = node->first_child; child; child = child->next)
        free_indexes(child);
}

void setup_spec_free(SetupSpec *spec)
{
    free_indexes(&spec->top);
}
