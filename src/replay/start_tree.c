#include "replay/start_tree.h"

#include <stdlib.h>

#include "base/random.h"
#include "replay/counters.h"
#include "replay/model.h"

/* The sizes come from the log, so they have limits. Values stay below ZooKeeper's. */
enum { MAX_DATA_BYTES = 1000000, MAX_FILLERS = 5000000 };

static void add_node(StartTree *tree, Bytes path, StartNode node)
{
    tree->nodes =
        memory_grow(tree->nodes, &tree->node_capacity, tree->paths.count + 1, sizeof node);
    tree->nodes[tree->paths.count] = node;
    path_list_add(&tree->paths, path);
}

static uint32_t data_bytes_of(const Spool *spool, const Node *node)
{
    uint32_t bytes = node->initial_bytes >= 0
                         ? (uint32_t)node->initial_bytes
                         : spool->bytes_by_shape[spool_name_shape(node_path(node))];
    return bytes < MAX_DATA_BYTES ? bytes : MAX_DATA_BYTES;
}

/* Children that a raw export counts but the log never names. None may block a remove. */
static void add_fillers(StartTree *tree, const Node *parent, Buffer *path, size_t *budget)
{
    if (parent->initial_children <= 0 || !parent->is_original || node_is_ever_cleared(parent))
        return;
    int64_t missing = parent->initial_children;
    for (const Node *child = parent->first_child; child; child = child->next_sibling)
        missing -= child->is_initial;
    size_t parent_size = path->size;
    for (; missing > 0 && *budget; missing--, --*budget) {
        path->size = parent_size;
        buffer_printf(path, "/filler-%09d", (int)missing);
        add_node(tree, buffer_bytes(path), (StartNode){0});
    }
}

void start_tree_build(StartTree *tree, Spool *spool, Bytes prefix)
{
    Node *root = spool->nodes.all;
    tree->root_counter = root->counter ? root->counter->start : 0;
    for (size_t end = 1; end <= prefix.size; end++)
        if (end == prefix.size || prefix.data[end] == '/')
            add_node(tree, (Bytes){prefix.data, end},
                     (StartNode){0, end == prefix.size ? tree->root_counter : 0});
    tree->prefix_levels = tree->paths.count;

    Buffer path = {0};
    size_t filler_budget = MAX_FILLERS;
    for (Node *node = root->hh.next; node; node = node->hh.next) {
        if (node->needs_child)
            model_invent_child(&(Model){.nodes = &spool->nodes}, node);
        if (node->is_system || (node->is_template && node->state == STATE_UNKNOWN))
            continue;
        path.size = 0;
        buffer_append(&path, prefix);
        buffer_append(&path, node_path(node));
        if (node->parent == root)
            path_list_add(&tree->roots, buffer_bytes(&path));
        if (node->parent == root && (node->is_initial || node->was_created))
            path_list_add(&tree->own_roots, buffer_bytes(&path));
        if (node->is_cleared && !node_is_ever_cleared(node->parent))
            path_list_add(&tree->cleared, buffer_bytes(&path));
        if (!node->is_initial) {
            path_list_add(&tree->latecomers, buffer_bytes(&path));
            continue;
        }
        add_node(tree, buffer_bytes(&path),
                 (StartNode){data_bytes_of(spool, node), node->counter ? node->counter->start : 0});
        add_fillers(tree, node, &path, &filler_budget);
    }
    buffer_free(&path);
}

void start_tree_free(StartTree *tree)
{
    path_list_free(&tree->paths);
    path_list_free(&tree->roots);
    path_list_free(&tree->own_roots);
    path_list_free(&tree->cleared);
    path_list_free(&tree->latecomers);
    free(tree->nodes);
    *tree = (StartTree){0};
}

Bytes start_tree_data(const StartTree *tree, size_t index, Buffer *scratch)
{
    Random random = random_stream(0, STREAM_SETUP, index);
    size_t size = tree->nodes[index].data_bytes;
    random_text(&random, buffer_reserve(scratch, size), size);
    return (Bytes){scratch->data, size};
}
