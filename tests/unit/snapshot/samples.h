/* The sample snapshots, and ways to look into any snapshot file. */
#pragma once

#include <sys/stat.h>

#include "base/file.h"
#include "snapshot/image.h"
#include "support/unit.h"

#define SAMPLES TEST_DATA "/snapshots/"
#define V3_SAMPLE "synthetic-v3/snapshot_120.bin"
#define V5_SAMPLE "synthetic-v5/snapshot_1.bin.zstd"
#define V6_SAMPLE "synthetic-v6/snapshot_120.bin.zstd"
#define V7_SAMPLE "synthetic-v7/snapshot_120.bin.zstd"
#define V9_SAMPLE "synthetic-v9/snapshot_120_0123456789abcdef.bin.zstd"
#define ZOOKEEPER_SAMPLE "zookeeper-3.8.0/snapshot.0c"

static inline const SnapshotCodec *codec_of(const char *path)
{
    return strstr(path, "snapshot.") ? &ZOOKEEPER_SNAPSHOTS : &KEEPER_SNAPSHOTS;
}

static inline Buffer *content_of(const char *path)
{
    Error error;
    Buffer *content = new_buffer();
    if (!file_read(path, SIZE_MAX, content, &error))
        fail_msg("%s", error.text);
    return content;
}

static inline Bytes plain_of(const char *path)
{
    Error error;
    Buffer *content = content_of(path);
    assert_true(codec_of(path)->unpack(&(SnapshotImage){0}, content, &error));
    return buffer_bytes(content);
}

static inline void release_image(void *image)
{
    tree_free(&((SnapshotImage *)image)->tree);
    free(image);
}

static inline SnapshotImage *new_image(void)
{
    return unit_defer(release_image, memory_zeroed(1, sizeof(SnapshotImage)));
}

static inline SnapshotImage *image_of(const char *path)
{
    Error error;
    SnapshotImage *image = new_image();
    if (!codec_of(path)->decode(image, plain_of(path), &error) ||
        !tree_begin_update(&image->tree, &error))
        fail_msg("%s: %s", path, error.text);
    return image;
}

static inline SnapshotNode *node_of(const SnapshotImage *image, const char *path)
{
    return memory_require(tree_find(&image->tree, bytes_of(path)));
}

/* Also makes the file's folder, if that is one level down. */
static inline const char *put_file(const char *path, Bytes content)
{
    Error error;
    mkdir(formatted("%.*s", file_directory_length(path), path), 0700);
    assert_true(file_write_atomically(path, content, &error));
    return path;
}

static inline const char *copy_sample(const char *sample, const char *path)
{
    return put_file(path, buffer_bytes(content_of(formatted(SAMPLES "%s", sample))));
}

static inline const char *folder_of(const char *path)
{
    return formatted("%.*s", file_directory_length(path) - 1, path);
}

static inline void release_snapshot(void *snapshot)
{
    snapshot_destroy(snapshot);
}

static inline Snapshot *loaded(const char *directory, SnapshotFormat format)
{
    Error error;
    Snapshot *snapshot = snapshot_load(directory, format, &error);
    if (!snapshot)
        fail_msg("%s", error.text);
    return unit_defer(release_snapshot, snapshot);
}

static inline const char *load_failure(const char *directory, SnapshotFormat format)
{
    Error error;
    assert_null(snapshot_load(directory, format, &error));
    return formatted("%s", error.text);
}

static inline SnapshotAddition add(Snapshot *snapshot, const char *path)
{
    return snapshot_add(snapshot, bytes_of(path), bytes_of("hi"));
}

static inline const char *written(Snapshot *snapshot)
{
    Error error;
    char *path = snapshot_write(snapshot, &error);
    if (!path)
        fail_msg("%s", error.text);
    return unit_defer(free, path);
}

static inline const char *write_failure(Snapshot *snapshot)
{
    Error error;
    assert_null(snapshot_write(snapshot, &error));
    return formatted("%s", error.text);
}
