#include "client/tracked_roots.h"

#include <stdlib.h>

#include "base/memory.h"
#include "client/batch.h"
#include "client/path_pipeline.h"

enum { MAX_REMOVAL_PASSES = 5 };

void tracked_roots_add(TrackedRoots *roots, Bytes path, Extent extent)
{
    roots->items =
        memory_grow(roots->items, &roots->capacity, roots->paths.count + 1, sizeof *roots->items);
    roots->items[roots->paths.count] = (TrackedRoot){.extent = extent};
    path_list_add(&roots->paths, path);
}

void tracked_roots_free(TrackedRoots *roots)
{
    path_list_free(&roots->paths);
    free(roots->items);
    *roots = (TrackedRoots){0};
}

static RootState state_of(TrackedRoot *root, NodeStatus status, Dialect dialect)
{
    if (!status.exists)
        return ROOT_MISSING;
    if (!root->has_creation) {
        if (dialect.has_global_zxids && root->latest_czxid &&
            status.stat.czxid > root->latest_czxid)
            return ROOT_REPLACED;
        root->has_creation = true;
        root->czxid = status.stat.czxid;
        root->ctime_ms = status.stat.ctime_ms;
    }
    bool is_same = status.stat.ctime_ms == root->ctime_ms &&
                   (status.stat.czxid == root->czxid || !dialect.has_global_zxids);
    return is_same ? ROOT_INTACT : ROOT_REPLACED;
}

bool tracked_roots_inspect(TrackedRoots *roots, Session *session, Error *error)
{
    NodeStatus *statuses = subtree_read_status(session, &roots->paths, error);
    if (!statuses)
        return false;
    for (size_t i = 0; i < roots->paths.count; i++)
        roots->items[i].state = state_of(&roots->items[i], statuses[i], session->dialect);
    free(statuses);
    return true;
}

bool tracked_roots_claim(TrackedRoots *roots, const PathList *paths, Extent extent,
                         int32_t create_code, Session *session, Error *error)
{
    if (paths->count == 0)
        return true;
    if (create_code == ZNODEEXISTS)
        return error_prefix(error, "another run seems to be using the same root");
    size_t first = roots->paths.count;
    for (size_t i = 0; i < paths->count; i++)
        tracked_roots_add(roots, path_list_get(paths, i), EXTENT_NODE);
    if (create_code != ZOK || !tracked_roots_inspect(roots, session, error))
        return false;
    for (TrackedRoot *root = roots->items + first; root < roots->items + roots->paths.count;
         root++) {
        if (!root->has_creation) /* it is gone already, and whatever follows is not ours */
            *root = (TrackedRoot){.has_creation = true, .ctime_ms = -1};
        root->extent = extent;
    }
    return true;
}

size_t tracked_roots_find_lost(const TrackedRoots *roots)
{
    for (size_t i = 0; i < roots->paths.count; i++)
        if (roots->items[i].must_last && roots->items[i].state != ROOT_INTACT)
            return i;
    return SIZE_MAX;
}

/* ---- Removal ---- */

typedef struct {
    TrackedRoots *roots;
    Session *session;
    bool is_recursive;
    PathList to_remove; /* parents first */
    PathList *kept;
    Error *error;
} Removal;

void tracked_roots_select_intact(const TrackedRoots *roots, Extent extent, PathList *selected)
{
    for (size_t i = 0; i < roots->paths.count; i++)
        if (roots->items[i].state == ROOT_INTACT && roots->items[i].extent == extent)
            path_list_add(selected, path_list_get(&roots->paths, i));
}

static size_t count_replaced(const TrackedRoots *roots)
{
    size_t count = 0;
    for (size_t i = 0; i < roots->paths.count; i++)
        count += roots->items[i].state == ROOT_REPLACED;
    return count;
}

static bool take_not_empty(PathPipeline *pipeline, Bytes path, int32_t code, const ReplyBody *body)
{
    (void)body;
    if (code == ZNOTEMPTY)
        path_list_add(pipeline->context, path);
    return code == ZOK || code == ZNONODE || code == ZNOTEMPTY;
}

/* RemoveRecursive says ZNOTEMPTY of a subtree that is too large for one transaction. */
static bool remove_each(const Removal *removal, Opcode opcode, const PathList *paths,
                        PathList *not_empty)
{
    return path_pipeline_run((PathPipeline){.session = removal->session,
                                            .paths = paths,
                                            .opcode = opcode,
                                            .verb = "remove",
                                            .take = take_not_empty,
                                            .context = not_empty,
                                            .error = removal->error});
}

static bool list_whole_subtrees(Removal *removal)
{
    PathList roots = {0};
    tracked_roots_select_intact(removal->roots, EXTENT_SUBTREE,
                                removal->is_recursive ? &roots : &removal->to_remove);
    bool ok =
        remove_each(removal, OP_REMOVE_RECURSIVE, &roots, &removal->to_remove) &&
        subtree_add_descendants(removal->session, &removal->to_remove, NULL, NULL, removal->error);
    path_list_free(&roots);
    return ok;
}

static void list_ancestors(const PathList *paths, PathList *ancestors)
{
    Bytes last_parent = bytes_of("");
    for (size_t i = 0; i < paths->count; i++) {
        Bytes parent = path_parent(path_list_get(paths, i));
        if (bytes_equal(parent, last_parent))
            continue;
        for (last_parent = parent; parent.size > 1; parent = path_parent(parent))
            path_list_add(ancestors, parent);
    }
    path_list_sort(ancestors);
}

static bool list_filtered_subtrees(Removal *removal)
{
    PathList nodes = {0}, foreign = {0}, needed = {0};
    tracked_roots_select_intact(removal->roots, EXTENT_FILTERED, &nodes);
    size_t root_count = nodes.count;
    bool ok = subtree_add_descendants(removal->session, &nodes, &removal->roots->filter, &foreign,
                                      removal->error);
    list_ancestors(&foreign, &needed);
    for (size_t i = 0; i < nodes.count; i++) {
        Bytes path = path_list_get(&nodes, i);
        if (!path_list_sorted_contains(&needed, path))
            path_list_add(&removal->to_remove, path);
        else if (i < root_count)
            path_list_add(removal->kept, path);
    }
    path_list_free(&nodes);
    path_list_free(&foreign);
    path_list_free(&needed);
    return ok;
}

/* Returns the error code of the first batch that failed. */
static int32_t remove_listed(const Removal *removal)
{
    Batcher batcher;
    batcher_start(&batcher, removal->session, OP_REMOVE, removal->error);
    for (size_t left = removal->to_remove.count;
         left && batcher_remove(&batcher, path_list_get(&removal->to_remove, left - 1));)
        left--;
    batcher_finish(&batcher);
    return batcher.first_error;
}

typedef enum { PASS_DONE, PASS_OUTDATED, PASS_FAILED } PassResult;

static PassResult remove_subtrees(Removal *removal)
{
    TrackedRoots *roots = removal->roots;
    path_list_clear(&removal->to_remove);
    path_list_clear(removal->kept);
    if (!tracked_roots_inspect(roots, removal->session, removal->error))
        return PASS_FAILED;
    size_t replaced_count = count_replaced(roots);
    if (!list_whole_subtrees(removal) || !list_filtered_subtrees(removal))
        return PASS_FAILED;
    if (removal->to_remove.count == 0)
        return PASS_DONE;
    /* Listing takes time, in which another run may have put its own tree there. */
    if (!tracked_roots_inspect(roots, removal->session, removal->error))
        return PASS_FAILED;
    if (count_replaced(roots) != replaced_count) {
        error_set(removal->error, "another client keeps replacing the roots");
        return PASS_OUTDATED;
    }
    /* An expiring ephemeral node or a late write spoils a batch. */
    int32_t code = remove_listed(removal);
    if (code == ZNOTEMPTY || code == ZNONODE)
        return PASS_OUTDATED;
    return code == ZOK ? PASS_DONE : PASS_FAILED;
}

static bool remove_empty_nodes(const Removal *removal)
{
    PathList parents_first = {0}, children_first = {0};
    tracked_roots_select_intact(removal->roots, EXTENT_NODE, &parents_first);
    for (size_t left = parents_first.count; left; left--)
        path_list_add(&children_first, path_list_get(&parents_first, left - 1));
    bool ok = remove_each(removal, OP_REMOVE, &children_first, removal->kept);
    path_list_free(&parents_first);
    path_list_free(&children_first);
    return ok;
}

bool tracked_roots_remove(TrackedRoots *roots, Session *session, bool allow_recursive,
                          PathList *kept, Error *error)
{
    Removal removal = {.roots = roots,
                       .session = session,
                       .is_recursive = allow_recursive &&
                                       dialect_has(session->dialect, FEATURE_REMOVE_RECURSIVE),
                       .kept = kept,
                       .error = error};
    PassResult result = PASS_OUTDATED;
    for (int pass = 0; pass < MAX_REMOVAL_PASSES && result == PASS_OUTDATED; pass++)
        result = remove_subtrees(&removal);
    path_list_free(&removal.to_remove);
    return result == PASS_DONE && remove_empty_nodes(&removal);
}
