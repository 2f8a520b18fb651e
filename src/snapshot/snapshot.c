#include "snapshot/snapshot.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "snapshot/directory.h"
#include "snapshot/packing.h"

struct Snapshot {
    SnapshotPlace place;
    Buffer content; /* of the loaded file, unpacked; the image points into it */
    SnapshotImage image;
};

static bool load_latest(Snapshot *snapshot, Error *error)
{
    const SnapshotPlace *place = &snapshot->place;
    SnapshotImage *image = &snapshot->image;
    struct stat status;
    if (stat(place->latest, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(error, "the latest snapshot, %s, is not a regular file", place->latest);
    if (!file_read(place->latest, SNAPSHOT_MAX_BYTES, &snapshot->content, error))
        return false;
    return (place->codec->unpack(image, &snapshot->content, error) &&
            place->codec->decode(image, buffer_bytes(&snapshot->content), error) &&
            tree_begin_update(&image->tree, error)) ||
           error_prefix(error, "cannot load the latest snapshot, %s", place->latest);
}

static bool load(Snapshot *snapshot, Error *error)
{
    snapshot->image.number = snapshot->place.highest_number;
    if (snapshot->place.latest)
        return load_latest(snapshot, error);
    snapshot->place.codec->start_empty(&snapshot->image);
    return tree_begin_update(&snapshot->image.tree, error);
}

Snapshot *snapshot_load(const char *directory, SnapshotFormat format, Error *error)
{
    Snapshot *snapshot = memory_zeroed(1, sizeof *snapshot);
    if (place_find(&snapshot->place, directory, format, error) &&
        place_check_writable(&snapshot->place, error) && load(snapshot, error))
        return snapshot;
    snapshot_destroy(snapshot);
    return NULL;
}

void snapshot_destroy(Snapshot *snapshot)
{
    if (!snapshot)
        return;
    tree_free(&snapshot->image.tree);
    buffer_free(&snapshot->content);
    place_free(&snapshot->place);
    free(snapshot);
}

const char *snapshot_source(const Snapshot *snapshot)
{
    return snapshot->place.latest;
}

bool snapshot_had_membership(const Snapshot *snapshot)
{
    return snapshot->image.had_membership;
}

SnapshotAddition snapshot_add(Snapshot *snapshot, Bytes path, Bytes data)
{
    return tree_add(&snapshot->image.tree, path, data);
}

bool snapshot_raise_counter(Snapshot *snapshot, Bytes path, int64_t next_number)
{
    return tree_raise_counter(&snapshot->image.tree, path, next_number);
}

char *snapshot_write(Snapshot *snapshot, Error *error)
{
    const SnapshotPlace *place = &snapshot->place;
    char *name = place->codec->name_next(&snapshot->image);
    char *path = memory_format("%s/%s", place->folder, name);
    free(name);
    Buffer content = {0};
    bool ok = place->codec->encode(&snapshot->image, &content, error);
    if (ok && place->codec->pack)
        place->codec->pack(&snapshot->image, &content);
    ok = ok && place_make_folder(place, error) &&
         file_create_atomically(path, buffer_bytes(&content), place->latest, error);
    buffer_free(&content);
    if (ok)
        return path;
    free(path);
    return NULL;
}
