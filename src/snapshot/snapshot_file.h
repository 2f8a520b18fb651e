/* A snapshot of either server, told by its content and read for its nodes. */
#pragma once

#include "codec/stream.h"
#include "snapshot/image.h"

/* The nodes borrow from `content`, and have their child counts. A zeroed one may be freed. */
typedef struct {
    char *name; /* of the file, for messages */
    const char *server;
    Buffer content;
    SnapshotImage image;
} SnapshotFile;

/* By the first bytes of a Stream's content. */
bool snapshot_file_recognises(Bytes head);

/* A file, "-" for standard input, or a folder, which means its latest snapshot. */
bool snapshot_file_open(SnapshotFile *file, const char *path, Error *error);

/* For a path that is open already, and of which nothing has been consumed. */
bool snapshot_file_read(SnapshotFile *file, const char *path, Stream *stream, Error *error);

void snapshot_file_free(SnapshotFile *file);
