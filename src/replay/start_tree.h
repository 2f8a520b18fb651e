/* The tree that a recording starts from, as far as the log shows it. */
#pragma once

#include "base/path_list.h"
#include "replay/spool.h"

typedef struct {
    uint32_t data_bytes;
    int64_t counter; /* the number of its next sequential child; 0 if the log does not show it */
} StartNode;

/* All paths carry the prefix. A zeroed one is empty. */
typedef struct {
    PathList paths; /* parents first; the prefix and its ancestors lead */
    StartNode *nodes;
    size_t node_capacity, prefix_levels;
    PathList roots; /* the top nodes that the log mentions, be they there at the start or not */
    PathList latecomers; /* what else it mentions, to look for live sessions in */
    PathList own_roots;  /* those of the roots that preparing or playing creates */
    PathList cleared;    /* what a RemoveRecursive names, with whatever is really below it */
    int64_t root_counter;
} StartTree;

/* From a spool whose requests have all been planned. `prefix` is empty or like "/a/b". */
void start_tree_build(StartTree *tree, Spool *spool, Bytes prefix);
void start_tree_free(StartTree *tree);

/* Makes up a value of the node's size in `scratch`. */
Bytes start_tree_data(const StartTree *tree, size_t index, Buffer *scratch);
