#include "verify/probe_tree.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/random.h"
#include "client/batch.h"
#include "verify/judge.h"

/* Returns the code of the first failure, or ZOK. */
static int32_t create_all(Session *session, const PathList *paths, Error *error)
{
    ProbeText data = probe_value_encode(0);
    Batcher batcher;
    batcher_start(&batcher, session, OP_CREATE, error);
    for (size_t i = 0; i < paths->count; i++)
        batcher_create(&batcher, path_list_get(paths, i), bytes_of(data.text));
    batcher_finish(&batcher);
    return batcher.first_error;
}

static void add_node(PathList *paths, Bytes root, ProbeNodeKind kind, size_t probe)
{
    ProbeText name = probe_node_name((ProbeNode){.kind = kind, .probe = probe});
    path_list_add_child(paths, root, bytes_of(name.text));
}

bool probe_tree_create(Session *session, size_t endpoint_count, TrackedRoots *roots, Error *error)
{
    char name[sizeof PROBE_TREE_PREFIX + 16];
    snprintf(name, sizeof name, PROBE_TREE_PREFIX "%016" PRIx64, random_fresh_seed());
    PathList root = {0}, children = {0};
    path_list_add(&root, bytes_of(name));
    add_node(&children, bytes_of(name), NODE_COUNTER, 0);
    for (size_t probe = 0; probe < judge_probe_count(endpoint_count); probe++) {
        add_node(&children, bytes_of(name), NODE_FIRST, probe);
        add_node(&children, bytes_of(name), NODE_SECOND, probe);
    }
    int32_t code = create_all(session, &root, error);
    bool was_refused = code != ZOK && !error_code_is_session_fault(code);
    bool ok = !was_refused &&
              tracked_roots_claim(roots, &root, EXTENT_SUBTREE, code, session, error) &&
              create_all(session, &children, error) == ZOK;
    path_list_free(&root);
    path_list_free(&children);
    return ok;
}
