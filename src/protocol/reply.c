#include "protocol/reply.h"

enum { STAT_BYTES = 68 };

uint32_t reply_take_count(Cursor *cursor)
{
    int32_t count = cursor_be32(cursor);
    if (count == -1) /* a null list */
        return 0;
    if ((uint32_t)count > cursor->rest.size / 4) {
        cursor->failed = true;
        return 0;
    }
    return (uint32_t)count;
}

static void skip_names(Cursor *cursor)
{
    for (uint32_t left = reply_take_count(cursor); left; left--)
        reply_take_string(cursor);
}

static void skip_acls(Cursor *cursor)
{
    for (uint32_t left = reply_take_count(cursor); left; left--) {
        cursor_be32(cursor);
        reply_take_string(cursor);
        reply_take_string(cursor);
    }
}

static inline void skip_body(Cursor *cursor, Opcode opcode)
{
    switch (opcode) {
    case OP_GET:
    case OP_CREATE2:
        reply_take_string(cursor);
        cursor_take(cursor, STAT_BYTES);
        break;
    case OP_EXISTS:
    case OP_SET:
        cursor_take(cursor, STAT_BYTES);
        break;
    case OP_CREATE:
    case OP_CREATE_IF_NOT_EXISTS:
    case OP_SYNC:
        reply_take_string(cursor);
        break;
    case OP_SIMPLE_LIST:
    case OP_LIST_RECURSIVE:
        skip_names(cursor);
        break;
    case OP_LIST:
    case OP_FILTERED_LIST:
        skip_names(cursor);
        cursor_take(cursor, STAT_BYTES);
        break;
    case OP_LIST_WITH_DATA:
        skip_names(cursor);
        cursor_take(cursor, STAT_BYTES);
        cursor_take(cursor, (size_t)reply_take_count(cursor) * STAT_BYTES);
        skip_names(cursor);
        break;
    case OP_GET_ACL:
        skip_acls(cursor);
        cursor_take(cursor, STAT_BYTES);
        break;
    case OP_ADD_WATCH:
        cursor_be32(cursor);
        break;
    case OP_REMOVE:
    case OP_REMOVE_RECURSIVE:
    case OP_TRY_REMOVE:
    case OP_CHECK_STAT:
    case OP_CHECK:
    case OP_CHECK_NOT_EXISTS:
    case OP_PING:
    case OP_AUTH:
    case OP_CLOSE:
        break;
    default:
        cursor->failed = true;
    }
}

/* ZooKeeper gives a failed entry the type -1 and a body; Keeper's reads keep their type. */
bool reply_take_multi_entry(Cursor *cursor, MultiEntry *entry)
{
    entry->opcode = cursor_be32(cursor);
    bool done = cursor_u8(cursor);
    entry->error = cursor_be32(cursor);
    if (done || cursor->failed)
        return false;
    entry->body = cursor->rest;
    if (entry->opcode == OP_ERROR)
        entry->error = cursor_be32(cursor);
    else if (entry->error == ZOK)
        skip_body(cursor, entry->opcode);
    entry->body.size -= cursor->rest.size;
    return !cursor->failed;
}

/* Entries after the culprit of a failed Multi say ZRUNTIMEINCONSISTENCY, those before it ZOK. */
static void examine_multi(Cursor *cursor, Reply *reply)
{
    MultiEntry entry;
    for (uint32_t index = 0; reply_take_multi_entry(cursor, &entry); index++) {
        bool is_cause =
            entry.error != ZOK && (reply->error == ZOK || (reply->error == ZRUNTIMEINCONSISTENCY &&
                                                           entry.error != ZRUNTIMEINCONSISTENCY));
        if (is_cause) {
            reply->error = entry.error;
            reply->failed_entry = index;
        }
    }
}

bool reply_examine(Reply *reply)
{
    Cursor cursor = {.rest = reply->body};
    if (reply->opcode == OP_MULTI || reply->opcode == OP_MULTI_READ)
        examine_multi(&cursor, reply);
    else
        skip_body(&cursor, reply->opcode);
    return !cursor.failed;
}

int64_t reply_ephemeral_owner(Bytes stat)
{
    enum { OWNER_OFFSET = 44 };
    return stat.size >= STAT_BYTES ? (int64_t)load_be64(stat.data + OWNER_OFFSET) : 0;
}
