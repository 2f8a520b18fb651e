#include "replay/plan/start_tree.h"

#include <assert.h>
#include <stdlib.h>

#include "base/random.h"

/* The sizes come from the log, so they have limits. Values stay below ZooKeeper's. */
enum { MAX_DATA_BYTES = 1000000, MAX_FILLERS = 5000000 };

static void add_node(StartTree *tree, Bytes path, StartNode node)
{
    tree->nodes =
        memory_grow(tree->nodes, &tree->node_capacity, tree->paths.count + 1, sizeof node);
    tree->nodes[tree->paths.count] = node;
    path_list_add(&tree->paths, path);
}

static uint32_t data_bytes_of(const Spool *spool, const Node *node, const ModelNode *state)
{
    uint32_t bytes = state->has_initial_bytes
                         ? state->initial_bytes
                         : spool->bytes_by_shape[spool_name_shape(node_path(node))];
    return bytes < MAX_DATA_BYTES ? bytes : MAX_DATA_BYTES;
}

/*
 * Makes up the children that a raw export counts but the log never names. A parent that the log
 * removes gets none, because they would make that remove fail.
 */
static void add_fillers(StartTree *tree, const Node *parent, const ModelNode *state, size_t *budget)
{
    int32_t missing = state->initial_children - state->known_initial_children;
    if (missing <= 0 || !state->is_original || node_is_in_removed_subtree(parent))
        return;
    Buffer path = {0};
    for (; missing > 0 && *budget; missing--, --*budget) {
        path.size = 0;
        buffer_append(&path, node_path(parent));
        buffer_printf(&path, "/filler-%09d", missing);
        add_node(tree, buffer_bytes(&path), (StartNode){0});
    }
    buffer_free(&path);
}

/* ---- The snapshot's nodes ---- */

static void add_known_node(StartTree *tree, const SnapshotNode *known, int64_t counter)
{
    const uint8_t *data = known->data.size ? known->data.data : bytes_of("").data;
    add_node(tree, known->path,
             (StartNode){data, (uint32_t)known->data.size, integer_max(counter, known->counter)});
    tree->snapshot_nodes++;
}

/*
 * Whether it belongs to the starting tree although the log does not show it. A snapshot is seldom
 * of the very moment at which the log begins, so the log has the last word: a node stays out if it
 * or an ancestor was absent at first, or if it would keep an ancestor from being removed.
 */
static bool fits_log(Model *model, Bytes path)
{
    const Node *node;
    while (!(node = nodes_find(model->nodes, path)))
        path = path_parent(path);
    return model_existence(model, node) == NODE_UNKNOWN || model_node(model, node)->is_original;
}

static bool is_inferred(Model *model, Bytes path)
{
    const Node *node = nodes_find(model->nodes, path);
    return node && model_node(model, node)->is_initial;
}

static int compare_by_length(const void *left, const void *right)
{
    const SnapshotNode *a = *(const SnapshotNode *const *)left,
                       *b = *(const SnapshotNode *const *)right;
    if (a->path.size != b->path.size)
        return a->path.size < b->path.size ? -1 : 1;
    return memcmp(a->path.data, b->path.data, a->path.size);
}

/* Keeper stores nodes in any order, and a parent's path is the shorter. `model` may be NULL. */
static void add_remaining_nodes(StartTree *tree, const SnapshotTree *snapshot, Model *model)
{
    const SnapshotNode **remaining =
        memory_zeroed(HASH_COUNT(snapshot->nodes), sizeof(SnapshotNode *));
    size_t count = 0;
    TREE_EACH_NODE (known, snapshot) {
        if (known->path.size == 1 || path_is_system(known->path) ||
            (model && is_inferred(model, known->path)))
            continue;
        if (model && !fits_log(model, known->path))
            tree->left_out_nodes++;
        else
            remaining[count++] = known;
    }
    qsort(remaining, count, sizeof(SnapshotNode *), compare_by_length);
    for (size_t i = 0; i < count; i++) {
        Bytes path = remaining[i]->path;
        add_known_node(tree, remaining[i], 0);
        if (path_parent(path).size == 1 && !(model && nodes_find(model->nodes, path)))
            path_list_add(&tree->roots, path);
    }
    free(remaining);
}

void start_tree_copy_snapshot(StartTree *tree, const SnapshotTree *snapshot)
{
    add_remaining_nodes(tree, snapshot, NULL);
}

/* ---- The log's nodes ---- */

void start_tree_build(StartTree *tree, const Spool *spool, Counters *counters, Model *model,
                      const SnapshotTree *snapshot)
{
    Node *root = spool->nodes.all;
    tree->root_counter = counters_start_of(counters, root);
    size_t filler_budget = MAX_FILLERS;
    for (Node *node = root->next; node; node = node->next) {
        const ModelNode *state = model_node(model, node);
        const SnapshotNode *known = snapshot ? tree_find(snapshot, node_path(node)) : NULL;
        /* The child joins the list, so this loop reaches it. */
        if (state->needs_child && !(known && known->child_count && state->is_original))
            model_invent_child(model, node);
        if (node->is_system || (node->is_template && state->existence == NODE_UNKNOWN && !known))
            continue;
        if (node->parent == root)
            path_list_add(&tree->roots, node_path(node));
        if (!state->is_initial)
            continue;
        assert(node->parent == root || model_node(model, node->parent)->is_initial);
        int64_t counter = counters_start_of(counters, node);
        if (known) {
            add_known_node(tree, known, counter);
            continue;
        }
        add_node(tree, node_path(node),
                 (StartNode){NULL, data_bytes_of(spool, node, state), counter});
        add_fillers(tree, node, state, &filler_budget);
    }
    if (snapshot)
        add_remaining_nodes(tree, snapshot, model);
}

void start_tree_free(StartTree *tree)
{
    path_list_free(&tree->paths);
    path_list_free(&tree->roots);
    free(tree->nodes);
    *tree = (StartTree){0};
}

Bytes start_tree_data(const StartTree *tree, size_t index, Buffer *scratch)
{
    size_t size = tree->nodes[index].data_bytes;
    if (tree->nodes[index].data)
        return (Bytes){tree->nodes[index].data, size};
    Random random = random_stream(0, STREAM_SETUP, index);
    random_text(&random, buffer_reserve(scratch, size), size);
    return (Bytes){scratch->data, size};
}
