/* The protocol's numbers: opcodes and error codes. */
#pragma once

#include "base/bytes.h"

/* Codes from 500 up exist only in Keeper. ZooKeeper hangs up on them. */
typedef enum {
    OP_CLOSE = -11,
    OP_ERROR = -1, /* only as the type of a failed entry in a multi's reply */
    OP_CREATE = 1,
    OP_REMOVE = 2,
    OP_EXISTS = 3,
    OP_GET = 4,
    OP_SET = 5,
    OP_GET_ACL = 6,
    OP_SIMPLE_LIST = 8,
    OP_SYNC = 9,
    OP_PING = 11,
    OP_LIST = 12,
    OP_CHECK = 13,
    OP_MULTI = 14,
    OP_CREATE2 = 15,
    OP_CREATE_CONTAINER = 19,
    OP_CREATE_TTL = 21,
    OP_MULTI_READ = 22,
    OP_AUTH = 100,
    OP_ADD_WATCH = 106,
    OP_FILTERED_LIST = 500,
    OP_CHECK_NOT_EXISTS = 501,
    OP_CREATE_IF_NOT_EXISTS = 502,
    OP_REMOVE_RECURSIVE = 503,
    OP_CHECK_STAT = 504,
    OP_TRY_REMOVE = 505,
    OP_LIST_WITH_DATA = 506,
    OP_LIST_RECURSIVE = 507,
} Opcode;

/* ClickHouse's names, for all of its opcodes. NULL for any other number. */
const char *opcode_name(int32_t code);
bool opcode_from_name(Bytes name, int32_t *code);

enum {
    ZOK = 0,
    ZSYSTEMERROR = -1,
    ZRUNTIMEINCONSISTENCY = -2,
    ZCONNECTIONLOSS = -4,
    ZOPERATIONTIMEOUT = -7,
    ZOUTOFMEMORY = -10,
    ZNONODE = -101,
    ZNOAUTH = -102,
    ZBADVERSION = -103,
    ZNOCHILDRENFOREPHEMERALS = -108,
    ZNODEEXISTS = -110,
    ZNOTEMPTY = -111,
    ZSESSIONEXPIRED = -112,
    ZCLOSING = -116,
    ZSESSIONMOVED = -118,
    ZNOTREADONLY = -119,
};

/* Error codes have dense indexes for counting. All unknown codes share the last one. */
enum { ERROR_CODE_COUNT = 28 };
size_t error_code_index(int32_t code);
const char *error_code_name_at(size_t index);

/* Such as "ZNONODE". */
const char *error_code_name(int32_t code);
bool error_code_from_name(Bytes name, int32_t *code);

/* Such as "no such node". */
const char *error_code_meaning(int32_t code);

/* The session failed, not the request: a write with this result may or may not be applied. */
static inline bool error_code_is_session_fault(int32_t code)
{
    return code == ZCONNECTIONLOSS || code == ZOPERATIONTIMEOUT || code == ZSESSIONEXPIRED ||
           code == ZSESSIONMOVED;
}

/* The server answered, but only to say that it cannot serve at the moment. */
static inline bool error_code_is_server_fault(int32_t code)
{
    return code == ZSYSTEMERROR || code == ZOUTOFMEMORY || code == ZCLOSING || code == ZNOTREADONLY;
}
