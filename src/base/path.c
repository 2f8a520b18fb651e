#include "base/path.h"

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
