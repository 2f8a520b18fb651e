/* The content of a snapshot file, and what each server's format must be able to do with it. */
#pragma once

#include "base/buffer.h"
#include "snapshot/tree.h"

/* It borrows from the bytes it was decoded from. Start from zeroes; free only the tree. */
typedef struct {
    SnapshotTree tree;
    Bytes acls, sessions; /* still encoded, each with its count */
    bool had_membership;
    int64_t number; /* what orders files: Keeper's log index, or ZooKeeper's zxid */

    /* Keeper only */
    uint8_t version;
    bool in_frames; /* compressed as ClickHouse frames, not as a zstd stream */
    int64_t next_session_id;
} SnapshotImage;

/* No message quotes the content, which can hold password hashes. */
typedef struct {
    const char *server;

    /* By the first bytes of the uncompressed form. */
    bool (*recognises)(Bytes head);

    /* What an unused server holds. Like `decode`, it is followed by tree_begin_update. */
    void (*start_empty)(SnapshotImage *image);

    /* Replaces the file's bytes by their uncompressed form. */
    bool (*unpack)(SnapshotImage *image, Buffer *content, Error *error);

    /* `number` holds that of the file's name. Child counts are left at zero. */
    bool (*decode)(SnapshotImage *image, Bytes plain, Error *error);

    /* Moves `number` past that of the input and returns the new file's name, to be freed. */
    char *(*name_next)(SnapshotImage *image);

    bool (*encode)(const SnapshotImage *image, Buffer *plain, Error *error);

    /* The reverse of `unpack`. NULL if files are written uncompressed. */
    void (*pack)(const SnapshotImage *image, Buffer *content);
} SnapshotCodec;

extern const SnapshotCodec KEEPER_SNAPSHOTS, ZOOKEEPER_SNAPSHOTS;

/* What the cursor has passed since its rest was `start`. */
static inline Bytes cursor_passed(const Cursor *cursor, Bytes start)
{
    return (Bytes){start.data, start.size - cursor->rest.size};
}

static inline bool image_check_cursor(const Cursor *cursor, Error *error)
{
    return (!cursor->failed && cursor->rest.size == 0) ||
           error_set(error, "it is cut short or damaged");
}
