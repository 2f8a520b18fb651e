#include "requestlog/log_input.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"

#define LOG_NAME_PREFIX "log."

enum { MAX_FILES = 10000 };

/* Takes the path, which must be allocated. */
static bool add_file(LogInputs *inputs, char *path, bool may_repeat, Error *error)
{
    inputs->items =
        memory_grow(inputs->items, &inputs->capacity, inputs->count + 1, sizeof(LogInput));
    inputs->items[inputs->count++] = (LogInput){.path = path};
    if (inputs->count > MAX_FILES)
        return error_set(error, "the log passes the limit of %d files; give fewer", MAX_FILES);
    for (size_t i = 0; may_repeat && i + 1 < inputs->count; i++)
        if (strcmp(path, inputs->items[i].path) == 0 || file_is_same(path, inputs->items[i].path))
            return error_set(
                error, "%s is given twice, which would count each of its requests twice", path);
    return true;
}

/* "log.", the first zxid in hexadecimal, and perhaps a suffix such as ".gz". */
static int is_transaction_log(const struct dirent *entry)
{
    if (!bytes_start_with(bytes_of(entry->d_name), bytes_of(LOG_NAME_PREFIX)))
        return false;
    const char *number = entry->d_name + strlen(LOG_NAME_PREFIX);
    size_t digits = strspn(number, "0123456789abcdef");
    return digits && strchr(".", number[digits]);
}

static int compare_by_zxid(const struct dirent **a, const struct dirent **b)
{
    uint64_t first = strtoull((*a)->d_name + strlen(LOG_NAME_PREFIX), NULL, 16),
             second = strtoull((*b)->d_name + strlen(LOG_NAME_PREFIX), NULL, 16);
    return first == second ? strcmp((*a)->d_name, (*b)->d_name) : first < second ? -1 : 1;
}

/* A server that was killed while it began a log leaves an empty file. */
static bool add_folder(LogInputs *inputs, const char *folder, Error *error)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_transaction_log, compare_by_zxid);
    if (count < 0)
        return errno == ENOENT || error_set(error, "cannot list %s: %s", folder, strerror(errno));
    bool ok = true;
    for (int i = 0; i < count; i++) {
        char *path = memory_format("%s/%s", folder, entries[i]->d_name);
        struct stat status;
        if (ok && (stat(path, &status) || status.st_size))
            ok = add_file(inputs, path, false, error);
        else
            free(path);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

bool log_inputs_add(LogInputs *inputs, const char *path, Error *error)
{
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) || !S_ISDIR(status.st_mode))
        return add_file(inputs, memory_format("%s", path), true, error);
    size_t count_before = inputs->count;
    int length = (int)strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    char *folder = memory_format("%.*s", length, path),
         *inner = memory_format("%s/version-2", folder);
    bool ok = add_folder(inputs, folder, error) && add_folder(inputs, inner, error);
    free(folder);
    free(inner);
    return ok && (inputs->count > count_before ||
                  error_set(error,
                            "%s is a directory without transaction logs, such as version-2/log.1; "
                            "give ZooKeeper's dataLogDir, or name the files themselves",
                            path));
}

void log_inputs_free(LogInputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        free(inputs->items[i].path);
    free(inputs->items);
    *inputs = (LogInputs){0};
}

void log_input_note_format(LogInput *input, const LogFile *file)
{
    input->format = file->reader->format;
    input->compression =
        file->stream.decompressor ? decompressor_name(file->stream.decompressor) : NULL;
    input->is_raw = file->is_raw;
}
