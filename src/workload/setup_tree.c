#include "workload/setup_tree.h"

#include "base/interrupt.h"
#include "client/batch.h"
#include "workload/names.h"

enum { MAX_NAME_ATTEMPTS = 1000 };

/* Separate streams keep the names the same whether or not a walk descends or makes data. */
typedef struct {
    const SetupSpec *spec;
    Random root_names, inner_names, data, root_data;
    Buffer path, value;
    PathList *roots;  /* if set, only the roots are visited, and put here */
    Batcher *batcher; /* if set, creates those roots, or else all other nodes */
    Error *error;
} Walk;

static bool append_name(Walk *walk, const SetupNode *parent, const SetupNode *node,
                        NameSequence *names, Random *random)
{
    if (node->name.constant) {
        buffer_append(&walk->path, (Bytes){node->name.constant, node->name.length.min});
        return true;
    }
    for (int attempt = 0; attempt < MAX_NAME_ATTEMPTS; attempt++) {
        size_t length = integer_getter_draw(node->name.length, random);
        uint8_t *room = buffer_reserve(&walk->path, length);
        Bytes name = {room, length};
        if (name_sequence_next(names, random, room, length) &&
            !setup_node_has_constant_child(parent, name) &&
            !(parent == &walk->spec->top && root_name_is_system(name))) {
            walk->path.size += length;
            return true;
        }
    }
    return error_set(walk->error,
                     "%s: too many siblings for names of this size; make the random name longer",
                     config_location(node->source));
}

static bool walk_children(Walk *walk, const SetupNode *parent, Random *random);

static bool create(Walk *walk, const SetupNode *node, Random *random)
{
    size_t length = integer_getter_draw(node->data.length, random);
    uint8_t *value = buffer_reserve(&walk->value, length);
    string_getter_fill(&node->data, random, value, length);
    return batcher_create(walk->batcher, buffer_bytes(&walk->path), (Bytes){value, length});
}

static bool visit(Walk *walk, const SetupNode *parent, const SetupNode *node)
{
    Bytes path = buffer_bytes(&walk->path);
    bool is_root = parent == &walk->spec->top && !setup_spec_covers_parent(walk->spec, path);
    if (interrupt_received())
        return error_set(walk->error, "interrupted");
    if (walk->roots) {
        if (is_root)
            path_list_add(walk->roots, path);
        return !is_root || !walk->batcher || create(walk, node, &walk->root_data);
    }
    if (node->tag && (node->tag->reader || node->tag->loses_paths))
        path_list_add(&node->tag->paths, path);
    if (walk->batcher && !is_root && !create(walk, node, &walk->data))
        return false;
    return !node->first_child || walk_children(walk, node, &walk->inner_names);
}

static bool walk_children(Walk *walk, const SetupNode *parent, Random *random)
{
    NameSequence names = {.key = random_next(random), .stride = 1};
    size_t parent_length = walk->path.size;
    for (const SetupNode *node = parent->first_child; node; node = node->next) {
        for (uint64_t copy = 0; copy < node->repeat; copy++) {
            walk->path.size = parent_length;
            buffer_put_u8(&walk->path, '/');
            if (!append_name(walk, parent, node, &names, random) || !visit(walk, parent, node))
                return false;
        }
    }
    return true;
}

static bool run_walk(Walk walk, uint64_t seed)
{
    walk.root_names = random_stream(seed, STREAM_SETUP, 0);
    walk.inner_names = random_stream(seed, STREAM_SETUP, 1);
    walk.data = random_stream(seed, STREAM_SETUP, 2);
    walk.root_data = random_stream(seed, STREAM_SETUP, 3);
    bool ok = walk_children(&walk, &walk.spec->top, &walk.root_names);
    buffer_free(&walk.path);
    buffer_free(&walk.value);
    return ok;
}

bool setup_tree_roots(const SetupSpec *spec, uint64_t seed, PathList *roots, Error *error)
{
    return run_walk((Walk){.spec = spec, .roots = roots, .error = error}, seed);
}

static bool create_roots(const SetupSpec *spec, uint64_t seed, Session *session, TrackedRoots *own,
                         Error *error)
{
    Batcher batcher;
    PathList roots = {0};
    batcher_start(&batcher, session, OP_CREATE, error);
    bool walked =
        run_walk((Walk){.spec = spec, .roots = &roots, .batcher = &batcher, .error = error}, seed);
    batcher_finish(&batcher);
    bool ok = tracked_roots_claim(own, &roots, EXTENT_SUBTREE, batcher.first_error, session, error);
    path_list_free(&roots);
    return ok && walked;
}

bool setup_tree_create(const SetupSpec *spec, uint64_t seed, Session *session, TrackedRoots *own,
                       Error *error)
{
    if (!create_roots(spec, seed, session, own, error))
        return false;
    Batcher batcher;
    batcher_start(&batcher, session, OP_CREATE, error);
    bool walked = run_walk((Walk){.spec = spec, .batcher = &batcher, .error = error}, seed);
    return batcher_finish(&batcher) && walked;
}

bool setup_tree_recall(const SetupSpec *spec, uint64_t seed, Error *error)
{
    return run_walk((Walk){.spec = spec, .error = error}, seed);
}
