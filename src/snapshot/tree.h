/* The nodes of a snapshot in either format, by path and in file order. A zeroed one is empty. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/hash_map.h"
#include "snapshot/snapshot.h"

/* Fields that a format or version lacks are zero. */
typedef struct {
    Bytes path, data; /* borrowed; ZooKeeper's null data has a NULL pointer */
    Bytes inline_acl; /* still encoded, in Keeper's V0; empty for a new node */
    int64_t acl_id;
    int64_t czxid, mzxid, pzxid, ctime_ms, mtime_ms;
    int64_t ephemeral_owner, ttl_ms;
    int64_t counter; /* the number of the next sequential child */
    uint64_t memory_bytes;
    int32_t version, cversion, aversion, child_count, data_bytes;
    uint8_t is_sequential, has_ttl;
    UT_hash_handle hh;
} SnapshotNode;

typedef struct {
    SnapshotNode *nodes;
    Arena arena;
    int64_t open_acl_id; /* what the format calls "open to all" */
    int64_t zxid;        /* the highest seen; after tree_begin_update, that of the additions */
} SnapshotTree;

#define CONTAINER_OWNER INT64_MIN

/* ZooKeeper marks containers and nodes with a time to live in the owner's highest byte. */
static inline bool snapshot_node_is_ephemeral(const SnapshotNode *node)
{
    return node->ephemeral_owner != 0 && node->ephemeral_owner != CONTAINER_OWNER &&
           (uint64_t)node->ephemeral_owner >> 40 != 0xff0000;
}

#define TREE_EACH_NODE(node, tree)                                                                 \
    for (SnapshotNode *node = (tree)->nodes; node; node = node->hh.next)

void tree_free(SnapshotTree *tree);
SnapshotNode *tree_find(const SnapshotTree *tree, Bytes path);

/* NULL for the root, for a malformed path and if the parent is missing. */
SnapshotNode *tree_find_parent(const SnapshotTree *tree, Bytes path);

/* Copies the node, but not what it borrows. Of two with one path the later wins, as in Keeper. */
void tree_put(SnapshotTree *tree, const SnapshotNode *node);

void tree_raise_zxid(SnapshotTree *tree, int64_t zxid);

/* Ends the loading: checks that the nodes form a tree, counts children and takes a new zxid. */
bool tree_begin_update(SnapshotTree *tree, Error *error);

/* As snapshot_add and snapshot_raise_counter. */
SnapshotAddition tree_add(SnapshotTree *tree, Bytes path, Bytes data);
bool tree_raise_counter(SnapshotTree *tree, Bytes path, int64_t next_number);

bool tree_counters_fit_32_bits(const SnapshotTree *tree);
