/* A compact list of paths with constant-time access and removal. A zeroed PathList is empty. */
#pragma once

#include <assert.h>

#include "base/path.h"

typedef struct {
    Buffer storage;  /* each path after its 32-bit length */
    size_t *offsets; /* into `storage` */
    size_t count, capacity;
    size_t removed_bytes;
} PathList;

/* Copies the path, which must not point into this list. */
void path_list_add(PathList *list, Bytes path);

void path_list_add_all(PathList *list, const PathList *other);

/* Adds `parent`/`name`. Neither may point into this list. */
void path_list_add_child(PathList *list, Bytes parent, Bytes name);

/* The last path takes the place of the removed one. */
void path_list_remove(PathList *list, size_t index);

/* In byte order. */
void path_list_sort(PathList *list);

/* The list must be sorted. */
bool path_list_sorted_contains(const PathList *list, Bytes path);

/* Sorts, and keeps one of each path. */
void path_list_sort_unique(PathList *list);

/* Whether the sorted list has the path or one of its ancestors. */
bool path_list_sorted_covers(const PathList *list, Bytes path);

/* Appends the first few paths for a message, such as "/a, /b and 7 more". */
void path_list_describe(const PathList *list, Buffer *out);

/* Empties the list and keeps its memory. */
void path_list_clear(PathList *list);
void path_list_free(PathList *list);

/* Valid until the list changes. */
static inline Bytes path_list_get(const PathList *list, size_t index)
{
    assert(index < list->count);
    const uint8_t *entry = list->storage.data + list->offsets[index];
    return (Bytes){entry + 4, load_be32(entry)};
}
