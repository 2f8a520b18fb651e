#include "replay/preparation.h"

#include <stdlib.h>

#include "base/interrupt.h"
#include "client/batch.h"

void preparation_free(Preparation *preparation)
{
    path_list_free(&preparation->setup_roots);
    path_list_free(&preparation->roots);
    path_list_free(&preparation->existing);
    path_list_free(&preparation->sorted_start_paths);
}

static bool is_from_setup(const Preparation *preparation, Bytes path)
{
    return path_list_sorted_covers(&preparation->setup_roots, path);
}

/* ---- The nodes of all copies, parents first ---- */

/* Start with `preparation` set and the rest zeroed. Free `path` if it is left early. */
typedef struct {
    const Preparation *preparation;
    size_t copy, next_node;
    bool is_in_folder;
    Buffer path;
    size_t prefix_bytes;
} NodeWalk;

#define COPY_FOLDER SIZE_MAX

/* `*node` is an index in the plan's tree, or COPY_FOLDER. */
static bool walk_next(NodeWalk *walk, Bytes *path, size_t *node)
{
    const Copies *copies = walk->preparation->copies;
    const PathList *paths = &walk->preparation->plan->tree.paths;
    for (; walk->copy < copies->count; walk->copy++, walk->is_in_folder = false) {
        if (!walk->is_in_folder) {
            *path = copies_place(copies, walk->copy, bytes_of(""), &walk->path);
            *node = COPY_FOLDER;
            walk->prefix_bytes = path->size;
            walk->next_node = 0;
            walk->is_in_folder = true;
            if (copies_have_folders(copies))
                return true;
        }
        if (walk->next_node < paths->count) {
            *node = walk->next_node++;
            walk->path.size = walk->prefix_bytes;
            buffer_append(&walk->path, path_list_get(paths, *node));
            *path = buffer_bytes(&walk->path);
            return true;
        }
    }
    buffer_free(&walk->path);
    return false;
}

/* ---- In place or not ---- */

static void list_roots(Preparation *preparation)
{
    const Copies *copies = preparation->copies;
    const PathList *tops = &preparation->plan->tree.roots;
    bool has_folders = copies_have_folders(copies);
    Buffer scratch = {0};
    for (size_t i = 0; i < (has_folders ? copies->count : tops->count); i++)
        path_list_add(&preparation->roots,
                      has_folders ? copies_place(copies, i, bytes_of(""), &scratch)
                                  : copies_place(copies, 0, path_list_get(tops, i), &scratch));
    buffer_free(&scratch);
}

static bool examine_roots(Preparation *preparation, Session *session, Error *error)
{
    const PathList *roots = &preparation->roots;
    NodeStatus *statuses = subtree_read_status(session, roots, error);
    if (!statuses)
        return false;
    for (size_t i = 0; i < roots->count && !preparation->is_in_place; i++) {
        bool is_own = is_from_setup(preparation, path_list_get(roots, i));
        preparation->has_root_from_setup |= statuses[i].exists && is_own;
        preparation->is_in_place = statuses[i].exists && !is_own;
        preparation->existing_root = i;
    }
    free(statuses);
    return true;
}

/* Unless it runs in place, only what the setup made can be there already. */
static bool examine_start_nodes(Preparation *preparation, Session *session, Error *error)
{
    bool is_in_place = preparation->is_in_place;
    PathList paths = {0};
    Bytes path;
    size_t node;
    for (NodeWalk walk = {.preparation = preparation}; walk_next(&walk, &path, &node);)
        if (is_in_place || is_from_setup(preparation, path))
            path_list_add(&paths, path);
    NodeStatus *statuses = subtree_read_status(session, &paths, error);
    for (size_t i = 0; statuses && i < paths.count; i++) {
        if (statuses[i].exists && (!is_in_place || preparation->fills_gaps))
            path_list_add(&preparation->existing, path_list_get(&paths, i));
        preparation->missing_nodes += is_in_place && !statuses[i].exists;
        preparation->is_from_snapshot |=
            is_in_place && statuses[i].exists && statuses[i].stat.ctime_ms == 0;
    }
    path_list_sort(&preparation->existing);
    path_list_free(&paths);
    bool ok = statuses != NULL;
    free(statuses);
    return ok;
}

bool preparation_examine(Preparation *preparation, const TrackedRoots *own, Session *session,
                         Error *error)
{
    path_list_add_all(&preparation->setup_roots, &own->paths);
    path_list_sort(&preparation->setup_roots);
    list_roots(preparation);
    return examine_roots(preparation, session, error) &&
           (!(preparation->is_in_place || preparation->has_root_from_setup) ||
            examine_start_nodes(preparation, session, error));
}

/* ---- Creating ---- */

/* Another replay may be making the same ancestors of its own prefix at this moment. */
static bool create_prefix_level(Preparation *preparation, Bytes path, TrackedRoots *own,
                                Session *session, Error *error)
{
    bool is_last = path.size == preparation->copies->prefix.size;
    Batcher batcher;
    batcher_start(&batcher, session, OP_CREATE, error);
    batcher_create(&batcher, path, bytes_of(""));
    bool ok = batcher_finish(&batcher);
    if (is_from_setup(preparation, path) || (!is_last && batcher.first_error == ZNODEEXISTS))
        return ok || !is_last;
    PathList made = {0};
    path_list_add(&made, path);
    ok = tracked_roots_claim(own, &made, is_last ? EXTENT_FILTERED : EXTENT_NODE,
                             batcher.first_error, session, error);
    preparation->owns_prefix = ok && is_last;
    path_list_free(&made);
    return ok;
}

static bool create_prefix(Preparation *preparation, TrackedRoots *own, Session *session,
                          Error *error)
{
    Bytes prefix = preparation->copies->prefix;
    PathList levels = {0}, existing = {0};
    for (size_t end = 1; end <= prefix.size; end++)
        if (end == prefix.size || prefix.data[end] == '/')
            path_list_add(&levels, (Bytes){prefix.data, end});
    bool ok = subtree_select_existing(session, &levels, &existing, error);
    for (size_t level = existing.count; ok && level < levels.count; level++)
        ok = create_prefix_level(preparation, path_list_get(&levels, level), own, session, error);
    path_list_free(&levels);
    path_list_free(&existing);
    return ok;
}

/* Whether the node's parent is not the run's own, so that it must be tracked by itself. */
static bool is_separate_root(const Preparation *preparation, Bytes path)
{
    Bytes relative = bytes_after(path, preparation->copies->prefix.size);
    bool is_top = path_top_level(relative).size == relative.size;
    return !preparation->owns_prefix &&
           (is_top || (preparation->is_in_place &&
                       path_list_sorted_contains(&preparation->existing, path_parent(path)))) &&
           !is_from_setup(preparation, path);
}

/* With `roots` it creates only the nodes that must be tracked, and lists them; else all others. */
static int32_t create_nodes(Preparation *preparation, PathList *roots, Session *session,
                            Error *error)
{
    Batcher batcher;
    batcher_start(&batcher, session, OP_CREATE, error);
    NodeWalk walk = {.preparation = preparation};
    Buffer scratch = {0};
    Bytes path;
    for (size_t node; !interrupt_received() && walk_next(&walk, &path, &node);) {
        if ((node != COPY_FOLDER && !preparation->creates_tree) ||
            is_separate_root(preparation, path) != (roots != NULL) ||
            path_list_sorted_contains(&preparation->existing, path))
            continue;
        if (roots)
            path_list_add(roots, path);
        Bytes data = node == COPY_FOLDER
                         ? bytes_of("")
                         : start_tree_data(&preparation->plan->tree, node, &scratch);
        if (!batcher_create(&batcher, path, data))
            break;
        preparation->prepared_nodes += node != COPY_FOLDER;
        preparation->prepared_bytes += data.size;
    }
    buffer_free(&walk.path);
    buffer_free(&scratch);
    batcher_finish(&batcher);
    return batcher.first_error;
}

bool preparation_create_tree(Preparation *preparation, TrackedRoots *own, Session *session,
                             Error *error)
{
    preparation->prepared_nodes = preparation->prepared_bytes = 0;
    if (preparation->is_in_place && !preparation->fills_gaps)
        return true;
    if (!create_prefix(preparation, own, session, error))
        return false;
    PathList roots = {0};
    int32_t code = create_nodes(preparation, &roots, session, error);
    bool ok = tracked_roots_claim(own, &roots, EXTENT_FILTERED, code, session, error) &&
              create_nodes(preparation, NULL, session, error) == ZOK;
    path_list_free(&roots);
    return ok;
}

/* ---- For the clean-up ---- */

static void expect_creation(const Preparation *preparation, Bytes path, const PlayedRoot *played,
                            TrackedRoot *root)
{
    root->has_creation = false;
    root->latest_czxid = played->zxid;
    root->must_last = played->zxid && !preparation_may_remove(preparation, path);
}

void preparation_claim_played_roots(const Preparation *preparation, const PlayedRoots *played,
                                    TrackedRoots *own)
{
    if (copies_have_folders(preparation->copies))
        return;
    PathList known = {0};
    for (size_t i = 0; i < own->paths.count; i++) {
        Bytes path = path_list_get(&own->paths, i), logged;
        const PlayedRoot *root = NULL;
        if (copies_find_path(preparation->copies, path, &logged))
            HASH_FIND(hh, played->first, logged.data, logged.size, root);
        if (root)
            expect_creation(preparation, path, root, &own->items[i]);
        path_list_add(&known, path);
    }
    path_list_sort(&known);
    Buffer scratch = {0};
    for (const PlayedRoot *root = played->first; root && !preparation->is_in_place;
         root = root->hh.next) {
        Bytes path =
            copies_place(preparation->copies, 0, (Bytes){root->path, root->path_bytes}, &scratch);
        if (!is_separate_root(preparation, path) || path_list_sorted_contains(&known, path))
            continue;
        tracked_roots_add(own, path, EXTENT_FILTERED);
        expect_creation(preparation, path, root, &own->items[own->paths.count - 1]);
    }
    buffer_free(&scratch);
    path_list_free(&known);
}

bool preparation_may_make(const Preparation *preparation, Bytes path)
{
    Bytes prefix = preparation->copies->prefix, logged;
    if (path.size <= prefix.size)
        return bytes_start_with(prefix, path) &&
               (path.size == prefix.size || prefix.data[path.size] == '/');
    return copies_find_path(preparation->copies, path, &logged) &&
           (logged.size == 0 ||
            path_list_sorted_contains(&preparation->sorted_start_paths, logged) ||
            log_writes_may_create(&preparation->plan->writes, logged));
}

bool preparation_may_remove(const Preparation *preparation, Bytes path)
{
    Bytes logged;
    return copies_find_path(preparation->copies, path, &logged) && logged.size &&
           log_writes_may_remove(&preparation->plan->writes, logged);
}

void preparation_index_nodes(Preparation *preparation)
{
    if (preparation->sorted_start_paths.count == 0 && preparation->creates_tree) {
        path_list_add_all(&preparation->sorted_start_paths, &preparation->plan->tree.paths);
        path_list_sort(&preparation->sorted_start_paths);
    }
}

static bool may_make(const void *preparation, Bytes path)
{
    return preparation_may_make(preparation, path);
}

/* ---- Between loops ---- */

bool preparation_is_reset_root(const Preparation *preparation, const TrackedRoots *own,
                               size_t index)
{
    return own->items[index].extent == EXTENT_FILTERED &&
           path_list_get(&own->paths, index).size > preparation->copies->prefix.size;
}

static void forget_separate_roots(const Preparation *preparation, TrackedRoots *own)
{
    TrackedRoots kept = {0};
    for (size_t i = 0; i < own->paths.count; i++) {
        if (preparation_is_reset_root(preparation, own, i))
            continue;
        tracked_roots_add(&kept, path_list_get(&own->paths, i), EXTENT_NODE);
        kept.items[kept.paths.count - 1] = own->items[i];
    }
    tracked_roots_free(own);
    *own = kept;
}

bool preparation_remove_tree(Preparation *preparation, TrackedRoots *own, Session *session,
                             Error *error)
{
    assert(!preparation->is_in_place && !preparation->has_root_from_setup);
    PathList owned = {0}, kept = {0};
    tracked_roots_select_intact(own, EXTENT_FILTERED, &owned);
    tracked_roots_select_intact(own, EXTENT_SUBTREE, &owned);
    path_list_sort(&owned);
    preparation_index_nodes(preparation);
    TrackedRoots played = {.filter = {may_make, preparation}};
    for (size_t i = 0; i < preparation->roots.count; i++) {
        Bytes root = path_list_get(&preparation->roots, i);
        if (path_list_sorted_covers(&owned, root) && preparation_may_make(preparation, root))
            tracked_roots_add(&played, root, EXTENT_FILTERED);
    }
    bool ok = tracked_roots_remove(&played, session, false, &kept, error) &&
              (kept.count == 0 || error_set(error, "%.*s holds nodes that this run did not make",
                                            BYTES_SHOWN(path_list_get(&kept, 0))));
    if (ok)
        forget_separate_roots(preparation, own);
    tracked_roots_free(&played);
    path_list_free(&owned);
    path_list_free(&kept);
    return ok;
}
