#include "workload/footprint.h"

#include <ctype.h>
#include <stdlib.h>

enum { SEQUENCE_SUFFIX_BYTES = 10 };

/* Returns true to end the visit. */
typedef bool (*WriteVisitor)(const RequestSpec *write, void *context);

/* Visits each create and set, those in multis too. True if a visitor has ended it. */
static bool visit_writes(const RequestMix *mix, WriteVisitor visit, void *context)
{
    for (size_t i = 0; i < mix->count; i++) {
        const RequestSpec *spec = &mix->entries[i];
        bool is_write = spec->kind == KIND_CREATE || spec->kind == KIND_SET;
        if (request_spec_is_multi(spec) ? visit_writes(&spec->parts, visit, context)
                                        : is_write && visit(spec, context))
            return true;
    }
    return false;
}

static bool accept_any(const RequestSpec *write, void *context)
{
    (void)write, (void)context;
    return true;
}

bool footprint_has_writes(const Workload *workload)
{
    return visit_writes(&workload->requests, accept_any, NULL);
}

/* ---- Recognising the nodes of an earlier run ---- */

static bool is_within(size_t size, IntegerGetter range)
{
    return size >= range.min && size <= range.max;
}

static bool is_random_name(Bytes name, IntegerGetter length)
{
    for (size_t i = 0; i < name.size; i++)
        if (!isalnum(name.data[i]))
            return false;
    return is_within(name.size, length);
}

typedef struct {
    const PathSet *tag;         /* NULL for any */
    const uint32_t *data_bytes; /* NULL for any */
} Wanted;

/* `rest` is the path below `parent`, from its slash on. */
static bool fits_setup(const SetupNode *parent, Bytes rest, Wanted wanted)
{
    if (rest.size == 0)
        return (!wanted.tag || parent->tag == wanted.tag) &&
               (!wanted.data_bytes || is_within(*wanted.data_bytes, parent->data.length));
    for (const SetupNode *node = parent->first_child; node; node = node->next) {
        Bytes name = bytes_after(path_top_level(rest), 1);
        if (node->name.constant) {
            name = (Bytes){node->name.constant, node->name.length.min};
            if (!bytes_start_with(bytes_after(rest, 1), name))
                continue;
        } else if (!is_random_name(name, node->name.length)) {
            continue;
        }
        Bytes below = bytes_after(rest, 1 + name.size);
        if ((below.size == 0 || below.data[0] == '/') && fits_setup(node, below, wanted))
            return true;
    }
    return false;
}

static bool set_may_hold(const Workload *workload, const PathSet *set, Bytes path)
{
    if (set->kind == SET_CHILDREN)
        return bytes_equal(path_parent(path), bytes_of(set->name));
    if (set->kind == SET_TAGGED)
        return set->gains_paths || fits_setup(&workload->setup.top, path, (Wanted){.tag = set});
    for (size_t i = 0; i < set->paths.count; i++)
        if (bytes_equal(path_list_get(&set->paths, i), path))
            return true;
    return false;
}

static bool may_draw(const Workload *workload, const PathGetter *getter, Bytes path)
{
    for (size_t i = 0; i < getter->count; i++)
        if (set_may_hold(workload, getter->sets[i], path))
            return true;
    return false;
}

typedef struct {
    const Workload *workload;
    Bytes path;
    bool is_ephemeral;
    const uint32_t *data_bytes; /* NULL once a `set` explains them */
} Candidate;

static bool could_set(const RequestSpec *write, void *context)
{
    const Candidate *node = context;
    return write->kind == KIND_SET && is_within(*node->data_bytes, write->data.length) &&
           may_draw(node->workload, &write->paths, node->path);
}

static bool could_create(const RequestSpec *write, void *context)
{
    const Candidate *node = context;
    Bytes parent = path_parent(node->path);
    Bytes name = bytes_after(node->path, parent.size + (parent.size > 1));
    uint32_t suffix = write->create_flags & CREATE_SEQUENTIAL ? SEQUENCE_SUFFIX_BYTES : 0;
    IntegerGetter length = {write->name_length.min + suffix, write->name_length.max + suffix};
    return write->kind == KIND_CREATE &&
           node->is_ephemeral == ((write->create_flags & CREATE_EPHEMERAL) != 0) &&
           (!node->data_bytes || is_within(*node->data_bytes, write->data.length)) &&
           is_random_name(name, length) && may_draw(node->workload, &write->paths, parent);
}

bool footprint_fits(const Workload *workload, Bytes path, Stat stat)
{
    Candidate node = {workload, path, stat_is_ephemeral(stat), &stat.data_bytes};
    if (visit_writes(&workload->requests, could_set, &node))
        node.data_bytes = NULL;
    return (!node.is_ephemeral &&
            fits_setup(&workload->setup.top, path, (Wanted){.data_bytes = node.data_bytes})) ||
           visit_writes(&workload->requests, could_create, &node);
}

bool footprint_may_create(const Workload *workload, Bytes path)
{
    return visit_writes(&workload->requests, could_create,
                        &(Candidate){workload, path, false, NULL}) ||
           visit_writes(&workload->requests, could_create,
                        &(Candidate){workload, path, true, NULL});
}

static uint64_t count_nodes(const SetupNode *node)
{
    uint64_t count = 1;
    for (const SetupNode *child = node->first_child; child; child = child->next)
        count += count_nodes(child);
    return count * node->repeat;
}

uint64_t footprint_count_setup_nodes(const Workload *workload, Bytes root)
{
    const SetupNode *node;
    HASH_FIND(hh, workload->setup.top.constant_children, root.data + 1, root.size - 1, node);
    return node ? count_nodes(node) : 0;
}

/* ---- Nodes that are there before the load ---- */

/* Of a foreign set, the load removes only what it has created. */
static bool loses_starting_paths(const PathSet *set)
{
    return set->loses_paths && !set->is_foreign;
}

static bool overwrites_set(const RequestSpec *write, void *set)
{
    for (size_t i = 0; write->kind == KIND_SET && i < write->paths.count; i++)
        if (write->paths.sets[i] == set)
            return true;
    return false;
}

void footprint_list_changed(const Workload *workload, PathList *found, PathList *named)
{
    for (PathSet *set = workload->sets.all; set; set = set->next)
        if (loses_starting_paths(set) || visit_writes(&workload->requests, overwrites_set, set))
            path_list_add_all(set->kind == SET_CHILDREN ? found : named, &set->paths);
}

bool footprint_may_remove(const Workload *workload, Bytes path)
{
    for (const PathSet *set = workload->sets.all; set; set = set->next)
        if (loses_starting_paths(set) && path_list_sorted_contains(&set->paths, path))
            return true;
    return false;
}

/* ---- Places outside the roots ---- */

typedef struct {
    const PathList *roots;
    PathList *phrases;
} Description;

static void describe_place(const Description *description, const RequestSpec *write, Bytes path,
                           bool means_children)
{
    if (path_list_sorted_covers(description->roots, path))
        return;
    Buffer phrase = {0};
    buffer_append(&phrase, path);
    if (write->kind == KIND_SET)
        buffer_printf(&phrase, means_children ? ": its children are overwritten" : ": overwritten");
    else
        buffer_printf(&phrase, ": new nodes below %s", means_children ? "its children" : "it");
    path_list_add(description->phrases, buffer_bytes(&phrase));
    buffer_free(&phrase);
}

/* A tagged node lies below a root, or below a place that its create has given. */
static bool describe_write(const RequestSpec *write, void *description)
{
    for (size_t i = 0; i < write->paths.count; i++) {
        const PathSet *set = write->paths.sets[i];
        if (set->kind == SET_CHILDREN)
            describe_place(description, write, bytes_of(set->name), true);
        for (size_t k = 0; set->kind == SET_LITERAL && k < set->paths.count; k++)
            describe_place(description, write, path_list_get(&set->paths, k), false);
    }
    return false;
}

void footprint_describe_outside(const Workload *workload, const PathList *roots, PathList *phrases)
{
    visit_writes(&workload->requests, describe_write, &(Description){roots, phrases});
}
