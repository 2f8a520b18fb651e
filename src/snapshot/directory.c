#include "snapshot/directory.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

static const char ZOOKEEPER_FOLDER[] = "version-2";

void place_free(SnapshotPlace *place)
{
    free(place->folder);
    free(place->latest);
    *place = (SnapshotPlace){0};
}

/* Negative unless the text is digits, up to its end or a suffix. */
static int64_t parse_number(const char *text, int base)
{
    char *end = NULL;
    long long number = strtoll(text, &end, base);
    bool whole = isxdigit((unsigned char)text[0]) && end > text && strchr("._", *end);
    return whole && number < INT64_MAX - 1 ? number : -1;
}

static bool is_unfinished(DIR *listing, const char *name)
{
    char *marker = memory_format("tmp_%s", name);
    bool marked = faccessat(dirfd(listing), marker, F_OK, 0) == 0;
    free(marker);
    return marked;
}

static void offer_as_latest(SnapshotPlace *place, const char *name, int64_t number)
{
    /* A tie goes by name, so that the order of the listing does not matter. */
    if (place->latest && (number < place->latest_number ||
                          (number == place->latest_number &&
                           strcmp(name, place->latest + file_directory_length(place->latest)) < 0)))
        return;
    free(place->latest);
    place->latest = memory_format("%s/%s", place->folder, name);
    place->latest_number = number;
}

static bool consider(SnapshotPlace *place, DIR *listing, const char *name, Error *error)
{
    bool keeper = place->codec == &KEEPER_SNAPSHOTS;
    const char *prefix = keeper ? "snapshot_" : "snapshot.";
    if (!bytes_start_with(bytes_of(name), bytes_of(prefix)))
        return true;
    int64_t number = parse_number(name + strlen(prefix), keeper ? 10 : 16);
    if (number < 0) /* ZooKeeper passes over such a name */
        return !keeper || error_set(error,
                                    "Keeper would take %s/%s for a snapshot, but its name "
                                    "has no usable index; move it away",
                                    place->folder, name);
    if (number > place->highest_number)
        place->highest_number = number;
    if (!keeper || !is_unfinished(listing, name))
        offer_as_latest(place, name, number);
    return true;
}

static bool scan(SnapshotPlace *place, Error *error)
{
    DIR *listing = opendir(place->folder);
    int code = listing || errno == ENOENT ? 0 : errno;
    bool ok = true;
    while (listing && ok) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry) {
            code = errno;
            break;
        }
        ok = consider(place, listing, entry->d_name, error);
    }
    if (listing)
        closedir(listing);
    return code ? error_set(error, "cannot list %s: %s", place->folder, strerror(code)) : ok;
}

static bool scan_zookeeper(SnapshotPlace *place, const char *directory, Error *error)
{
    SnapshotPlace itself = {.codec = &ZOOKEEPER_SNAPSHOTS,
                            .folder = memory_format("%s", directory)};
    *place = (SnapshotPlace){.codec = &ZOOKEEPER_SNAPSHOTS,
                             .folder = memory_format("%s/%s", directory, ZOOKEEPER_FOLDER)};
    bool ok = scan(&itself, error) && scan(place, error);
    bool named = strcmp(directory + file_directory_length(directory), ZOOKEEPER_FOLDER) == 0;
    if (!place->latest && (itself.latest || named)) {
        place_free(place);
        *place = itself;
    } else {
        place_free(&itself);
    }
    return ok;
}

/* A folder that is missing needs a writable one above it. */
bool place_check_writable(const SnapshotPlace *place, Error *error)
{
    const char *folder = place->folder;
    char *nearest = memory_format("%s", folder);
    int code;
    while ((code = access(nearest[0] ? nearest : ".", W_OK | X_OK) ? errno : 0) == ENOENT &&
           nearest[0]) {
        nearest[strlen(nearest) - 1] = '\0';
        nearest[file_directory_length(nearest)] = '\0';
    }
    free(nearest);
    return !code || error_set(error, "cannot write in %s: %s", folder, strerror(code));
}

static bool check_one_format(const SnapshotPlace *chosen, const SnapshotPlace *other, Error *error)
{
    if (!other->latest)
        return true;
    if (chosen->latest)
        return error_set(error,
                         "there are snapshots of both formats, %s and %s; give each format "
                         "a directory of its own",
                         chosen->latest, other->latest);
    return error_set(error,
                     "%s is a %s snapshot, but the format asked for is %s's; use another "
                     "directory or leave out --snapshot-format",
                     other->latest, other->codec->server, chosen->codec->server);
}

bool place_find(SnapshotPlace *place, const char *directory, SnapshotFormat format, Error *error)
{
    *place = (SnapshotPlace){0};
    size_t length = strlen(directory);
    if (length == 0)
        return error_set(error, "the name of the snapshot directory is empty");
    while (length > 1 && directory[length - 1] == '/')
        length--;
    SnapshotPlace zookeeper = {0}, keeper = {.codec = &KEEPER_SNAPSHOTS};
    keeper.folder = memory_format("%.*s", (int)length, directory);
    bool ok = scan(&keeper, error) && scan_zookeeper(&zookeeper, keeper.folder, error);

    bool for_zookeeper =
        format == SNAPSHOT_AUTO ? zookeeper.latest != NULL : format == SNAPSHOT_ZOOKEEPER;
    *place = for_zookeeper ? zookeeper : keeper;
    SnapshotPlace *other = for_zookeeper ? &keeper : &zookeeper;
    ok = ok && check_one_format(place, other, error);
    place_free(other);
    return ok;
}

bool place_make_folder(const SnapshotPlace *place, Error *error)
{
    char *path = memory_format("%s/", place->folder);
    bool ok = true;
    for (char *slash = strchr(path + 1, '/'); ok && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, 0777) && errno != EEXIST)
            ok = error_set(error, "cannot create %s: %s", path, strerror(errno));
        *slash = '/';
    }
    free(path);
    return ok;
}
