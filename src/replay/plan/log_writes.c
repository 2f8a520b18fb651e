#include "replay/plan/log_writes.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/memory.h"

static uint8_t *flags_of(WriteTargets *targets, const Node *node)
{
    return node_array_at(&targets->flags, node, sizeof(uint8_t));
}

void write_targets_mark(WriteTargets *targets, const Node *node, unsigned flags)
{
    *flags_of(targets, node) |= (uint8_t)flags;
}

void write_targets_free(WriteTargets *targets)
{
    node_array_free(&targets->flags);
}

static void add_node(LogWrites *writes, const Node *node, unsigned flags, Bytes path)
{
    if (node->is_template)
        path_list_add(&writes->templates, path);
    if (flags & TARGET_CREATED)
        path_list_add(&writes->created, path);
    if (flags & TARGET_REMOVED)
        path_list_add(&writes->removed, path);
    if (!(flags & TARGET_CHANGED) || node_is_in_removed_subtree(node->parent))
        return;
    path_list_add(node->is_removed_recursively ? &writes->cleared : &writes->changed, path);
}

static int compare_nodes(const void *a, const void *b)
{
    return path_compare(node_path(*(const Node *const *)a), node_path(*(const Node *const *)b));
}

/* One sort serves all the lists. */
void log_writes_collect(LogWrites *writes, const NodeTable *nodes, WriteTargets *targets)
{
    const Node **written = memory_zeroed(nodes->count, sizeof(Node *));
    size_t count = 0;
    for (const Node *node = nodes->all; node; node = node->next)
        if (node->is_template || *flags_of(targets, node))
            written[count++] = node;
    qsort(written, count, sizeof(Node *), compare_nodes);
    Bytes last_root = bytes_of("/"); /* which no request can change */
    for (size_t i = 0; i < count; i++) {
        unsigned flags = *flags_of(targets, written[i]);
        add_node(writes, written[i], flags, node_path(written[i]));
        Bytes root = path_top_level(node_path(written[i]));
        if (flags & (TARGET_CREATED | TARGET_CHANGED) && !bytes_equal(root, last_root)) {
            path_list_add(&writes->roots, root);
            last_root = root;
        }
    }
    free(written);
    path_list_sort_unique(&writes->roots);
}

void log_writes_free(LogWrites *writes)
{
    path_list_free(&writes->roots);
    path_list_free(&writes->created);
    path_list_free(&writes->templates);
    path_list_free(&writes->changed);
    path_list_free(&writes->cleared);
    path_list_free(&writes->removed);
}

bool log_writes_may_create(const LogWrites *writes, Bytes path)
{
    if (path_list_sorted_contains(&writes->created, path))
        return true;
    for (int digit = 0; digit < SEQUENCE_DIGITS; digit++)
        if (path.size < 2 || !isdigit(path.data[--path.size]))
            return false;
    return path_list_sorted_contains(&writes->templates, path);
}

bool log_writes_may_remove(const LogWrites *writes, Bytes path)
{
    return path_list_sorted_contains(&writes->removed, path) ||
           path_list_sorted_covers(&writes->cleared, path);
}
