#include "snapshot/tree.h"

#include "base/path.h"

void tree_free(SnapshotTree *tree)
{
    HASH_CLEAR(hh, tree->nodes);
    arena_free(&tree->arena);
}

SnapshotNode *tree_find(const SnapshotTree *tree, Bytes path)
{
    SnapshotNode *node = NULL;
    HASH_FIND(hh, tree->nodes, path.data, path.size, node);
    return node;
}

SnapshotNode *tree_find_parent(const SnapshotTree *tree, Bytes path)
{
    if (path.size < 2 || path.data[0] != '/' || path.data[1] == '/' ||
        path.data[path.size - 1] == '/')
        return NULL;
    return tree_find(tree, path_parent(path));
}

void tree_put(SnapshotTree *tree, const SnapshotNode *node)
{
    SnapshotNode *stored = tree_find(tree, node->path);
    if (stored) {
        UT_hash_handle place = stored->hh;
        *stored = *node;
        stored->hh = place;
        return;
    }
    stored = arena_alloc(&tree->arena, sizeof *stored);
    *stored = *node;
    HASH_ADD_KEYPTR(hh, tree->nodes, stored->path.data, stored->path.size, stored);
}

void tree_raise_zxid(SnapshotTree *tree, int64_t zxid)
{
    if (zxid > tree->zxid)
        tree->zxid = zxid;
}

bool tree_begin_update(SnapshotTree *tree, Error *error)
{
    const SnapshotNode *root = tree_find(tree, bytes_of("/"));
    if (!root)
        return error_set(error, "it has no root node");
    TREE_EACH_NODE (node, tree) {
        SnapshotNode *parent = tree_find_parent(tree, node->path);
        if (parent)
            parent->child_count++;
        else if (node != root)
            return error_set(error, "it holds a node without a parent");
        /* ZooKeeper takes snapshots while it serves, so nodes can be newer than their file. */
        tree_raise_zxid(tree, node->mzxid);
        tree_raise_zxid(tree, node->pzxid);
    }
    if (tree->zxid >= INT64_MAX - 1)
        return error_set(error, "its zxid is too large to continue from");
    tree->zxid++;
    return true;
}

/* Servers make their own nodes, and Keeper does not start if a file has meddled with them. */
static bool takes_children(const SnapshotNode *node)
{
    return node && !node->has_ttl && !path_is_system(node->path) &&
           (node->ephemeral_owner == 0 || node->ephemeral_owner == CONTAINER_OWNER);
}

static Bytes keep(SnapshotTree *tree, Bytes bytes)
{
    return (Bytes){(const uint8_t *)arena_copy(&tree->arena, bytes), bytes.size};
}

SnapshotAddition tree_add(SnapshotTree *tree, Bytes path, Bytes data)
{
    if (tree_find(tree, path))
        return SNAPSHOT_PRESENT;
    SnapshotNode *parent = tree_find_parent(tree, path);
    if (!takes_children(parent) || path_is_system(path))
        return SNAPSHOT_REFUSED;
    tree_put(tree, &(SnapshotNode){.path = keep(tree, path),
                                   .data = keep(tree, data),
                                   .acl_id = tree->open_acl_id,
                                   .czxid = tree->zxid,
                                   .mzxid = tree->zxid,
                                   .pzxid = tree->zxid,
                                   .memory_bytes = data.size,
                                   .data_bytes = (int32_t)data.size});
    parent->child_count++;
    parent->cversion = (int32_t)((uint32_t)parent->cversion + 1); /* it wraps on servers too */
    parent->counter += parent->counter < INT64_MAX;
    parent->pzxid = tree->zxid;
    return SNAPSHOT_ADDED;
}

bool tree_raise_counter(SnapshotTree *tree, Bytes path, int64_t next_number)
{
    SnapshotNode *node = tree_find(tree, path);
    if (!takes_children(node) || node->counter >= next_number)
        return false;
    node->counter = next_number;
    return true;
}

bool tree_counters_fit_32_bits(const SnapshotTree *tree)
{
    TREE_EACH_NODE (node, tree)
        if (node->counter > INT32_MAX)
            return false;
    return true;
}
