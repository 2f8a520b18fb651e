#include "replay/site.h"

#include <stdlib.h>

#include "base/interrupt.h"
#include "client/batch.h"
#include "client/subtree.h"

/* Whether the path is one of the roots or lies below one. They must be sorted. */
static bool is_covered(const PathList *roots, Bytes path)
{
    for (size_t end = 2; end <= path.size; end++)
        if ((end == path.size || path.data[end] == '/') &&
            path_list_sorted_contains(roots, (Bytes){path.data, end}))
            return true;
    return false;
}

/* The caller frees the result, which is NULL on failure. */
static uint8_t *probe(Session *session, const PathList *paths, Error *error)
{
    uint8_t *presence = memory_zeroed(paths->count, 1);
    if (subtree_probe(session, paths, presence, error))
        return presence;
    free(presence);
    return NULL;
}

static bool check_not_live(const Site *site, Session *session, const PathList *paths,
                           uint64_t *missing, Error *error)
{
    uint8_t *presence = probe(session, paths, error);
    bool ok = presence != NULL;
    for (size_t i = 0; ok && i < paths->count; i++) {
        *missing += presence[i] == NODE_MISSING;
        if (presence[i] == NODE_EPHEMERAL && !site->is_forced)
            ok = error_set(
                error,
                "the server looks live: %.*s is an ephemeral node of somebody's session, and the "
                "log would change and remove real data. Replay below a new path with --prefix, or, "
                "if this data may be destroyed, pass --force",
                BYTES_SHOWN(path_list_get(paths, i)));
    }
    free(presence);
    return ok;
}

static bool check_in_place(Site *site, const StartTree *tree, Session *session, Error *error)
{
    if (!check_not_live(site, session, &tree->paths, &site->missing_nodes, error))
        return false;
    if (site->is_forced)
        return true;
    PathList doomed = {0};
    path_list_add_all(&doomed, &tree->cleared);
    bool ok = check_not_live(site, session, &tree->latecomers, &(uint64_t){0}, error) &&
              subtree_add_descendants(session, &doomed, error) &&
              check_not_live(site, session, &doomed, &(uint64_t){0}, error);
    path_list_free(&doomed);
    return ok;
}

/* Only the prefix and what the setup made can be there already. */
static bool find_existing(const Site *site, const StartTree *tree, Session *session,
                          PathList *existing, Error *error)
{
    PathList candidates = {0};
    for (size_t i = 0; i < tree->paths.count; i++)
        if (i < tree->prefix_levels ||
            is_covered(site->setup_roots, path_list_get(&tree->paths, i)))
            path_list_add(&candidates, path_list_get(&tree->paths, i));
    uint8_t *presence = probe(session, &candidates, error);
    for (size_t i = 0; presence && i < candidates.count; i++)
        if (presence[i] != NODE_MISSING)
            path_list_add(existing, path_list_get(&candidates, i));
    path_list_sort(existing);
    path_list_free(&candidates);
    bool ok = presence != NULL;
    free(presence);
    return ok;
}

static void claim(const Site *site, const StartTree *tree, const PathList *existing,
                  PathList *to_remove)
{
    for (size_t i = 0; i < tree->prefix_levels; i++) {
        Bytes level = path_list_get(&tree->paths, i);
        if (path_list_sorted_contains(existing, level))
            continue;
        if (!is_covered(site->setup_roots, level))
            path_list_add(to_remove, level);
        return;
    }
    for (size_t i = 0; i < tree->own_roots.count; i++)
        if (!is_covered(site->setup_roots, path_list_get(&tree->own_roots, i)))
            path_list_add(to_remove, path_list_get(&tree->own_roots, i));
}

static bool create_tree(Site *site, const StartTree *tree, Session *session,
                        const PathList *existing, Error *error)
{
    Batcher batcher;
    Buffer scratch = {0};
    batcher_start(&batcher, session, OP_CREATE, error);
    size_t count = site->creates_tree ? tree->paths.count : tree->prefix_levels;
    for (size_t i = 0; i < count && !interrupt_received(); i++) {
        Bytes path = path_list_get(&tree->paths, i);
        if (path_list_sorted_contains(existing, path))
            continue;
        if (!batcher_create(&batcher, path, start_tree_data(tree, i, &scratch)))
            break;
        site->prepared_nodes += i >= tree->prefix_levels;
    }
    buffer_free(&scratch);
    return batcher_finish(&batcher);
}

bool site_prepare(Site *site, const StartTree *tree, Session *session, PathList *to_remove,
                  Error *error)
{
    uint8_t *presence = probe(session, &tree->roots, error);
    if (!presence)
        return false;
    for (size_t i = 0; i < tree->roots.count && !site->is_in_place; i++) {
        site->is_in_place = presence[i] != NODE_MISSING &&
                            !is_covered(site->setup_roots, path_list_get(&tree->roots, i));
        site->existing_root = i;
    }
    free(presence);
    if (site->is_in_place)
        return check_in_place(site, tree, session, error);

    PathList existing = {0};
    bool ok = find_existing(site, tree, session, &existing, error);
    if (ok)
        claim(site, tree, &existing, to_remove);
    ok = ok && create_tree(site, tree, session, &existing, error);
    path_list_free(&existing);
    return ok;
}
