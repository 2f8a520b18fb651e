#include "base/path.h"

#include "base/byte_vector.h"
#include "base/text.h"

const char *path_fault(Bytes relative_path)
{
    if (relative_path.size > MAX_PATH_BYTES)
        return "it is longer than the limit of 64 KiB";
    while (relative_path.size) {
        Bytes part = text_split(&relative_path, '/');
        if (part.size == 0 || bytes_equal(part, bytes_of(".")) || bytes_equal(part, bytes_of("..")))
            return "it must not have an empty part, '.' or '..'";
    }
    return NULL;
}

bool root_name_is_system(Bytes name)
{
    Bytes top = text_split(&name, '/');
    return bytes_equal(top, bytes_of("keeper")) || bytes_equal(top, bytes_of("zookeeper"));
}

bool path_is_system(Bytes path)
{
    return root_name_is_system(bytes_after(path, 1));
}

static inline bool has_double_slash_at(const uint8_t *at)
{
    return byte_matches_bits((byte_vector_load(at) == '/') & (byte_vector_load(at + 1) == '/'));
}

/* Every row of a log passes here, and memmem spends most of its time on preparing. */
bool path_has_double_slash(Bytes path)
{
    if (path.size <= VECTOR_BYTES) {
        for (size_t i = 1; i < path.size; i++)
            if (path.data[i] == '/' && path.data[i - 1] == '/')
                return true;
        return false;
    }
    size_t last = path.size - VECTOR_BYTES - 1;
    for (size_t i = 0; i < last; i += VECTOR_BYTES)
        if (has_double_slash_at(path.data + i))
            return true;
    return has_double_slash_at(path.data + last);
}
