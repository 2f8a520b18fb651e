/*
 * The table of operations: all that is known of each opcode. Encoding, decoding, substitutes, the
 * names in logs and reports, and the kinds that are counted all follow from its rows.
 */
#pragma once

#include <assert.h>

#include "base/memory.h"
#include "protocol/error_codes.h"
#include "protocol/features.h"
#include "protocol/layout.h"

/* What an operation does to the tree, whichever of several opcodes carries it. */
typedef enum {
    EFFECT_UNSUPPORTED, /* replay skips it: a log lacks its arguments, such as a SetACL's ACL */
    EFFECT_READ,
    EFFECT_LIST,
    EFFECT_CHECK,
    EFFECT_WATCH, /* adds, removes or asks for a watch, whether or not the node exists */
    EFFECT_CREATE,
    EFFECT_SET,
    EFFECT_REMOVE,
    EFFECT_SYNC,
    EFFECT_MULTI,
    EFFECT_CLOSE,
} Effect;

enum {
    CREATE_ARGS = ARG_PATH | ARG_DATA | ARG_ACL | ARG_CREATE_FLAGS,
    SET_WATCHES_ARGS = ARG_LAST_ZXID | ARG_DATA_WATCHES | ARG_EXISTS_WATCHES | ARG_CHILD_WATCHES,
};

/*
 * KIND(ID, opcode, name, READS or WRITES, effect, ...) defines OP_ID and KIND_ID. It is counted
 * under its own name, and reports list the kinds in this order.
 * OTHER(ID, opcode, name, kind, effect, ...) defines OP_ID, which is counted as that kind.
 *
 * The rest of a row sets members of Operation. Opcodes from 500 up exist only in Keeper.
 */
/* clang-format off */
#define OPERATION_TABLE(KIND, OTHER)                                                               \
    KIND(GET, 4, "Get", READS, EFFECT_READ,                                                        \
        .request = ARG_PATH | ARG_WATCH, .reply = REPLY_DATA | REPLY_STAT,                         \
        .multi = OP_MULTI_READ, .zookeeper_name = "getData")                                       \
    KIND(LIST, 12, "List", READS, EFFECT_LIST,                                                     \
        .request = ARG_PATH | ARG_WATCH, .reply = REPLY_NAMES | REPLY_STAT,                        \
        .multi = OP_MULTI_READ, .zookeeper_name = "getChildren2")                                  \
    KIND(MULTI_READ, 22, "MultiRead", READS, EFFECT_MULTI,                                         \
        .needs = NEEDS(MULTI_READ))                                                                \
    KIND(CREATE, 1, "Create", WRITES, EFFECT_CREATE,                                               \
        .request = CREATE_ARGS, .reply = REPLY_PATH,                                               \
        .multi = OP_MULTI)                                                                         \
    KIND(SET, 5, "Set", WRITES, EFFECT_SET,                                                        \
        .request = ARG_PATH | ARG_DATA | ARG_VERSION, .reply = REPLY_STAT,                         \
        .multi = OP_MULTI, .zookeeper_name = "setData")                                            \
    KIND(REMOVE, 2, "Remove", WRITES, EFFECT_REMOVE,                                               \
        .request = ARG_PATH | ARG_VERSION, .reply = EMPTY_BODY,                                    \
        .multi = OP_MULTI, .zookeeper_name = "delete")                                             \
    KIND(MULTI, 14, "Multi", WRITES, EFFECT_MULTI,                                                 \
        .zookeeper_name = "multiOperation")                                                        \
    KIND(EXISTS, 3, "Exists", READS, EFFECT_READ,                                                  \
        .request = ARG_PATH | ARG_WATCH, .reply = REPLY_STAT,                                      \
        .multi = OP_MULTI_READ)                                                                    \
    KIND(CHECK, 13, "Check", READS, EFFECT_CHECK,                                                  \
        .request = ARG_PATH | ARG_VERSION, .reply = EMPTY_BODY,                                    \
        .multi = OP_MULTI)                                                                         \
    KIND(CHECK_NOT_EXISTS, 501, "CheckNotExists", READS, EFFECT_CHECK,                             \
        .request = ARG_PATH | ARG_VERSION, .reply = EMPTY_BODY,                                    \
        .multi = OP_MULTI, .needs = NEEDS(CHECK_NOT_EXISTS), .substitute = OP_EXISTS,              \
        .translations = {{ZOK, ZNODEEXISTS}, {ZNONODE, ZOK}})                                      \
    KIND(GET_ACL, 6, "GetACL", READS, EFFECT_READ,                                                 \
        .request = ARG_PATH, .reply = REPLY_ACL | REPLY_STAT)                                      \
    KIND(CREATE_IF_NOT_EXISTS, 502, "CreateIfNotExists", WRITES, EFFECT_CREATE,                    \
        .request = CREATE_ARGS, .reply = REPLY_PATH,                                               \
        .multi = OP_MULTI, .needs = NEEDS(CREATE_IF_NOT_EXISTS), .substitute = OP_CREATE,          \
        .translations = {{ZNODEEXISTS, ZOK}})                                                      \
    KIND(TRY_REMOVE, 505, "TryRemove", WRITES, EFFECT_REMOVE,                                      \
        .request = ARG_PATH | ARG_VERSION, .reply = EMPTY_BODY,                                    \
        .multi = OP_MULTI, .needs = NEEDS(TRY_REMOVE), .substitute = OP_REMOVE,                    \
        .translations = {{ZNONODE, ZOK}, {ZNOTEMPTY, ZOK}})                                        \
    KIND(REMOVE_RECURSIVE, 503, "RemoveRecursive", WRITES, EFFECT_REMOVE,                          \
        .request = ARG_PATH | ARG_NODE_LIMIT, .reply = EMPTY_BODY,                                 \
        .multi = OP_MULTI, .needs = NEEDS(REMOVE_RECURSIVE), .substitute = OP_REMOVE,              \
        .translations = {{ZNONODE, ZOK}})                                                          \
    KIND(SYNC, 9, "Sync", WRITES, EFFECT_SYNC,                                                     \
        .request = ARG_PATH, .reply = REPLY_PATH)                                                  \
    KIND(CLOSE, -11, "Close", WRITES, EFFECT_CLOSE,                                                \
        .request = EMPTY_BODY, .reply = EMPTY_BODY,                                                \
        .zookeeper_name = "closeSession")                                                          \
    KIND(ADD_WATCH, 106, "AddWatch", READS, EFFECT_WATCH,                                          \
        .request = ARG_PATH | ARG_WATCH_MODE, .reply = REPLY_NUMBER,                               \
        .needs = NEEDS(PERSISTENT_WATCHES))                                                        \
    KIND(CHECK_WATCH, 17, "CheckWatch", READS, EFFECT_WATCH,                                       \
        .request = ARG_PATH | ARG_WATCH_MODE, .reply = EMPTY_BODY,                                 \
        .needs = NEEDS(PERSISTENT_WATCHES), .zookeeper_name = "checkWatches")                      \
    KIND(REMOVE_WATCH, 18, "RemoveWatch", READS, EFFECT_WATCH,                                     \
        .request = ARG_PATH | ARG_WATCH_MODE, .reply = EMPTY_BODY,                                 \
        .needs = NEEDS(PERSISTENT_WATCHES), .zookeeper_name = "removeWatches")                     \
    OTHER(FILTERED_LIST, 500, "FilteredList", KIND_LIST, EFFECT_LIST,                              \
        .request = ARG_PATH | ARG_WATCH | ARG_LIST_FILTER, .reply = REPLY_NAMES | REPLY_STAT,      \
        .multi = OP_MULTI_READ, .needs = NEEDS(FILTERED_LIST), .substitute = OP_LIST)              \
    OTHER(SIMPLE_LIST, 8, "SimpleList", KIND_LIST, EFFECT_LIST,                                    \
        .request = ARG_PATH | ARG_WATCH, .reply = REPLY_NAMES,                                     \
        .multi = OP_MULTI_READ, .zookeeper_name = "getChildren")                                   \
    OTHER(LIST_WITH_DATA, 506, "FilteredListWithStatsAndData", KIND_LIST, EFFECT_LIST,             \
        .request = ARG_PATH | ARG_WATCH | ARG_LIST_FILTER | ARG_WITH_STATS | ARG_WITH_DATA,        \
        .reply = REPLY_NAMES | REPLY_STAT | REPLY_CHILD_STATS | REPLY_CHILD_DATA,                  \
        .multi = OP_MULTI_READ, .needs = NEEDS(LIST_WITH_DATA), .substitute = OP_FILTERED_LIST)    \
    OTHER(LIST_RECURSIVE, 507, "ListRecursive", KIND_LIST, EFFECT_LIST,                            \
        .request = ARG_PATH | ARG_NODE_LIMIT, .reply = REPLY_NAMES,                                \
        .multi = OP_MULTI_READ, .needs = NEEDS(LIST_RECURSIVE), .substitute = OP_FILTERED_LIST)    \
    OTHER(CREATE2, 15, "Create2", KIND_CREATE, EFFECT_CREATE,                                      \
        .request = CREATE_ARGS, .reply = REPLY_PATH | REPLY_STAT,                                  \
        .multi = OP_MULTI, .needs = NEEDS(CREATE_WITH_STATS), .substitute = OP_CREATE)             \
    OTHER(CREATE_CONTAINER, 19, "CreateContainer", KIND_CREATE, EFFECT_CREATE,                     \
        .request = CREATE_ARGS, .reply = REPLY_PATH | REPLY_STAT,                                  \
        .multi = OP_MULTI, .needs = NEEDS_UNDETECTED_FEATURE, .substitute = OP_CREATE)             \
    OTHER(CREATE_TTL, 21, "CreateTTL", KIND_CREATE, EFFECT_CREATE,                                 \
        .request = CREATE_ARGS | ARG_TTL, .reply = REPLY_PATH | REPLY_STAT,                        \
        .multi = OP_MULTI, .needs = NEEDS_UNDETECTED_FEATURE, .substitute = OP_CREATE)             \
    OTHER(CHECK_STAT, 504, "CheckStat", KIND_CHECK, EFFECT_CHECK,                                  \
        .request = ARG_PATH | ARG_VERSION | ARG_STAT, .reply = EMPTY_BODY,                         \
        .multi = OP_MULTI, .needs = NEEDS(CHECK_STAT), .substitute = OP_CHECK)                     \
    OTHER(PING, 11, "Heartbeat", KIND_NONE, EFFECT_UNSUPPORTED,                                    \
        .request = EMPTY_BODY, .reply = EMPTY_BODY,                                                \
        .zookeeper_name = "ping")                                                                  \
    OTHER(AUTH, 100, "Auth", KIND_NONE, EFFECT_UNSUPPORTED,                                        \
        .request = ARG_AUTH_TYPE | ARG_AUTH_SCHEME | ARG_CREDENTIALS, .reply = EMPTY_BODY)         \
    OTHER(SASL, 102, "SASL", KIND_NONE, EFFECT_UNSUPPORTED,                                        \
        .request = ARG_CREDENTIALS, .reply = REPLY_DATA)                                           \
    OTHER(SET_ACL, 7, "SetACL", KIND_NONE, EFFECT_UNSUPPORTED,                                     \
        .request = ARG_PATH | ARG_ACL | ARG_VERSION, .reply = REPLY_STAT)                          \
    /* Keeper's form; ZooKeeper's version has 64 bits. */                                          \
    OTHER(RECONFIG, 16, "Reconfig", KIND_NONE, EFFECT_UNSUPPORTED,                                 \
        .request = ARG_JOINING | ARG_LEAVING | ARG_MEMBERS | ARG_VERSION,                          \
        .reply = REPLY_DATA | REPLY_STAT)                                                          \
    OTHER(SET_WATCHES, 101, "SetWatch", KIND_NONE, EFFECT_UNSUPPORTED,                             \
        .request = SET_WATCHES_ARGS, .reply = EMPTY_BODY,                                          \
        .needs = NEEDS(PERSISTENT_WATCHES))                                                        \
    OTHER(SET_WATCHES2, 105, "SetWatch2", KIND_NONE, EFFECT_UNSUPPORTED,                           \
        .request = SET_WATCHES_ARGS | ARG_PERSISTENT_WATCHES | ARG_RECURSIVE_WATCHES,              \
        .reply = EMPTY_BODY,                                                                       \
        .needs = NEEDS(PERSISTENT_WATCHES))                                                        \
    /* No client sends these: a failed entry or write, a log's rows for events, Keeper's own. */   \
    OTHER(ERROR, -1, "Error", KIND_NONE, EFFECT_UNSUPPORTED, .request = 0)                         \
    OTHER(WATCH_EVENT, 0, "Watch", KIND_NONE, EFFECT_UNSUPPORTED, .request = 0)                    \
    OTHER(OPEN_SESSION, -10, "OpenSession", KIND_NONE, EFFECT_UNSUPPORTED,                         \
        .zookeeper_name = "createSession")                                                         \
    OTHER(SESSION_ID, 997, "SessionID", KIND_NONE, EFFECT_UNSUPPORTED, .request = 0)
/* clang-format on */

/* ---- The types that the table defines ---- */

#define ROW_OMITTED(...)
#define ROW_OPCODE(id, opcode, ...) OP_##id = opcode,
#define ROW_KIND(id, ...) KIND_##id,
#define ROW_INDEX(id, ...) INDEX_OF_##id,
#define ROW_READ_BIT(id, opcode, name, access, ...) | access << KIND_##id

typedef enum { OPERATION_TABLE(ROW_OPCODE, ROW_OPCODE) } Opcode;

/* An operation as reports name it, whatever opcode carried it. KIND_NONE is not counted. */
typedef enum { OPERATION_TABLE(ROW_KIND, ROW_OMITTED) KIND_COUNT, KIND_NONE = KIND_COUNT } OpKind;

/* Indexes into OPERATIONS. The kinds come first, so an OpKind is one too. */
enum { OPERATION_TABLE(ROW_INDEX, ROW_INDEX) OPERATION_COUNT };

#define ROW_IS_AT_KIND(id, ...)                                                                    \
    static_assert(INDEX_OF_##id == (int)KIND_##id, "KIND rows go first");
OPERATION_TABLE(ROW_IS_AT_KIND, ROW_OMITTED)

/* Sets of kinds, one bit each. */
enum { WRITES = 0, READS = 1 };
static_assert(KIND_COUNT < 31, "a set of kinds needs more bits");
enum {
    READ_KINDS = 0 OPERATION_TABLE(ROW_READ_BIT, ROW_OMITTED),
    ALL_KINDS = (1 << KIND_COUNT) - 1,
    WRITE_KINDS = ALL_KINDS & ~READ_KINDS,
};

typedef struct {
    const char *name;           /* ClickHouse's */
    const char *zookeeper_name; /* in ZooKeeper's logs; NULL if only the letter case differs */
    Opcode opcode;
    OpKind kind;
    Effect effect;
    BodyLayout request, reply;
    Opcode multi;      /* OP_MULTI or OP_MULTI_READ if it may be an entry of one, else 0 */
    uint32_t needs;    /* the feature without which Keeper hangs up on it, as NEEDS() gives it */
    Opcode substitute; /* the nearest operation for a server without that feature, or 0 */
    /* Where the substitute answers `got`, this operation would have answered `meant`. */
    struct {
        int16_t got, meant;
    } translations[2];
} Operation;

#define ROW_OF_UNKNOWN                                                                             \
    {                                                                                              \
        .kind = KIND_NONE, .effect = EFFECT_UNSUPPORTED                                            \
    }
#define ROW_OF_OTHER(id, code, text, counted_as, does, ...)                                        \
    {.name = text, .opcode = OP_##id, .kind = counted_as, .effect = does, __VA_ARGS__},
#define ROW_OF_KIND(id, code, text, access, ...)                                                   \
    ROW_OF_OTHER(id, code, text, KIND_##id, __VA_ARGS__)

/*
 * It stands in the header so that the compiler can work out what a constant opcode needs. The
 * last row is that of all unknown opcodes.
 */
static const Operation OPERATIONS[OPERATION_COUNT + 1] = {OPERATION_TABLE(ROW_OF_KIND, ROW_OF_OTHER)
                                                              ROW_OF_UNKNOWN};

/* ---- Look-ups. An `int64_t opcode` may be any number, as from a log or the wire. ---- */

ALWAYS_INLINE size_t operation_index(int64_t opcode)
{
#define ROW_CASE(id, ...)                                                                          \
    case OP_##id:                                                                                  \
        return INDEX_OF_##id;
    switch (opcode) {
        OPERATION_TABLE(ROW_CASE, ROW_CASE)
    default:
        return OPERATION_COUNT;
    }
#undef ROW_CASE
}

ALWAYS_INLINE const Operation *operation_of(int64_t opcode)
{
    return &OPERATIONS[operation_index(opcode)];
}

/* The operation that the kind is named after. */
ALWAYS_INLINE const Operation *operation_of_kind(OpKind kind)
{
    return &OPERATIONS[kind];
}

Effect operation_effect(int64_t opcode);
OpKind operation_kind(int64_t opcode);

/* Whether it may be an entry of a MultiRead, or of a Multi. */
bool operation_fits_multi_read(int64_t opcode);
bool operation_fits_multi(int64_t opcode);

/* Whether its substitute can give another result, so that it has `translations`. */
bool operation_differs_from_substitute(Opcode opcode);

/* ClickHouse's name. NULL for an unknown opcode. */
const char *opcode_name(int64_t opcode);

/* Takes ClickHouse's names, in any letter case. The second takes ZooKeeper's too. */
bool opcode_from_name(Bytes name, int32_t *opcode);
bool opcode_from_any_name(Bytes name, int32_t *opcode);

const char *op_kind_name(OpKind kind);
bool op_kind_from_name(const char *name, OpKind *kind);
