#include "workload/request_spec.h"

#include <inttypes.h>
#include <strings.h>

#include "base/text.h"
#include "config/lookup.h"
#include "config/secret.h"
#include "workload/entry_name.h"

enum { MAX_DESCRIBED_ENTRIES = 40, ENTRY_OVERHEAD_BYTES = 64 };

enum { DEFAULT_WEIGHT = 1, DEFAULT_NAME_LENGTH = 5 };
#define DEFAULT_SYNC_PATH "/"

const ConfigDefault REQUEST_DEFAULTS[] = {{"weight", .number = DEFAULT_WEIGHT},
                                          {"name_length", .number = DEFAULT_NAME_LENGTH},
                                          {"ephemeral", .number = false},
                                          {"sequential", .number = false},
                                          {"zipf", .number = 0},
                                          {"watch_probability", .number = 0},
                                          {"remove_factor", .number = 0},
                                          {"sync.path", .text = DEFAULT_SYNC_PATH},
                                          {0}};

typedef struct {
    const char *key; /* an entry's key starts with it */
    OpKind kind;
    /* Reads the settings that only this kind has. May be NULL. */
    void (*read)(RequestSpec *spec, ConfigNode *node, PathSets *sets);
} Generator;

static void read_create(RequestSpec *spec, ConfigNode *node, PathSets *sets);
static void read_set(RequestSpec *spec, ConfigNode *node, PathSets *sets);
static void read_multi(RequestSpec *spec, ConfigNode *node, PathSets *sets);

static const Generator GENERATORS[] = {
    {"create", KIND_CREATE, read_create},
    {"set", KIND_SET, read_set},
    {"get", KIND_GET, NULL},
    {"list", KIND_LIST, NULL},
    {"exists", KIND_EXISTS, NULL},
    {"sync", KIND_SYNC, NULL},
    {"multi", KIND_MULTI, read_multi},
};

static bool is_read(OpKind kind)
{
    return READ_KINDS >> kind & 1;
}

static bool can_watch(OpKind kind)
{
    return operation_of_kind(kind)->request & ARG_WATCH;
}

static bool fits_in_multi(OpKind kind)
{
    return operation_of_kind(kind)->multi != 0;
}

/* For messages, such as "get, list and exists". It belongs to the config. NULL accepts all. */
static const char *list_keys(Config *config, bool (*accepts)(OpKind), const char *conjunction)
{
    const char *keys[COUNT_OF(GENERATORS)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(GENERATORS); i++)
        if (!accepts || accepts(GENERATORS[i].kind))
            keys[count++] = GENERATORS[i].key;
    Buffer text = {0};
    for (size_t i = 0; i < count; i++)
        buffer_printf(&text, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : conjunction, keys[i]);
    const char *kept = arena_copy(&config->arena, buffer_bytes(&text));
    buffer_free(&text);
    return kept;
}

/* ---- One entry ---- */

static double read_probability(ConfigNode *request, const char *key)
{
    ConfigNode *node = config_child(request, key);
    double value = config_real(node, QUANTITY_FACTOR, 0);
    if (value < 0 || value > 1)
        config_reject(node, "%s must be in [0.0, 1.0], got %g", key, value);
    return value;
}

static uint64_t read_weight(ConfigNode *request)
{
    ConfigNode *node = config_child(request, "weight");
    if (config_real(node, QUANTITY_COUNT, DEFAULT_WEIGHT) < 1)
        config_reject(node, "Generator weight must be >= 1, got %s", config_string(node, ""));
    return config_unsigned(node, DEFAULT_WEIGHT, 1, UINT32_MAX);
}

static bool has_one_literal_path(const PathGetter *getter)
{
    return getter->count == 1 && getter->sets[0]->kind == SET_LITERAL &&
           getter->sets[0]->paths.count == 1;
}

static const char *only_literal_path(const PathGetter *getter, Config *config)
{
    if (!has_one_literal_path(getter))
        return NULL;
    return arena_copy(&config->arena, path_list_get(&getter->sets[0]->paths, 0));
}

static void read_keep_count(RequestSpec *spec, ConfigNode *key, PathSets *sets)
{
    const char *parent = only_literal_path(&spec->paths, key->config);
    if (!spec->created)
        spec->created = parent ? path_sets_named(sets, key->config, SET_CHILDREN, parent)
                               : path_sets_add(sets, key->config, SET_PRIVATE);
    bool is_auto = strcasecmp(config_string(key, ""), "auto") == 0;
    if (is_auto && spec->created->kind == SET_PRIVATE)
        config_reject(key,
                      "'auto' needs a set to start from; add a tag, or use a single explicit path");
    if (spec->created->keep_count_key)
        config_reject(key, "another create already keeps the count of these paths; keep one");
    spec->keeps_count = true;
    spec->created->keep_count_key = key;
    spec->created->keep_count = is_auto ? 0 : config_unsigned(key, 1, 1, UINT32_MAX);
}

static void mark_created_set(const RequestSpec *spec)
{
    spec->created->gains_paths = true;
    spec->created->has_ephemerals |= spec->create_flags & CREATE_EPHEMERAL;
    spec->created->loses_paths |= spec->keeps_count || spec->remove_factor > 0;
}

static void read_create(RequestSpec *spec, ConfigNode *node, PathSets *sets)
{
    spec->name_length = integer_getter_read(config_child(node, "name_length"), DEFAULT_NAME_LENGTH,
                                            1, MAX_NAME_BYTES);
    spec->data = string_getter_read(config_child(node, "data"), 0, MAX_VALUE_BYTES);
    spec->remove_factor = read_probability(node, "remove_factor");
    spec->created = path_sets_read_tag(sets, config_child(node, "tag"));
    if (config_boolean(config_child(node, "ephemeral"), false))
        spec->create_flags |= CREATE_EPHEMERAL;
    if (config_boolean(config_child(node, "sequential"), false))
        spec->create_flags |= CREATE_SEQUENTIAL;

    ConfigNode *keep_count = config_child(node, "keep_count");
    if (keep_count && config_child(node, "remove_factor"))
        config_reject(keep_count, "keep_count and remove_factor exclude each other; keep one");
    if (keep_count)
        read_keep_count(spec, keep_count, sets);
    else if (spec->remove_factor > 0 && !spec->created)
        spec->created = path_sets_add(sets, node->config, SET_PRIVATE);
    if (spec->created)
        mark_created_set(spec);
}

static void read_set(RequestSpec *spec, ConfigNode *node, PathSets *sets)
{
    (void)sets;
    spec->data = string_getter_read(config_required(node, "data"), 0, MAX_VALUE_BYTES);
}

static void read_entries(Buffer *entries, ConfigNode *holder, PathSets *sets, bool inside_multi);
static RequestMix finish_mix(Buffer *entries, Config *config);

static void read_multi(RequestSpec *spec, ConfigNode *node, PathSets *sets)
{
    spec->size = integer_getter_read(config_child(node, "size"), 0, 1, MAX_MULTI_SIZE);
    Buffer entries = {0};
    read_entries(&entries, node, sets, true);
    spec->parts = finish_mix(&entries, node->config);
    if (spec->parts.count == 0) {
        ConfigNode key = config_key_alone(node);
        config_reject(&key, "a multi needs at least one of %s",
                      list_keys(node->config, fits_in_multi, " and "));
        return;
    }
    bool reads = is_read(spec->parts.entries[0].kind);
    spec->kind = reads ? KIND_MULTI_READ : KIND_MULTI;
    for (size_t i = 1; i < spec->parts.count; i++)
        if (is_read(spec->parts.entries[i].kind) != reads)
            config_reject(spec->parts.entries[i].source,
                          "a multi cannot mix reads and writes, because no server accepts that; "
                          "split it into two");
}

static uint64_t max_bytes(const RequestSpec *spec)
{
    if (!request_spec_is_multi(spec))
        return ENTRY_OVERHEAD_BYTES + (uint64_t)spec->data.length.max + spec->name_length.max;
    uint64_t one_of_each = 0;
    for (size_t i = 0; i < spec->parts.count; i++)
        one_of_each += max_bytes(&spec->parts.entries[i]);
    return spec->size.max ? spec->size.max * request_mix_max_bytes(&spec->parts) : one_of_each;
}

static RequestSpec read_entry(ConfigNode *node, const Generator *generator, PathSets *sets)
{
    OpKind kind = generator->kind;
    /* Any other write would pass the guard unseen, until footprint.c describes it. */
    assert(is_read(kind) || kind == KIND_CREATE || kind == KIND_SET || kind == KIND_SYNC ||
           kind == KIND_MULTI);
    config_expect_section(node);
    RequestSpec spec = {.kind = kind, .weight = read_weight(node), .source = node};
    ConfigNode *watch = config_child(node, "watch_probability");
    if (watch && !can_watch(kind)) {
        ConfigNode key = config_key_alone(watch);
        config_reject(&key, "watch_probability is only for %s; move or remove it",
                      list_keys(node->config, can_watch, " and "));
    }
    spec.watch_probability = read_probability(node, "watch_probability");
    if (operation_of_kind(kind)->request & ARG_PATH)
        spec.paths = path_getter_read(sets, node, kind == KIND_SYNC ? DEFAULT_SYNC_PATH : NULL);
    spec.is_plain = kind != KIND_MULTI && kind != KIND_CREATE && kind != KIND_EXISTS &&
                    spec.paths.zipf.exponent == 0;
    if (generator->read)
        generator->read(&spec, node, sets);
    if (max_bytes(&spec) > MAX_REQUEST_BYTES)
        config_reject(node, "one request could pass the limit of %d MiB; lower its size or data",
                      MAX_REQUEST_BYTES >> 20);
    return spec;
}

/* ---- A list of entries ---- */

static void reject_unknown_generator(const ConfigNode *node)
{
    const char *nearest = config_nearest_key(node);
    ShownName name = secret_free_name(node), parent = secret_free_name(node->parent);
    ConfigNode key = config_key_alone(node);
    if (nearest)
        config_reject(&key, "Unknown generator '%s' in key '%s'; did you mean '%s'?", name.text,
                      parent.text, nearest);
    else
        config_reject(&key, "Unknown generator '%s' in key '%s'; use %s", name.text, parent.text,
                      list_keys(node->config, NULL, " or "));
}

static void read_entries(Buffer *entries, ConfigNode *holder, PathSets *sets, bool inside_multi)
{
    for (size_t i = 0; i < COUNT_OF(GENERATORS); i++)
        config_note_known(holder, GENERATORS[i].key);
    CONFIG_EACH_CHILD (node, holder) {
        if (node->used || (inside_multi && (config_name_starts_with(node, "size") ||
                                            config_name_starts_with(node, "weight"))))
            continue;
        node->used = node->by_prefix = true;
        size_t i = 0;
        while (i < COUNT_OF(GENERATORS) && !config_name_starts_with(node, GENERATORS[i].key))
            i++;
        if (i == COUNT_OF(GENERATORS)) {
            reject_unknown_generator(node);
        } else if (inside_multi && GENERATORS[i].kind == KIND_MULTI) {
            config_reject(node, "Nested multi requests are not allowed; move it up to 'requests'");
        } else if (inside_multi && !fits_in_multi(GENERATORS[i].kind)) {
            ConfigNode key = config_key_alone(node);
            config_reject(&key, "no server accepts a %s inside a multi; move it up to 'requests'",
                          GENERATORS[i].key);
        } else {
            RequestSpec spec = read_entry(node, &GENERATORS[i], sets);
            entry_name_warn_if_misleading(node, GENERATORS[i].key);
            buffer_append(entries, (Bytes){(const uint8_t *)&spec, sizeof spec});
        }
    }
}

static RequestMix finish_mix(Buffer *entries, Config *config)
{
    RequestMix mix = {.entries = (RequestSpec *)arena_copy(&config->arena, buffer_bytes(entries)),
                      .count = entries->size / sizeof(RequestSpec)};
    buffer_free(entries);
    for (size_t i = 0; i < mix.count; i++)
        mix.entries[i].weight_end = mix.total_weight += mix.entries[i].weight;
    return mix;
}

static void reject_ephemeral_parents(const RequestMix *mix)
{
    for (size_t entry = 0; entry < mix->count; entry++) {
        const RequestSpec *spec = &mix->entries[entry];
        reject_ephemeral_parents(&spec->parts);
        for (size_t i = 0; spec->kind == KIND_CREATE && i < spec->paths.count; i++)
            if (spec->paths.sets[i]->has_ephemerals)
                config_reject(spec->source,
                              "ephemeral nodes cannot have children, and a create adds such nodes "
                              "to the parents %s '%.60s'; use other parents",
                              spec->paths.sets[i]->kind == SET_TAGGED ? "tagged" : "under",
                              spec->paths.sets[i]->name);
    }
}

RequestMix request_mix_read(Config *config, PathSets *sets)
{
    Buffer entries = {0};
    const ConfigNode *last_section = config->root;
    CONFIG_EACH_NAMED (generator, config->root, "generator") {
        last_section = generator->line ? generator : last_section; /* not one that --seed made */
        CONFIG_EACH_NAMED (requests, generator, "requests") {
            last_section = requests;
            read_entries(&entries, requests, sets, false);
        }
    }
    if (entries.size == 0) {
        ConfigNode key = config_key_alone(last_section);
        config_reject(&key,
                      "there is nothing to send; put %s under generator.requests, or give "
                      "--input-request-log",
                      list_keys(config, NULL, " or "));
    }
    RequestMix mix = finish_mix(&entries, config);
    reject_ephemeral_parents(&mix);
    return mix;
}

/* ---- Properties of a mix ---- */

uint64_t request_mix_max_bytes(const RequestMix *mix)
{
    uint64_t largest = 0;
    for (size_t i = 0; i < mix->count; i++) {
        uint64_t bytes = max_bytes(&mix->entries[i]);
        largest = bytes > largest ? bytes : largest;
    }
    return largest;
}

MultiReads request_mix_multi_reads(const RequestMix *mix)
{
    MultiReads reads = {0};
    for (size_t i = 0; i < mix->count; i++) {
        const RequestSpec *spec = &mix->entries[i];
        for (size_t part = 0; spec->kind == KIND_MULTI_READ && part < spec->parts.count; part++) {
            reads.any = true;
            reads.with_watch |= spec->parts.entries[part].watch_probability > 0;
            reads.with_exists |= spec->parts.entries[part].kind == KIND_EXISTS;
        }
    }
    return reads;
}

bool request_mix_sets_watches(const RequestMix *mix)
{
    for (size_t i = 0; i < mix->count; i++)
        if (mix->entries[i].watch_probability > 0 ||
            request_mix_sets_watches(&mix->entries[i].parts))
            return true;
    return false;
}

const RequestSpec *request_mix_find_dynamic_zipf(const RequestMix *mix)
{
    for (size_t i = 0; i < mix->count; i++) {
        const RequestSpec *spec = &mix->entries[i];
        for (size_t set = 0; spec->paths.zipf.exponent > 0 && set < spec->paths.count; set++)
            if (spec->paths.sets[set]->is_dynamic)
                return spec;
        const RequestSpec *part = request_mix_find_dynamic_zipf(&spec->parts);
        if (part)
            return part;
    }
    return NULL;
}

static bool can_have_paths(const PathGetter *getter)
{
    for (size_t i = 0; i < getter->count; i++)
        if (getter->sets[i]->paths.count || getter->sets[i]->is_dynamic)
            return true;
    return false;
}

static bool creates_only_under(const RequestSpec *spec, const PathSet *children)
{
    const PathGetter *parents = &spec->paths;
    return spec->kind == KIND_CREATE && has_one_literal_path(parents) &&
           bytes_equal(path_list_get(&parents->sets[0]->paths, 0), bytes_of(children->name));
}

static void fill_from_untagged_creates(const RequestMix *mix, PathSet *children)
{
    for (RequestSpec *spec = mix->entries; spec < mix->entries + mix->count; spec++) {
        fill_from_untagged_creates(&spec->parts, children);
        if (creates_only_under(spec, children) &&
            (!spec->created || spec->created->kind == SET_PRIVATE)) {
            spec->created = children;
            mark_created_set(spec);
        }
    }
}

/* Only an entry that would have no path at all changes anything: other sets stay as listed. */
static void fill_empty_parents(const RequestMix *whole, const RequestMix *mix, PathSets *sets)
{
    for (const RequestSpec *spec = mix->entries; spec < mix->entries + mix->count; spec++) {
        fill_empty_parents(whole, &spec->parts, sets);
        bool has_paths = can_have_paths(&spec->paths);
        for (size_t i = 0; i < spec->paths.count && !has_paths; i++) {
            PathSet *set = spec->paths.sets[i];
            if (set->kind == SET_CHILDREN)
                fill_from_untagged_creates(whole, set);
            path_sets_make_dynamic_if_needed(sets, set);
        }
    }
}

static bool check_paths(const RequestMix *mix, Error *error)
{
    for (size_t i = 0; i < mix->count; i++) {
        const RequestSpec *spec = &mix->entries[i];
        if (!check_paths(&spec->parts, error))
            return false;
        if (!request_spec_is_multi(spec) && !can_have_paths(&spec->paths))
            return error_set(
                error,
                "%s: PathGetter has no paths after initialization: %s has no children; "
                "create some in 'setup', or add an explicit path",
                config_location(spec->source), spec->paths.sets[0]->name);
    }
    return true;
}

bool request_mix_complete_paths(const RequestMix *mix, PathSets *sets, Error *error)
{
    fill_empty_parents(mix, mix, sets);
    reject_ephemeral_parents(mix);
    const Config *config = mix->count ? mix->entries[0].source->config : NULL;
    if (config && config->failed)
        return error_set(error, "%s", config->error.text);
    return check_paths(mix, error);
}

/* ---- Describing a mix ---- */

static void describe_create(const RequestSpec *spec, Buffer *out)
{
    buffer_printf(out, ", names of ");
    integer_getter_describe(spec->name_length, out);
    if (spec->create_flags & CREATE_EPHEMERAL)
        buffer_printf(out, ", ephemeral");
    if (spec->create_flags & CREATE_SEQUENTIAL)
        buffer_printf(out, ", sequential");
    if (spec->remove_factor > 0)
        buffer_printf(out, ", remove_factor %g", spec->remove_factor);
    if (spec->keeps_count && spec->created->keep_count)
        buffer_printf(out, ", keep_count %" PRIu64, spec->created->keep_count);
    else if (spec->keeps_count)
        buffer_printf(out, ", keep_count auto");
}

static void describe_entry(const RequestSpec *spec, Buffer *out)
{
    buffer_printf(out, spec->kind == KIND_CREATE ? "%s under " : "%s of ",
                  op_kind_name(spec->kind));
    if (spec->size.max)
        integer_getter_describe(spec->size, out);
    if (request_spec_is_multi(spec))
        buffer_printf(out, spec->size.max ? ", drawn from:" : "one of each:");
    path_getter_describe(&spec->paths, out);
    if (spec->data.length.max) {
        buffer_printf(out, ", ");
        string_getter_describe(&spec->data, out);
    }
    if (spec->kind == KIND_CREATE)
        describe_create(spec, out);
    if (spec->watch_probability > 0)
        buffer_printf(out, ", watch_probability %g", spec->watch_probability);
}

static void describe_mix(const RequestMix *mix, int indent, bool by_weight, Buffer *out)
{
    Buffer line = {0};
    for (size_t i = 0; i < mix->count && i < MAX_DESCRIBED_ENTRIES; i++) {
        const RequestSpec *spec = &mix->entries[i];
        line.size = 0;
        buffer_printf(&line, "%*s", indent, "");
        if (by_weight)
            buffer_printf(&line, "%5.1f%% ",
                          100.0 * (double)spec->weight / (double)mix->total_weight);
        describe_entry(spec, &line);
        text_append_printable(out, buffer_bytes(&line));
        buffer_put_u8(out, '\n');
        describe_mix(&spec->parts, indent + 9, spec->size.max > 0, out);
    }
    if (mix->count > MAX_DESCRIBED_ENTRIES)
        buffer_printf(out, "%*s and %zu more\n", indent, "", mix->count - MAX_DESCRIBED_ENTRIES);
    buffer_free(&line);
}

void request_mix_describe(const RequestMix *mix, Buffer *out)
{
    describe_mix(mix, 2, true, out);
}
