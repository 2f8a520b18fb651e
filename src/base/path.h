/* The paths of nodes. */
#pragma once

#include "base/buffer.h"

/* Appends `parent` and the slash that must follow it, which the root already has. */
static inline void path_append_parent(Buffer *out, Bytes parent)
{
    buffer_append(out, parent);
    if (parent.size != 1)
        buffer_put_u8(out, '/');
}

enum { MAX_PATH_BYTES = 64 << 10 };

/* What is wrong with the part of a path that follows its first slash, or NULL. */
const char *path_fault(Bytes relative_path);

/* Whether the absolute path is /keeper or /zookeeper, or lies below one of them. */
bool path_is_system(Bytes path);
/* The same for a path without its first slash. */
bool root_name_is_system(Bytes name);

/* The front of the path, up to its last slash. The root is its own parent. */
static inline Bytes path_parent(Bytes path)
{
    while (path.size > 1 && path.data[--path.size] != '/')
        continue;
    return path;
}
