#include "run/series_folder.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

enum { MAX_NAME_PART_BYTES = 24, MAX_NUMBER_DIGITS = 9 };

static char *fresh_name(void)
{
    char stamp[32] = "";
    time_t now = time(NULL);
    struct tm parts;
    if (localtime_r(&now, &parts))
        strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", &parts);
    char *name = memory_format("keeper-bench-%s", stamp);
    for (int number = 2; access(name, F_OK) == 0; number++) {
        free(name);
        name = memory_format("keeper-bench-%s-%d", stamp, number);
    }
    return name;
}

static void make_if_missing(SeriesFolder *folder)
{
    if (mkdir(folder->path, 0777) == 0)
        path_list_add(&folder->made, bytes_of(folder->path));
}

/* What fails here shows when the folder is opened. */
static void make_with_parents(SeriesFolder *folder)
{
    for (char *slash = strchr(folder->path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        make_if_missing(folder);
        *slash = '/';
    }
    make_if_missing(folder);
}

static bool find_last_number(SeriesFolder *folder)
{
    DIR *listing = opendir(folder->path);
    if (!listing)
        return false;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        size_t digits = strspn(entry->d_name, "0123456789");
        uint64_t number = digits <= MAX_NUMBER_DIGITS && entry->d_name[digits] == '-'
                              ? strtoull(entry->d_name, NULL, 10)
                              : 0;
        folder->last_number = number > folder->last_number ? number : folder->last_number;
    }
    closedir(listing);
    return true;
}

bool series_folder_open(SeriesFolder *folder, const char *path, Error *error)
{
    *folder = (SeriesFolder){.path = path ? memory_format("%s", path) : fresh_name()};
    if (folder->path[0] == '\0' || strcmp(folder->path, "-") == 0)
        return error_set(error, "--output-dir: expected the name of a folder");
    for (size_t end = strlen(folder->path); end > 1 && folder->path[end - 1] == '/';)
        folder->path[--end] = '\0';
    make_with_parents(folder);
    int cause = errno;
    char *probe = memory_format("%s/0-result.json", folder->path);
    bool ok = find_last_number(folder)
                  ? file_check_writable(probe, error)
                  : error_set(error, "%s", strerror(errno == ENOENT ? cause : errno));
    free(probe);
    return ok || error_prefix(
                     error, "the results cannot go to %s, so name another folder with --output-dir",
                     folder->path);
}

static void append_name_part(Buffer *name, const char *text)
{
    size_t length = strlen(text);
    for (text += length > MAX_NAME_PART_BYTES ? length - MAX_NAME_PART_BYTES : 0; *text; text++)
        buffer_put_u8(name, (isascii(*text) && isalnum(*text)) || strchr("._-", *text)
                                ? (uint8_t)*text
                                : '_');
}

char *series_folder_next_file(SeriesFolder *folder, SeriesPlace place)
{
    Buffer values = {0};
    json_object_iter entry;
    json_object_object_foreachC(place.values, entry)
    {
        append_name_part(&values,
                         strrchr(entry.key, '.') ? strrchr(entry.key, '.') + 1 : entry.key);
        buffer_put_u8(&values, '=');
        append_name_part(&values, json_object_get_string(entry.val));
        buffer_put_u8(&values, '-');
    }
    find_last_number(folder); /* another series may be writing there too */
    char *path = memory_format("%s/%04" PRIu64 "-%sround-%" PRIu64 ".json", folder->path,
                               ++folder->last_number, buffer_text(&values), place.round);
    buffer_free(&values);
    return path;
}

void series_folder_close(SeriesFolder *folder)
{
    for (size_t i = folder->made.count; i-- > 0;) {
        Bytes made = path_list_get(&folder->made, i);
        folder->path[made.size] = '\0';
        rmdir(folder->path);
    }
    path_list_free(&folder->made);
    free(folder->path);
}
