#include "replay/copies.h"

#include <ctype.h>
#include <stdio.h>

Bytes copies_place(const Copies *copies, size_t index, Bytes path, Buffer *scratch)
{
    scratch->size = 0;
    buffer_append(scratch, copies->prefix);
    if (copies_have_folders(copies))
        buffer_printf(scratch, COPY_FOLDER_NAME "%zu", copies_number(copies, index));
    buffer_append(scratch, path);
    return buffer_bytes(scratch);
}

static bool take_own_folder(const Copies *copies, Bytes *path)
{
    Bytes name = bytes_of(COPY_FOLDER_NAME), folder = path_top_level(*path);
    if (!bytes_start_with(folder, name) || folder.size == name.size)
        return false;
    size_t number = 0;
    for (size_t i = name.size; i < folder.size; i++) {
        bool follows_zero = i > name.size && number == 0;
        if (!isdigit(folder.data[i]) || follows_zero || number >= copies->total)
            return false;
        number = 10 * number + (size_t)(folder.data[i] - '0');
    }
    *path = bytes_after(*path, folder.size);
    return number < copies->total && number % copies->stride == copies->first;
}

bool copies_find_path(const Copies *copies, Bytes placed, Bytes *path)
{
    if (!bytes_start_with(placed, copies->prefix))
        return false;
    *path = bytes_after(placed, copies->prefix.size);
    return (path->size == 0 || path->data[0] == '/') &&
           (!copies_have_folders(copies) || take_own_folder(copies, path));
}

size_t copies_longest_prefix(const Copies *copies)
{
    int folder_bytes = snprintf(NULL, 0, COPY_FOLDER_NAME "%zu", copies->total - 1);
    return copies->prefix.size + (copies_have_folders(copies) ? (size_t)folder_bytes : 0);
}
