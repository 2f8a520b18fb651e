#include "snapshot/snapshot_file.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "codec/frame.h"
#include "snapshot/directory.h"
#include "snapshot/packing.h"

enum { HEAD_BYTES = 64 };

static bool is_in_frames(Bytes head)
{
    return head.size >= FRAME_HEAD_BYTES && frame_claimed_bytes(head.data) &&
           !KEEPER_SNAPSHOTS.recognises(head);
}

/* Other files of ClickHouse's come in frames too, so the first one must be looked into. */
bool snapshot_file_recognises(Bytes head)
{
    if (ZOOKEEPER_SNAPSHOTS.recognises(head) || KEEPER_SNAPSHOTS.recognises(head))
        return true;
    if (!is_in_frames(head))
        return false;
    Buffer plain = {0};
    FrameStatus status = frame_decode(&head, &plain, &(Error){""});
    bool is_snapshot = status == FRAME_DECODED ? KEEPER_SNAPSHOTS.recognises(buffer_bytes(&plain))
                                               : status == FRAME_INCOMPLETE && head.data[16] > 0x80;
    buffer_free(&plain);
    return is_snapshot;
}

static bool read_content(SnapshotFile *file, Stream *stream, Error *error)
{
    if (!stream_fill(stream, HEAD_BYTES, error))
        return false;
    if (!snapshot_file_recognises(stream_window(stream)))
        return error_set(error, "this is no snapshot of ZooKeeper's or Keeper's; those are named "
                                "like snapshot.1a2b or snapshot_100.bin.zstd");
    if (!stream_fill(stream, SNAPSHOT_MAX_BYTES + 1, error))
        return false;
    if (!stream->ended)
        return error_set(error, "it is larger than the limit of %zu GiB", SNAPSHOT_MAX_BYTES >> 30);
    file->content = stream->plain;
    stream->plain = (Buffer){0};
    return true;
}

static bool decode(SnapshotFile *file, Error *error)
{
    bool is_zookeeper = ZOOKEEPER_SNAPSHOTS.recognises(buffer_bytes(&file->content));
    const SnapshotCodec *codec = is_zookeeper ? &ZOOKEEPER_SNAPSHOTS : &KEEPER_SNAPSHOTS;
    file->server = codec->server;
    return (is_zookeeper || !is_in_frames(buffer_bytes(&file->content)) ||
            packing_unpack_frames(&file->content, error)) &&
           codec->decode(&file->image, buffer_bytes(&file->content), error) &&
           tree_begin_update(&file->image.tree, error);
}

static const char *name_of(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

bool snapshot_file_read(SnapshotFile *file, const char *path, Stream *stream, Error *error)
{
    *file = (SnapshotFile){.name = memory_format("%s", name_of(path))};
    return (read_content(file, stream, error) && decode(file, error)) ||
           error_prefix(error, "%s", file->name);
}

static bool open_file(SnapshotFile *file, const char *path, Error *error)
{
    Stream stream;
    bool ok = stream_open(&stream, path, error) ? snapshot_file_read(file, path, &stream, error)
                                                : error_prefix(error, "%s", name_of(path));
    stream_close(&stream);
    return ok;
}

bool snapshot_file_open(SnapshotFile *file, const char *path, Error *error)
{
    *file = (SnapshotFile){0};
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) || !S_ISDIR(status.st_mode))
        return open_file(file, path, error);
    SnapshotPlace place;
    bool ok = place_find(&place, path, SNAPSHOT_AUTO, error) &&
              (place.latest ? open_file(file, place.latest, error)
                            : error_set(error, "%s is a directory without snapshots", path));
    place_free(&place);
    return ok;
}

void snapshot_file_free(SnapshotFile *file)
{
    free(file->name);
    tree_free(&file->image.tree);
    buffer_free(&file->content);
    *file = (SnapshotFile){0};
}
