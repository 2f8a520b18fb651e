#include "replay/plan/nodes.h"

#include <assert.h>
#include <stdlib.h>

#include "base/hash_map.h"
#include "base/path.h"

enum { FIRST_SLOT_COUNT = 64 };

static uint32_t hash_of(Bytes path)
{
    return (uint32_t)XXH3_64bits(path.data, path.size);
}

static uint8_t tag_of(uint32_t hash)
{
    return (uint8_t)(0x80 | hash >> 25);
}

Node *nodes_find(const NodeTable *table, Bytes path)
{
    uint32_t hash = hash_of(path);
    size_t mask = table->slot_count - 1;
    for (size_t i = hash & mask; table->count && table->tags[i]; i = (i + 1) & mask)
        if (table->tags[i] == tag_of(hash) && bytes_equal(node_path(table->slots[i]), path))
            return table->slots[i];
    return NULL;
}

static void put_in_slot(NodeTable *table, Node *node)
{
    size_t mask = table->slot_count - 1, i = node->hash & mask;
    while (table->tags[i])
        i = (i + 1) & mask;
    table->tags[i] = tag_of(node->hash);
    table->slots[i] = node;
}

static void make_room(NodeTable *table)
{
    if (table->count < table->slot_count / 4 * 3)
        return;
    free(table->slots);
    free(table->tags);
    table->slot_count = table->slot_count ? 2 * table->slot_count : FIRST_SLOT_COUNT;
    table->slots = memory_zeroed(table->slot_count, sizeof(Node *));
    table->tags = memory_zeroed(table->slot_count, sizeof *table->tags);
    for (Node *node = table->all; node; node = node->next)
        put_in_slot(table, node);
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
    *node = (Node){.parent = parent,
                   .path = path.data,
                   .path_bytes = (uint32_t)path.size,
                   .hash = hash_of(path),
                   .index = (uint32_t)table->count,
                   .is_system = parent && path_is_system(path)};
    make_room(table);
    put_in_slot(table, node);
    *(table->count++ ? &table->last->next : &table->all) = node;
    table->last = node;
    return node;
}

Node *nodes_intern(NodeTable *table, Bytes path)
{
    assert(path.size > 0 && path.data[0] == '/');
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
    free(table->slots);
    free(table->tags);
    arena_free(&table->arena);
    *table = (NodeTable){0};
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

bool node_is_in_removed_subtree(const Node *node)
{
    while (node && !node->is_removed_recursively)
        node = node->parent;
    return node != NULL;
}
