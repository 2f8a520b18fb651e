#include "replay/plan/node_array.h"

#include <stdlib.h>

#include "base/memory.h"

void node_array_grow(NodeArray *array, size_t page_count, size_t item_bytes)
{
    array->pages =
        memory_grow(array->pages, &array->page_capacity, page_count, sizeof *array->pages);
    while (array->page_count < page_count)
        array->pages[array->page_count++] = memory_zeroed(NODE_ARRAY_PAGE_ITEMS, item_bytes);
}

void node_array_free(NodeArray *array)
{
    for (size_t i = 0; i < array->page_count; i++)
        free(array->pages[i]);
    free(array->pages);
    *array = (NodeArray){0};
}
