/* Apache ZooKeeper's snapshots. Integers are big-endian. */
#include <inttypes.h>
#include <zlib.h>

#include "snapshot/image.h"
#include "snapshot/packing.h"

enum {
    MAGIC = 0x5a4b534e, /* ZKSN */
    FORMAT_VERSION = 2,
    DIGEST_VERSION = 2,
    DIGEST_BYTES = 20,
    CHECKSUM_BYTES = 13,
    SESSION_BYTES = 12,
    OPEN_ACL_ID = -1,
    READ_ONLY_ACL_ID = 1,
};

static const char CONFIG_PATH[] = "/zookeeper/config";

/* The root is stored under the empty path, which leaves this one free to be a marker. */
static const Bytes SLASH = {(const uint8_t *)"/", 1};

static Bytes take_field(Cursor *cursor)
{
    int32_t length = cursor_be32(cursor);
    return length == -1 ? (Bytes){0} : cursor_take(cursor, (uint32_t)length);
}

static void put_field(Buffer *out, Bytes field)
{
    buffer_put_be32(out, field.data ? (int32_t)field.size : -1);
    if (field.data)
        buffer_append(out, field);
}

static int64_t checksum(Bytes bytes)
{
    return (int64_t)adler32_z(1, bytes.data, bytes.size);
}

static void take_checksum(Cursor *cursor, Bytes file)
{
    int64_t expected = checksum(cursor_passed(cursor, file));
    if (cursor_be64(cursor) != expected || !bytes_equal(take_field(cursor), SLASH))
        cursor->failed = true;
}

static void put_checksum(Buffer *out)
{
    buffer_put_be64(out, checksum(buffer_bytes(out)));
    put_field(out, SLASH);
}

static Bytes take_sessions(Cursor *cursor)
{
    Bytes start = cursor->rest;
    cursor_take(cursor, (size_t)(uint32_t)cursor_be32(cursor) * SESSION_BYTES);
    return cursor_passed(cursor, start);
}

static Bytes take_acl_map(Cursor *cursor)
{
    Bytes start = cursor->rest;
    for (uint32_t lists = (uint32_t)cursor_be32(cursor); lists && !cursor->failed; lists--) {
        cursor_be64(cursor); /* id */
        for (int32_t left = cursor_be32(cursor); left > 0 && !cursor->failed; left--) {
            cursor_be32(cursor); /* permissions, then scheme and id */
            take_field(cursor);
            take_field(cursor);
        }
    }
    return cursor_passed(cursor, start);
}

static SnapshotNode take_node(Cursor *cursor, Bytes path)
{
    SnapshotNode node = {.path = path.size ? path : SLASH, .data = take_field(cursor)};
    node.acl_id = cursor_be64(cursor);
    node.czxid = cursor_be64(cursor);
    node.mzxid = cursor_be64(cursor);
    node.ctime_ms = cursor_be64(cursor);
    node.mtime_ms = cursor_be64(cursor);
    node.version = cursor_be32(cursor);
    node.counter = cursor_be32(cursor); /* stored as the cversion */
    node.aversion = cursor_be32(cursor);
    node.ephemeral_owner = cursor_be64(cursor);
    node.pzxid = cursor_be64(cursor);
    return node;
}

static void take_nodes(Cursor *cursor, SnapshotTree *tree)
{
    for (Bytes path; !bytes_equal(path = take_field(cursor), SLASH) && !cursor->failed;) {
        SnapshotNode node = take_node(cursor, path);
        cursor->failed |= path.size && !tree_find_parent(tree, path); /* parents come first */
        tree_put(tree, &node);
    }
}

/* A digest and, from 3.9 on, the last zxid. Either can be absent, and only the size tells. */
static void take_trailers(Cursor *cursor, Bytes file, SnapshotTree *tree)
{
    if (cursor->rest.size >= DIGEST_BYTES + CHECKSUM_BYTES) {
        cursor_take(cursor, DIGEST_BYTES);
        take_checksum(cursor, file);
    }
    if (cursor->rest.size) {
        tree_raise_zxid(tree, cursor_be64(cursor));
        take_checksum(cursor, file);
    }
}

static void drop_membership(SnapshotImage *image)
{
    SnapshotNode *config = tree_find(&image->tree, bytes_of(CONFIG_PATH));
    image->had_membership = config && config->data.size;
    if (image->had_membership)
        config->data.size = 0;
}

static bool recognises(Bytes head)
{
    return head.size > 4 && load_be32(head.data) == MAGIC && head.data[4] == 0;
}

static bool decode(SnapshotImage *image, Bytes plain, Error *error)
{
    Cursor cursor = {.rest = plain};
    if (cursor_be32(&cursor) != MAGIC || cursor_be32(&cursor) != FORMAT_VERSION)
        return error_set(error, "it does not start as a plain or gzipped ZooKeeper snapshot does");
    cursor_be64(&cursor); /* an unused database id */
    image->tree.open_acl_id = OPEN_ACL_ID;
    tree_raise_zxid(&image->tree, image->number);
    image->sessions = take_sessions(&cursor);
    image->acls = take_acl_map(&cursor);
    take_nodes(&cursor, &image->tree);
    take_checksum(&cursor, plain);
    take_trailers(&cursor, plain, &image->tree);
    drop_membership(image);
    return image_check_cursor(&cursor, error);
}

static void put_node(Buffer *out, const SnapshotNode *node)
{
    put_field(out, bytes_equal(node->path, SLASH) ? bytes_of("") : node->path);
    put_field(out, node->data);
    buffer_put_be64(out, node->acl_id);
    buffer_put_be64(out, node->czxid);
    buffer_put_be64(out, node->mzxid);
    buffer_put_be64(out, node->ctime_ms);
    buffer_put_be64(out, node->mtime_ms);
    buffer_put_be32(out, node->version);
    buffer_put_be32(out, (int32_t)node->counter);
    buffer_put_be32(out, node->aversion);
    buffer_put_be64(out, node->ephemeral_owner);
    buffer_put_be64(out, node->pzxid);
}

static bool encode(const SnapshotImage *image, Buffer *plain, Error *error)
{
    if (!tree_counters_fit_32_bits(&image->tree))
        return error_set(error,
                         "a sequential counter is above ZooKeeper's limit of %d; only "
                         "Keeper's format can hold it",
                         INT32_MAX);
    buffer_put_be32(plain, MAGIC);
    buffer_put_be32(plain, FORMAT_VERSION);
    buffer_put_be64(plain, -1);
    buffer_append(plain, image->sessions);
    buffer_append(plain, image->acls);
    TREE_EACH_NODE (node, &image->tree)
        put_node(plain, node);
    put_field(plain, SLASH);
    put_checksum(plain);
    /* A digest at zxid 0 is never compared, and unlike a missing one it draws no warning. */
    buffer_put_be64(plain, 0);
    buffer_put_be32(plain, DIGEST_VERSION);
    buffer_put_be64(plain, 0);
    put_checksum(plain);
    return true;
}

/* A server that boots from a file does not add its own nodes. */
static void start_empty(SnapshotImage *image)
{
    static const char *const PATHS[] = {"/", "/zookeeper", CONFIG_PATH, "/zookeeper/quota"};
    static const uint8_t NO_SESSIONS[4];
    static const uint8_t ACLS[] = "\0\0\0\1"                 /* one list */
                                  "\0\0\0\0\0\0\0\1\0\0\0\1" /* READ_ONLY_ACL_ID, one entry */
                                  "\0\0\0\1\0\0\0\5world\0\0\0\6anyone";
    image->sessions = (Bytes){NO_SESSIONS, sizeof NO_SESSIONS};
    image->acls = (Bytes){ACLS, sizeof ACLS - 1};
    image->tree.open_acl_id = OPEN_ACL_ID;
    for (size_t i = 0; i < COUNT_OF(PATHS); i++) {
        SnapshotNode node = {.path = bytes_of(PATHS[i]), .data = bytes_of("")};
        node.acl_id = PATHS[i] == CONFIG_PATH ? READ_ONLY_ACL_ID : OPEN_ACL_ID;
        tree_put(&image->tree, &node);
    }
}

/* The name is what sets the server's zxid. */
static char *name_next(SnapshotImage *image)
{
    image->number = image->tree.zxid;
    return memory_format("snapshot.%" PRIx64, (uint64_t)image->number);
}

static bool unpack(SnapshotImage *image, Buffer *content, Error *error)
{
    (void)image;
    return packing_unpack_stream(content, error);
}

const SnapshotCodec ZOOKEEPER_SNAPSHOTS = {
    .server = "ZooKeeper",
    .recognises = recognises,
    .start_empty = start_empty,
    .unpack = unpack,
    .decode = decode,
    .name_next = name_next,
    .encode = encode,
};
