/*
 * The fields that a request's or a reply's body can have. A layout is a set of them, one bit each;
 * those in the set travel in the order of the lists below.
 */
#pragma once

#include "protocol/wire.h"

/* Each line gives the bit's name, the C type, the member of the struct and the type in wire.h. */
/* clang-format off */
#define REQUEST_FIELDS(FIELD)                                                                      \
    FIELD(ARG_PATH,               Bytes,    path,               string)                            \
    FIELD(ARG_DATA,               Bytes,    data,               data)                              \
    FIELD(ARG_ACL,                WireList, acl,                acl)                               \
    FIELD(ARG_CREATE_FLAGS,       int32_t,  create_flags,       i32) /* CreateFlags */             \
    FIELD(ARG_TTL,                int64_t,  ttl_ms,             i64)                               \
    FIELD(ARG_JOINING,            Bytes,    joining_servers,    string)                            \
    FIELD(ARG_LEAVING,            Bytes,    leaving_servers,    string)                            \
    FIELD(ARG_MEMBERS,            Bytes,    new_members,        string)                            \
    FIELD(ARG_VERSION,            int32_t,  version,            i32) /* or ANY_VERSION */          \
    FIELD(ARG_STAT,               Stat,     stat,               stat)                              \
    FIELD(ARG_WATCH,              bool,     watch,              bool)                              \
    FIELD(ARG_LIST_FILTER,        uint8_t,  list_filter,        u8) /* 0 for all children */       \
    FIELD(ARG_WITH_STATS,         bool,     with_stats,         bool)                              \
    FIELD(ARG_WITH_DATA,          bool,     with_data,          bool)                              \
    FIELD(ARG_NODE_LIMIT,         int32_t,  node_limit,         i32)                               \
    FIELD(ARG_WATCH_MODE,         int32_t,  watch_mode,         i32)                               \
    FIELD(ARG_AUTH_TYPE,          int32_t,  auth_type,          i32) /* always 0 */                \
    FIELD(ARG_AUTH_SCHEME,        Bytes,    auth_scheme,        string)                            \
    FIELD(ARG_CREDENTIALS,        Bytes,    credentials,        string) /* a secret */             \
    FIELD(ARG_LAST_ZXID,          int64_t,  last_zxid,          i64)                               \
    FIELD(ARG_DATA_WATCHES,       WireList, data_watches,       strings)                           \
    FIELD(ARG_EXISTS_WATCHES,     WireList, exists_watches,     strings)                           \
    FIELD(ARG_CHILD_WATCHES,      WireList, child_watches,      strings)                           \
    FIELD(ARG_PERSISTENT_WATCHES, WireList, persistent_watches, strings)                           \
    FIELD(ARG_RECURSIVE_WATCHES,  WireList, recursive_watches,  strings)

#define REPLY_FIELDS(FIELD)                                                                        \
    FIELD(REPLY_PATH,        Bytes,    path,        string)                                        \
    FIELD(REPLY_DATA,        Bytes,    data,        data)                                          \
    FIELD(REPLY_NAMES,       WireList, names,       strings)                                       \
    FIELD(REPLY_ACL,         WireList, acl,         acl)                                           \
    FIELD(REPLY_STAT,        Stat,     stat,        stat)                                          \
    FIELD(REPLY_CHILD_STATS, WireList, child_stats, stats)                                         \
    FIELD(REPLY_CHILD_DATA,  WireList, child_data,  strings)                                       \
    FIELD(REPLY_NUMBER,      int32_t,  number,      i32)
/* clang-format on */

enum { ANY_VERSION = -1 };

/* The first three combine as bits. The others go with CreateContainer and CreateTTL. */
typedef enum {
    CREATE_PERSISTENT = 0,
    CREATE_EPHEMERAL = 1,
    CREATE_SEQUENTIAL = 2,
    CREATE_CONTAINER = 4,
    CREATE_TTL = 5,
    CREATE_SEQUENTIAL_TTL = 6,
} CreateFlags;

typedef enum { WATCH_PERSISTENT = 0, WATCH_PERSISTENT_RECURSIVE = 1 } AddWatchMode;

/* Only the members in the operation's layout count. Strings and lists are borrowed. */
#define LAYOUT_MEMBER(bit, c_type, member, wire_type) c_type member;
typedef struct {
    REQUEST_FIELDS(LAYOUT_MEMBER)
} RequestBody;

typedef struct {
    REPLY_FIELDS(LAYOUT_MEMBER)
} ReplyBody;

/* 0 where there is no body that fields could describe, as for a multi or an unknown opcode. */
typedef uint32_t BodyLayout;

#define LAYOUT_POSITION(bit, ...) bit##_POSITION,
#define LAYOUT_BIT(bit, ...) bit = 1 << bit##_POSITION,
enum { REQUEST_FIELDS(LAYOUT_POSITION) REQUEST_FIELD_COUNT };
enum { REPLY_FIELDS(LAYOUT_POSITION) REPLY_FIELD_COUNT };
enum { EMPTY_BODY = 1 << 30, REQUEST_FIELDS(LAYOUT_BIT) REPLY_FIELDS(LAYOUT_BIT) };
_Static_assert(1 << REQUEST_FIELD_COUNT <= EMPTY_BODY, "BodyLayout needs more bits");

/* For expanding a list of fields where `layout`, `body` and the other names are variables. */
#define LAYOUT_ADD_SIZE(bit, c_type, member, wire_type)                                            \
    if (layout & bit)                                                                              \
        size += wire_size_##wire_type(body->member);
#define LAYOUT_STORE(bit, c_type, member, wire_type)                                               \
    if (layout & bit) {                                                                            \
        wire_store_##wire_type(start + size, body->member);                                        \
        size += wire_size_##wire_type(body->member);                                               \
    }
#define LAYOUT_TAKE(bit, c_type, member, wire_type)                                                \
    if (layout & bit)                                                                              \
        body.member = wire_take_##wire_type(cursor);
