#include "base/path_list.h"

#include <assert.h>
#include <stdlib.h>

#include "base/memory.h"

enum { MIN_COMPACTION_BYTES = 4096 };

static size_t begin_entry(PathList *list)
{
    list->offsets =
        memory_grow(list->offsets, &list->capacity, list->count + 1, sizeof *list->offsets);
    size_t offset = list->offsets[list->count++] = list->storage.size;
    buffer_extend(&list->storage, 4);
    return offset;
}

static void end_entry(PathList *list, size_t offset)
{
    store_be32(list->storage.data + offset, (uint32_t)(list->storage.size - offset - 4));
}

void path_list_add(PathList *list, Bytes path)
{
    assert(!buffer_holds(&list->storage, path));
    size_t offset = begin_entry(list);
    buffer_append(&list->storage, path);
    end_entry(list, offset);
}

void path_list_add_all(PathList *list, const PathList *other)
{
    for (size_t i = 0; i < other->count; i++)
        path_list_add(list, path_list_get(other, i));
}

void path_list_add_child(PathList *list, Bytes parent, Bytes name)
{
    assert(!buffer_holds(&list->storage, parent) && !buffer_holds(&list->storage, name));
    size_t offset = begin_entry(list);
    path_append_parent(&list->storage, parent);
    buffer_append(&list->storage, name);
    end_entry(list, offset);
}

/* Gathers the live paths behind the storage and moves them to its front, reusing its memory. */
static void compact(PathList *list)
{
    size_t old_size = list->storage.size;
    buffer_reserve(&list->storage, old_size - list->removed_bytes);
    for (size_t i = 0; i < list->count; i++) {
        Bytes path = path_list_get(list, i);
        list->offsets[i] = list->storage.size - old_size;
        buffer_append(&list->storage, (Bytes){path.data - 4, path.size + 4});
    }
    buffer_drop_front(&list->storage, old_size);
    list->removed_bytes = 0;
}

void path_list_remove(PathList *list, size_t index)
{
    list->removed_bytes += 4 + path_list_get(list, index).size;
    list->offsets[index] = list->offsets[--list->count];
    if (list->removed_bytes > MIN_COMPACTION_BYTES && list->removed_bytes > list->storage.size / 2)
        compact(list);
}

static int compare_entries(const void *offset_a, const void *offset_b, void *storage)
{
    const uint8_t *a = (uint8_t *)storage + *(const size_t *)offset_a;
    const uint8_t *b = (uint8_t *)storage + *(const size_t *)offset_b;
    return path_compare((Bytes){a + 4, load_be32(a)}, (Bytes){b + 4, load_be32(b)});
}

void path_list_sort(PathList *list)
{
    if (list->count)
        qsort_r(list->offsets, list->count, sizeof *list->offsets, compare_entries,
                list->storage.data);
}

bool path_list_sorted_contains(const PathList *list, Bytes path)
{
    for (size_t low = 0, high = list->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = path_compare(path_list_get(list, middle), path);
        if (order == 0)
            return true;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

void path_list_sort_unique(PathList *list)
{
    path_list_sort(list);
    PathList unique = {0};
    for (size_t i = 0; i < list->count; i++)
        if (i == 0 || !bytes_equal(path_list_get(list, i), path_list_get(list, i - 1)))
            path_list_add(&unique, path_list_get(list, i));
    path_list_free(list);
    *list = unique;
}

bool path_list_sorted_covers(const PathList *list, Bytes path)
{
    for (; !path_list_sorted_contains(list, path); path = path_parent(path))
        if (path.size <= 1)
            return false;
    return true;
}

void path_list_describe(const PathList *list, Buffer *out)
{
    enum { MAX_NAMED_PATHS = 10 };
    for (size_t i = 0; i < list->count && i < MAX_NAMED_PATHS; i++)
        buffer_printf(out, "%s%.*s", i ? ", " : "", BYTES_SHOWN(path_list_get(list, i)));
    if (list->count > MAX_NAMED_PATHS)
        buffer_printf(out, " and %zu more", list->count - MAX_NAMED_PATHS);
}

void path_list_clear(PathList *list)
{
    list->storage.size = list->count = list->removed_bytes = 0;
}

void path_list_free(PathList *list)
{
    buffer_free(&list->storage);
    free(list->offsets);
    *list = (PathList){0};
}
