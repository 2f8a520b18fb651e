#include "workload/path_set.h"

#include "base/text.h"
#include "client/subtree.h"
#include "config/lookup.h"
#include "engine/shard.h"
#include "workload/getter.h"

enum { MAX_DESCRIBED_SOURCES = 4 };

PathSet *path_sets_add(PathSets *sets, Config *config, PathSetKind kind)
{
    PathSet *set = arena_alloc(&config->arena, sizeof *set);
    set->kind = kind;
    set->next = sets->all;
    sets->all = set;
    return set;
}

PathSet *path_sets_named(PathSets *sets, Config *config, PathSetKind kind, const char *name)
{
    PathSet **index = kind == SET_TAGGED ? &sets->by_tag : &sets->by_parent, *set;
    HASH_FIND_STR(*index, name, set);
    if (!set) {
        set = path_sets_add(sets, config, kind);
        set->name = name;
        HASH_ADD_KEYPTR(hh, *index, name, strlen(name), set);
    }
    return set;
}

PathSet *path_sets_read_tag(PathSets *sets, ConfigNode *node)
{
    if (!node)
        return NULL;
    const char *name = config_string(node, "");
    if (name[0] == '\0')
        config_reject(node, "a tag needs a name");
    return path_sets_named(sets, node->config, SET_TAGGED, name);
}

void path_sets_free(PathSets *sets)
{
    HASH_CLEAR(hh, sets->by_parent);
    HASH_CLEAR(hh, sets->by_tag);
    for (PathSet *set = sets->all; set; set = set->next)
        path_list_free(&set->paths);
    sets->all = NULL;
}

/* ---- Reading `path` ---- */

static const char *read_absolute_path(const PathSets *sets, ConfigNode *node)
{
    Bytes path = bytes_of(config_string(node, ""));
    const char *fault =
        path.data[0] == '/' ? path_fault(bytes_after(path, 1)) : "all paths must start with /";
    if (fault) {
        config_reject(node, "Invalid path for request generator: '%.*s'; %s", BYTES_SHOWN(path),
                      fault);
        return "/";
    }
    path.size -= path.size > 1 && path.data[path.size - 1] == '/';
    Buffer whole = {0};
    if (sets->private_root)
        buffer_append(&whole, bytes_of(sets->private_root));
    if (path.size > 1 || !sets->private_root)
        buffer_append(&whole, path);
    const char *kept = arena_copy(&node->config->arena, buffer_bytes(&whole));
    buffer_free(&whole);
    return kept;
}

static void add_source(Buffer *sources, PathSet *set, const ConfigNode *reader)
{
    if (!set->reader)
        set->reader = reader;
    buffer_append(sources, (Bytes){(const uint8_t *)&set, sizeof(PathSet *)});
}

static void read_named_sources(PathSets *sets, ConfigNode *path, Buffer *sources)
{
    size_t size_before = sources->size;
    CONFIG_EACH_NAMED (parent, path, "children_of")
        add_source(
            sources,
            path_sets_named(sets, path->config, SET_CHILDREN, read_absolute_path(sets, parent)),
            parent);
    CONFIG_EACH_NAMED (tag, path, "tagged")
        add_source(sources, path_sets_read_tag(sets, tag), tag);
    if (sources->size == size_before)
        config_reject(
            path, "Invalid path for request generator: expected a path, 'children_of' or 'tagged'");
}

static Zipf read_zipf(ConfigNode *node)
{
    double exponent = config_real(node, QUANTITY_FACTOR, 0);
    if (exponent < 0)
        config_reject(node, "zipf is an exponent and must be >= 0, got %g", exponent);
    return exponent > 0 ? zipf_of(exponent) : (Zipf){0};
}

PathGetter path_getter_read(PathSets *sets, ConfigNode *request, const char *fallback)
{
    Buffer sources = {0};
    PathSet *literals = NULL;
    CONFIG_EACH_PREFIXED (path, request, "path") {
        if (path->first_child) {
            read_named_sources(sets, path, &sources);
            continue;
        }
        if (!literals) {
            literals = path_sets_add(sets, request->config, SET_LITERAL);
            add_source(&sources, literals, path);
        }
        path_list_add(&literals->paths, bytes_of(read_absolute_path(sets, path)));
    }
    if (sources.size == 0 && fallback) {
        literals = path_sets_add(sets, request->config, SET_LITERAL);
        add_source(&sources, literals, request);
        path_list_add(&literals->paths, bytes_of(fallback));
    }
    if (sources.size == 0)
        config_required(request, "path");
    PathGetter getter = {(PathSet **)arena_copy(&request->config->arena, buffer_bytes(&sources)),
                         sources.size / sizeof(PathSet *),
                         read_zipf(config_child(request, "zipf"))};
    buffer_free(&sources);
    return getter;
}

void path_getter_describe(const PathGetter *getter, Buffer *out)
{
    for (size_t i = 0; i < getter->count && i < MAX_DESCRIBED_SOURCES; i++) {
        const PathSet *set = getter->sets[i];
        buffer_printf(out, "%s", i ? " + " : "");
        if (set->kind != SET_LITERAL)
            buffer_printf(out, set->kind == SET_TAGGED ? "tag %.200s" : "children of %.200s",
                          set->name);
        else
            buffer_printf(out, "%.*s", BYTES_SHOWN(path_list_get(&set->paths, 0)));
        if (set->kind == SET_LITERAL && set->paths.count > 1)
            buffer_printf(out, " and %zu more", set->paths.count - 1);
    }
    if (getter->count > MAX_DESCRIBED_SOURCES)
        buffer_printf(out, " + ...");
    if (getter->zipf.exponent > 0)
        buffer_printf(out, ", zipf %g", getter->zipf.exponent);
}

/* ---- From names to paths ---- */

static void reject_unknown_tag(const PathSets *sets, const PathSet *unknown)
{
    Spelling spelling = {.typed = unknown->name};
    for (const PathSet *set = sets->by_tag; set; set = set->hh.next)
        if (set->in_setup || set->gains_paths)
            spelling_consider(&spelling, set->name);
    if (spelling.nearest)
        config_reject(unknown->reader, "unknown tag '%.60s'; did you mean '%s'?", unknown->name,
                      spelling.nearest);
    else
        config_reject(unknown->reader, "unknown tag '%.60s'; no setup node and no create has it",
                      unknown->name);
}

void path_sets_make_dynamic_if_needed(PathSets *sets, PathSet *set)
{
    /* A set that nobody draws from keeps no paths, so memory stays flat. */
    if (set->is_dynamic || !set->gains_paths || !(set->reader || set->loses_paths))
        return;
    set->is_dynamic = true;
    set->may_vanish = true; /* if only on a follower that has not yet seen the create */
    set->share_index = sets->dynamic_count++;
}

void path_sets_link(PathSets *sets)
{
    for (PathSet *set = sets->all; set; set = set->next) {
        if (set->kind == SET_TAGGED && set->reader && !set->in_setup && !set->gains_paths &&
            !set->reader->config->failed)
            reject_unknown_tag(sets, set);
        path_sets_make_dynamic_if_needed(sets, set);
    }
}

static bool holds_any(const PathSet *sorted, const PathSet *other)
{
    for (size_t i = 0; i < other->paths.count; i++)
        if (path_list_sorted_contains(&sorted->paths, path_list_get(&other->paths, i)))
            return true;
    return false;
}

static void mark_vanishing(PathSets *sets)
{
    for (PathSet *drained = sets->all; drained; drained = drained->next) {
        if (!drained->loses_paths || drained->is_foreign || drained->paths.count == 0)
            continue;
        path_list_sort(&drained->paths);
        for (PathSet *set = sets->all; set; set = set->next)
            set->may_vanish = set->may_vanish || holds_any(drained, set);
    }
}

static void drop_coordinating_nodes(PathList *paths)
{
    size_t count = paths->count;
    for (size_t left = count; left; left--)
        if (path_coordinates_runs(path_list_get(paths, left - 1)))
            path_list_remove(paths, left - 1);
    if (paths->count < count)
        path_list_sort(paths);
}

bool path_sets_resolve(PathSets *sets, Session *session, Error *error)
{
    for (PathSet *set = sets->by_parent; set; set = set->hh.next) {
        if (!subtree_list_children(session, bytes_of(set->name), &set->paths, error))
            return set->reader ? error_prefix(error, "%s", config_location(set->reader)) : false;
        if (strcmp(set->name, "/") == 0)
            drop_coordinating_nodes(&set->paths);
    }
    mark_vanishing(sets);
    return true;
}
