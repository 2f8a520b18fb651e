/*
 * One item for each node of a table, for the phase that owns the array. Items start zeroed and
 * never move, so a pointer to one stays good while nodes are added. A zeroed array is empty.
 */
#pragma once

#include "replay/plan/nodes.h"

enum { NODE_ARRAY_PAGE_ITEMS = 1024 };

typedef struct {
    uint8_t **pages;
    size_t page_count, page_capacity;
} NodeArray;

void node_array_grow(NodeArray *array, size_t page_count, size_t item_bytes);
void node_array_free(NodeArray *array);

/* `item_bytes` must be the same in all calls for one array. */
static inline void *node_array_at(NodeArray *array, const Node *node, size_t item_bytes)
{
    size_t page = node->index / NODE_ARRAY_PAGE_ITEMS;
    if (page >= array->page_count)
        node_array_grow(array, page + 1, item_bytes);
    return array->pages[page] + node->index % NODE_ARRAY_PAGE_ITEMS * item_bytes;
}
