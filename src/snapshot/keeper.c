/* ClickHouse Keeper's snapshots, V0 to V9. Integers are little-endian. */
#include <inttypes.h>

#include "base/integer.h"
#include "snapshot/image.h"
#include "snapshot/packing.h"

/* The first version with each trait. */
enum {
    WITH_ACL_MAP = 1, /* and with the sessions' auth lists */
    WITH_MEMORY_SIZE = 4,
    WITH_ZXID = 5, /* and with a digest */
    WITHOUT_REDUNDANT_FIELDS = 6,
    WITH_WIDE_COUNTER = 7, /* and with narrow ACL ids */
    WITH_TTL = 8,
};

enum {
    NEWEST_VERSION = 9,
    NEW_FILE_VERSION = 5, /* every release since mid-2022 reads it */
    METADATA_TYPE = 2,
    METADATA_HEAD_BYTES = 25,    /* type, index, term and size */
    EMPTY_MEMBERSHIP_BYTES = 25, /* all zeroes */
};

static const uint8_t ZERO_COUNT[8];

static int32_t take_32(Cursor *cursor)
{
    return (int32_t)__builtin_bswap32((uint32_t)cursor_be32(cursor));
}

static int64_t take_64(Cursor *cursor)
{
    return (int64_t)__builtin_bswap64((uint64_t)cursor_be64(cursor));
}

static void put_32(Buffer *out, int64_t value)
{
    store_le32(buffer_extend(out, 4), (uint32_t)value);
}

static void put_64(Buffer *out, int64_t value)
{
    store_le64(buffer_extend(out, 8), (uint64_t)value);
}

/* A count, then for each entry `prefix_bytes`, a scheme and an id: an ACL or an auth list. */
static Bytes take_identities(Cursor *cursor, size_t prefix_bytes)
{
    Bytes start = cursor->rest;
    for (uint64_t left = (uint64_t)take_64(cursor); left && !cursor->failed; left--) {
        cursor_take(cursor, prefix_bytes);
        cursor_sized(cursor);
        cursor_sized(cursor);
    }
    return cursor_passed(cursor, start);
}

static Bytes take_acl(Cursor *cursor)
{
    return take_identities(cursor, sizeof(int32_t));
}

static int64_t take_acl_id(Cursor *cursor, unsigned version)
{
    return version >= WITH_WIDE_COUNTER ? (uint32_t)take_32(cursor) : take_64(cursor);
}

static Bytes take_acl_map(Cursor *cursor, unsigned version)
{
    Bytes start = cursor->rest;
    for (uint64_t left = (uint64_t)take_64(cursor); left && !cursor->failed; left--) {
        take_acl_id(cursor, version);
        take_acl(cursor);
    }
    return cursor_passed(cursor, start);
}

static Bytes take_sessions(Cursor *cursor, unsigned version)
{
    Bytes start = cursor->rest;
    for (uint64_t left = (uint64_t)take_64(cursor); left && !cursor->failed; left--) {
        cursor_take(cursor, 2 * sizeof(int64_t)); /* id and timeout */
        if (version >= WITH_ACL_MAP)
            take_identities(cursor, 0);
    }
    return cursor_passed(cursor, start);
}

static SnapshotNode take_node(Cursor *cursor, unsigned version)
{
    SnapshotNode node = {.path = cursor_sized(cursor)};
    node.data = cursor_sized(cursor);
    if (version >= WITH_ACL_MAP)
        node.acl_id = take_acl_id(cursor, version);
    else
        node.inline_acl = take_acl(cursor);
    if (version < WITHOUT_REDUNDANT_FIELDS)
        node.is_sequential = cursor_u8(cursor);
    node.czxid = take_64(cursor);
    node.mzxid = take_64(cursor);
    node.ctime_ms = take_64(cursor);
    node.mtime_ms = take_64(cursor);
    node.version = take_32(cursor);
    node.cversion = take_32(cursor);
    node.aversion = take_32(cursor);
    node.ephemeral_owner = take_64(cursor);
    if (version < WITHOUT_REDUNDANT_FIELDS)
        node.data_bytes = take_32(cursor);
    take_32(cursor); /* the child count: the root's may include children that are not stored */
    node.pzxid = take_64(cursor);
    node.counter = version >= WITH_WIDE_COUNTER ? take_64(cursor) : take_32(cursor);
    if (version >= WITH_MEMORY_SIZE && version < WITHOUT_REDUNDANT_FIELDS)
        node.memory_bytes = (uint64_t)take_64(cursor);
    if (version >= WITH_TTL)
        node.has_ttl = cursor_u8(cursor);
    if (node.has_ttl)
        node.ttl_ms = take_64(cursor);
    return node;
}

static bool names_members(Cursor *membership)
{
    cursor_take(membership, 2 * sizeof(int64_t) + 1); /* two log indexes and a flag */
    cursor_take(membership, (uint32_t)take_32(membership));
    return take_32(membership) > 0;
}

static void take_header(Cursor *cursor, SnapshotImage *image)
{
    Cursor metadata = {.rest = cursor_sized(cursor)};
    cursor_u8(&metadata);
    int64_t index = take_64(&metadata);
    cursor_take(&metadata, 2 * sizeof(int64_t)); /* term and size */
    cursor->failed |= metadata.failed;
    image->had_membership = names_members(&metadata);
    if (index > image->number)
        image->number = index;

    tree_raise_zxid(&image->tree, image->version >= WITH_ZXID ? take_64(cursor) : index);
    if (image->version >= WITH_ZXID && cursor_u8(cursor))
        take_64(cursor); /* a digest, which would be stale and yet be trusted */
    image->next_session_id = take_64(cursor);
}

/* There is no magic number. But a log index and a term are small, so each ends with a zero. */
static bool recognises(Bytes head)
{
    enum { MAX_LIKELY_VERSION = 31 };
    Cursor cursor = {.rest = head};
    uint8_t version = cursor_u8(&cursor);
    uint64_t metadata_bytes = cursor_leb128(&cursor);
    uint8_t type = cursor_u8(&cursor);
    uint64_t index = (uint64_t)take_64(&cursor), term = (uint64_t)take_64(&cursor);
    return !cursor.failed && version <= MAX_LIKELY_VERSION &&
           metadata_bytes >= METADATA_HEAD_BYTES && type == METADATA_TYPE && index >> 56 == 0 &&
           term >> 48 == 0;
}

static bool decode(SnapshotImage *image, Bytes plain, Error *error)
{
    Cursor cursor = {.rest = plain};
    image->version = cursor_u8(&cursor);
    if (image->version > NEWEST_VERSION)
        return error_set(error, "its format is V%d, and only V0 to V%d are known", image->version,
                         NEWEST_VERSION);
    take_header(&cursor, image);
    if (image->number == INT64_MAX)
        return error_set(error, "its log index is too large to continue from");
    if (image->version >= WITH_ACL_MAP)
        image->acls = take_acl_map(&cursor, image->version);
    for (uint64_t left = (uint64_t)take_64(&cursor); left && !cursor.failed; left--) {
        SnapshotNode node = take_node(&cursor, image->version);
        tree_put(&image->tree, &node);
    }
    image->sessions = take_sessions(&cursor, image->version);
    if (cursor.rest.size)
        image->had_membership |= names_members(&(Cursor){.rest = cursor_sized(&cursor)});
    return image_check_cursor(&cursor, error);
}

static void put_header(Buffer *out, const SnapshotImage *image, unsigned version)
{
    buffer_put_u8(out, (uint8_t)version);
    buffer_put_leb128(out, METADATA_HEAD_BYTES + EMPTY_MEMBERSHIP_BYTES);
    buffer_put_u8(out, METADATA_TYPE);
    put_64(out, image->number);
    put_64(out, 1); /* term */
    put_64(out, 0); /* size */
    memset(buffer_extend(out, EMPTY_MEMBERSHIP_BYTES), 0, EMPTY_MEMBERSHIP_BYTES);
    if (version >= WITH_ZXID) {
        put_64(out, image->tree.zxid);
        buffer_put_u8(out, 0); /* no digest */
    }
    put_64(out, image->next_session_id);
}

static void put_acl_id(Buffer *out, int64_t id, unsigned version)
{
    if (version >= WITH_WIDE_COUNTER)
        put_32(out, id == -1 ? 0 : id); /* older versions have two ways to say "open to all" */
    else
        put_64(out, id);
}

static void put_acl_map(Buffer *out, const SnapshotImage *image, unsigned version)
{
    Cursor cursor = {.rest = image->acls};
    put_64(out, take_64(&cursor));
    while (cursor.rest.size) {
        put_acl_id(out, take_acl_id(&cursor, image->version), version);
        buffer_append(out, take_acl(&cursor));
    }
}

static void put_node(Buffer *out, const SnapshotNode *node, unsigned version)
{
    buffer_put_sized(out, node->path);
    buffer_put_sized(out, node->data);
    if (version >= WITH_ACL_MAP)
        put_acl_id(out, node->acl_id, version);
    else if (node->inline_acl.size)
        buffer_append(out, node->inline_acl);
    else
        put_64(out, 0);
    if (version < WITHOUT_REDUNDANT_FIELDS)
        buffer_put_u8(out, node->is_sequential);
    put_64(out, node->czxid);
    put_64(out, node->mzxid);
    put_64(out, node->ctime_ms);
    put_64(out, node->mtime_ms);
    put_32(out, node->version);
    put_32(out, node->cversion);
    put_32(out, node->aversion);
    put_64(out, node->ephemeral_owner);
    if (version < WITHOUT_REDUNDANT_FIELDS)
        put_32(out, node->data_bytes);
    put_32(out, node->child_count);
    put_64(out, node->pzxid);
    (version >= WITH_WIDE_COUNTER ? put_64 : put_32)(out, node->counter);
    if (version >= WITH_MEMORY_SIZE && version < WITHOUT_REDUNDANT_FIELDS)
        put_64(out, (int64_t)node->memory_bytes);
    if (version >= WITH_TTL)
        buffer_put_u8(out, node->has_ttl);
    if (node->has_ttl)
        put_64(out, node->ttl_ms);
}

static bool encode(const SnapshotImage *image, Buffer *plain, Error *error)
{
    unsigned version = image->version;
    if (version < WITH_WIDE_COUNTER && !tree_counters_fit_32_bits(&image->tree)) {
        if (version < WITH_ACL_MAP)
            return error_set(error, "a sequential counter needs format V7, to which V0 cannot be "
                                    "raised; start from a newer snapshot or an empty directory");
        version = WITH_WIDE_COUNTER;
    }
    put_header(plain, image, version);
    if (version >= WITH_ACL_MAP)
        put_acl_map(plain, image, version);
    put_64(plain, HASH_COUNT(image->tree.nodes));
    TREE_EACH_NODE (node, &image->tree)
        put_node(plain, node, version);
    buffer_append(plain, image->sessions);
    return true;
}

static void start_empty(SnapshotImage *image)
{
    image->version = NEW_FILE_VERSION;
    image->next_session_id = 1;
    image->acls = image->sessions = (Bytes){ZERO_COUNT, sizeof ZERO_COUNT};
    tree_put(&image->tree, &(SnapshotNode){.path = bytes_of("/"), .data = bytes_of("")});
}

/* A server's log index can be ahead of its zxid, and the new file must win over the old. */
static char *name_next(SnapshotImage *image)
{
    image->number = integer_max(image->number, image->tree.zxid) + 1;
    return memory_format("snapshot_%" PRId64 ".bin%s", image->number,
                         image->in_frames ? "" : ".zstd");
}

static bool unpack(SnapshotImage *image, Buffer *content, Error *error)
{
    image->in_frames = !packing_is_zstd(buffer_bytes(content));
    return (image->in_frames ? packing_unpack_frames : packing_unpack_stream)(content, error);
}

/* As the input was: a server that wrote frames may be too old for zstd. */
static void pack(const SnapshotImage *image, Buffer *content)
{
    (image->in_frames ? packing_pack_frames : packing_pack_zstd)(content);
}

const SnapshotCodec KEEPER_SNAPSHOTS = {
    .server = "Keeper",
    .recognises = recognises,
    .start_empty = start_empty,
    .unpack = unpack,
    .decode = decode,
    .name_next = name_next,
    .encode = encode,
    .pack = pack,
};
