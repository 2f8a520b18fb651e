/* Where the copies of a replay lie on the server, and which of them this process plays. */
#pragma once

#include "base/path.h"

#define COPY_FOLDER_NAME "/copy-"

/*
 * A single copy lies directly below the prefix, and each of several in a folder of its own. This
 * process has those numbered first, first + stride and so on; an `index` counts only those.
 */
typedef struct {
    Bytes prefix; /* empty, or like "/a/b"; borrowed */
    size_t total, first, stride, count;
} Copies;

static inline Copies copies_make(Bytes prefix, size_t total, size_t first, size_t stride)
{
    return (Copies){prefix, total, first, stride, (total - first + stride - 1) / stride};
}

static inline bool copies_have_folders(const Copies *copies)
{
    return copies->total > 1;
}

static inline size_t copies_number(const Copies *copies, size_t index)
{
    return copies->first + index * copies->stride;
}

/* The path on the server, made in `scratch`. For an empty `path`, that of the copy's own root. */
Bytes copies_place(const Copies *copies, size_t index, Bytes path, Buffer *scratch);

/* The reverse. False if the path on the server lies in none of this process's copies. */
bool copies_find_path(const Copies *copies, Bytes placed, Bytes *path);

size_t copies_longest_prefix(const Copies *copies);
