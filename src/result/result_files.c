#include "result/result_files.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"

static bool is_folder(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Hidden files include those that are still being written. */
static int has_result_name(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && strcasecmp(file_extension(entry->d_name), ".json") == 0;
}

static void add_path(ResultFiles *files, const char *path)
{
    files->paths =
        memory_grow(files->paths, &files->capacity, files->count + 1, sizeof *files->paths);
    files->paths[files->count++] = path;
}

static bool add_folder(ResultFiles *files, const char *folder, Error *error)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, has_result_name, versionsort);
    if (count < 0)
        return error_set(error, "cannot list %s: %s", folder, strerror(errno));
    size_t count_before = files->count;
    const char *slash = folder[file_directory_length(folder)] ? "/" : "";
    for (int i = 0; i < count; i++) {
        char *path = memory_format("%s%s%s", folder, slash, entries[i]->d_name);
        if (!is_folder(path))
            add_path(files, arena_copy(&files->arena, bytes_of(path)));
        free(path);
        free(entries[i]);
    }
    free(entries);
    return files->count > count_before ||
           error_set(error, "%s: the folder holds no result, as no file's name ends in .json",
                     folder);
}

bool result_files_list(ResultFiles *files, const char *const *operands, size_t count, Error *error)
{
    *files = (ResultFiles){0};
    for (size_t i = 0; i < count; i++) {
        if (!is_folder(operands[i]))
            add_path(files, operands[i]);
        else if (!add_folder(files, operands[i], error))
            return false;
    }
    return true;
}

void result_files_free(ResultFiles *files)
{
    free(files->paths);
    arena_free(&files->arena);
}
