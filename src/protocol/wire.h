/*
 * The protocol's basic types. Each has a size, a writer into room that is already there, and a
 * reader from a Cursor. Readers borrow and never allocate, and check every count against the bytes
 * that are left.
 */
#pragma once

#include "base/buffer.h"

/* A vector whose items are still encoded. Take them from a Cursor over `items`. */
typedef struct {
    uint32_t count;
    Bytes items;
} WireList;

typedef struct {
    int64_t czxid, mzxid, ctime_ms, mtime_ms;
    int32_t version, cversion, aversion;
    int64_t ephemeral_owner;
    uint32_t data_bytes, child_count;
    int64_t pzxid;
} Stat;

enum { STAT_BYTES = 68 };

/* Some ZooKeeper versions show a container's mark as its owner. */
static inline bool stat_is_ephemeral(Stat stat)
{
    return stat.ephemeral_owner != 0 && stat.ephemeral_owner != INT64_MIN;
}

typedef struct {
    int32_t permissions;
    Bytes scheme, id;
} AclEntry;

/* All permissions, for everyone or only for the identity that the session has proved. */
extern const WireList ACL_OPEN, ACL_CREATOR;

/* ---- Sizes ---- */

#define wire_size_bool(value) 1
#define wire_size_u8(value) 1
#define wire_size_i32(value) 4
#define wire_size_i64(value) 8
#define wire_size_stat(value) STAT_BYTES
#define wire_size_string(text) (4 + (text).size)
#define wire_size_data wire_size_string
#define wire_size_strings(list) (4 + (list).items.size)
#define wire_size_stats wire_size_strings
#define wire_size_acl wire_size_strings

/* ---- Writers ---- */

#define wire_store_bool wire_store_u8

static inline void wire_store_u8(uint8_t *at, uint8_t value)
{
    *at = value;
}

static inline void wire_store_i32(uint8_t *at, int32_t value)
{
    store_be32(at, (uint32_t)value);
}

static inline void wire_store_i64(uint8_t *at, int64_t value)
{
    store_be64(at, (uint64_t)value);
}

/* The pointer must not be NULL, not even for an empty string. */
static inline void wire_store_string(uint8_t *at, Bytes text)
{
    store_be32(at, (uint32_t)text.size);
    memcpy(at + 4, text.data, text.size);
}

/* A string whose pointer may be NULL. Its content is then left for the caller to fill. */
static inline void wire_store_data(uint8_t *at, Bytes data)
{
    store_be32(at, (uint32_t)data.size);
    if (data.data)
        memcpy(at + 4, data.data, data.size);
}

#define wire_store_stats wire_store_strings
#define wire_store_acl wire_store_strings

static inline void wire_store_strings(uint8_t *at, WireList list)
{
    store_be32(at, list.count);
    if (list.items.size)
        memcpy(at + 4, list.items.data, list.items.size);
}

void wire_store_stat(uint8_t *at, Stat stat);

/* These append one item, as when building the `items` of a WireList. */
void wire_put_string(Buffer *out, Bytes text);
void wire_put_stat(Buffer *out, Stat stat);
void wire_put_acl_entry(Buffer *out, AclEntry entry);

/* ---- Readers. After the cursor has failed, they yield zeroes and empty values. ---- */

#define wire_take_bool(cursor) (cursor_u8(cursor) != 0)
#define wire_take_u8 cursor_u8
#define wire_take_i32 cursor_be32
#define wire_take_i64 cursor_be64
#define wire_take_data wire_take_string

/* A null string reads as an empty one. */
static inline Bytes wire_take_string(Cursor *cursor)
{
    int32_t length = cursor_be32(cursor);
    return cursor_take(cursor, length == -1 ? 0 : (uint32_t)length);
}

static inline Stat wire_take_stat(Cursor *cursor)
{
    Cursor fields = {.rest = cursor_take(cursor, STAT_BYTES)};
    Stat stat = {0};
    if (fields.rest.size != STAT_BYTES)
        return stat;
    stat.czxid = cursor_be64(&fields);
    stat.mzxid = cursor_be64(&fields);
    stat.ctime_ms = cursor_be64(&fields);
    stat.mtime_ms = cursor_be64(&fields);
    stat.version = cursor_be32(&fields);
    stat.cversion = cursor_be32(&fields);
    stat.aversion = cursor_be32(&fields);
    stat.ephemeral_owner = cursor_be64(&fields);
    stat.data_bytes = (uint32_t)cursor_be32(&fields);
    stat.child_count = (uint32_t)cursor_be32(&fields);
    stat.pzxid = cursor_be64(&fields);
    return stat;
}

static inline AclEntry wire_take_acl_entry(Cursor *cursor)
{
    AclEntry entry;
    entry.permissions = cursor_be32(cursor);
    entry.scheme = wire_take_string(cursor);
    entry.id = wire_take_string(cursor);
    return entry;
}

typedef enum { ITEM_STRING, ITEM_STAT, ITEM_ACL_ENTRY } WireItem;

/* Checks that all items are whole. A null vector reads as an empty one. */
static inline WireList wire_take_list(Cursor *cursor, WireItem item)
{
    int32_t count = cursor_be32(cursor);
    WireList list = {count == -1 ? 0 : (uint32_t)count, cursor->rest};
    if (list.count > cursor->rest.size / 4) { /* no item is shorter */
        cursor_fail(cursor);
        list.count = 0;
    }
    for (uint32_t left = list.count; left; left--) {
        if (item == ITEM_STRING)
            wire_take_string(cursor);
        else if (item == ITEM_STAT)
            cursor_take(cursor, STAT_BYTES);
        else
            wire_take_acl_entry(cursor);
    }
    list.items.size -= cursor->rest.size;
    return cursor->failed ? (WireList){0, cursor->rest} : list;
}

#define wire_take_strings(cursor) wire_take_list(cursor, ITEM_STRING)
#define wire_take_stats(cursor) wire_take_list(cursor, ITEM_STAT)
#define wire_take_acl(cursor) wire_take_list(cursor, ITEM_ACL_ENTRY)
