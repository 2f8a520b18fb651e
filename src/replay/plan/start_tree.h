/* The tree that a load starts from: what its log shows, and what a snapshot holds. */
#pragma once

#include "base/path_list.h"
#include "replay/plan/counters.h"
#include "replay/plan/model.h"
#include "snapshot/tree.h"

typedef struct {
    const uint8_t *data; /* borrowed from the snapshot's content; NULL if it is to be made up */
    uint32_t data_bytes;
    int64_t counter; /* the number of its next sequential child; 0 if nothing shows it */
} StartNode;

/* No path has a prefix. A zeroed one is empty. */
typedef struct {
    PathList paths;   /* parents first */
    StartNode *nodes; /* one for each path */
    size_t node_capacity;
    PathList roots; /* the top-level nodes of the log and the snapshot, there at the start or not */
    int64_t root_counter;
    uint64_t snapshot_nodes; /* of `paths` */
    uint64_t left_out_nodes; /* of the snapshot, as they would contradict the log */
} StartTree;

/* Once the script is written. `snapshot` may be NULL. */
void start_tree_build(StartTree *tree, const Spool *spool, Counters *counters, Model *model,
                      const SnapshotTree *snapshot);

/* For a load without a log. */
void start_tree_copy_snapshot(StartTree *tree, const SnapshotTree *snapshot);

void start_tree_free(StartTree *tree);

/* The node's value. One that is made up lies in `scratch`. */
Bytes start_tree_data(const StartTree *tree, size_t index, Buffer *scratch);
