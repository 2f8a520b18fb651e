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

/* The order of sorted path lists, as strcmp gives it. */
static inline int path_compare(Bytes a, Bytes b)
{
    int order = memcmp(a.data, b.data, a.size < b.size ? a.size : b.size);
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

bool path_has_double_slash(Bytes path);

/* The front of the path, up to its last slash. The root is its own parent. */
static inline Bytes path_parent(Bytes path)
{
    while (path.size > 1 && path.data[--path.size] != '/')
        continue;
    return path;
}

/* The front of the path, up to its second slash: "/a" for "/a/b/c". */
static inline Bytes path_top_level(Bytes path)
{
    const uint8_t *slash = path.size > 1 ? memchr(path.data + 1, '/', path.size - 1) : NULL;
    return slash ? (Bytes){path.data, (size_t)(slash - path.data)} : path;
}
