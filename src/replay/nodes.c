#include "replay/nodes.h"

#include "base/path.h"

Node *nodes_find(const NodeTable *table, Bytes path)
{
    Node *node;
    HASH_FIND(hh, table->all, path.data, path.size, node);
    return node;
}

/* `path` is the table's own copy, which new ancestors share. */
static Node *add_node(NodeTable *table, Bytes path)
{
    Node *parent = NULL;
    if (path.size > 1) {
        Bytes parent_path = path_parent(path);
        parent = nodes_find(table, parent_path);
        parent = parent ? parent : add_node(table, parent_path);
    }
    Node *node = arena_alloc(&table->arena, sizeof *node);
    *node = (Node){.parent = parent, .initial_bytes = -1, .initial_children = -1};
    if (parent) {
        node->next_sibling = parent->first_child;
        parent->first_child = node;
        node->is_system = path_is_system(path);
    } else {
        node->state = STATE_PRESENT;
        node->is_original = true;
    }
    HASH_ADD_KEYPTR(hh, table->all, path.data, path.size, node);
    return node;
}

Node *nodes_intern(NodeTable *table, Bytes path)
{
    Node *node = nodes_find(table, path);
    return node ? node
                : add_node(table,
                           (Bytes){(const uint8_t *)arena_copy(&table->arena, path), path.size});
}

Node *nodes_intern_child(NodeTable *table, const Node *parent, Bytes name)
{
    Buffer path = {0};
    path_append_parent(&path, node_path(parent));
    buffer_append(&path, name);
    Node *child = nodes_intern(table, buffer_bytes(&path));
    buffer_free(&path);
    return child;
}

void nodes_free(NodeTable *table)
{
    HASH_CLEAR(hh, table->all);
    arena_free(&table->arena);
}

bool nodes_check_path(Bytes path, Error *error)
{
    size_t levels = 0;
    for (size_t i = 0; path.size > MAX_PATH_LEVELS && i < path.size; i++)
        levels += path.data[i] == '/';
    return (path.size <= MAX_PATH_BYTES && levels <= MAX_PATH_LEVELS) ||
           error_set(error, "the path passes the limit of %d KiB or %d levels",
                     MAX_PATH_BYTES >> 10, MAX_PATH_LEVELS);
}

bool node_is_ever_cleared(const Node *node)
{
    while (node && !node->is_cleared)
        node = node->parent;
    return node != NULL;
}
