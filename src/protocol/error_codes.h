/* The protocol's error codes, with their names and meanings. */
#pragma once

#include "base/bytes.h"

enum {
    ZOK = 0,
    ZSYSTEMERROR = -1,
    ZRUNTIMEINCONSISTENCY = -2,
    ZCONNECTIONLOSS = -4,
    ZMARSHALLINGERROR = -5,
    ZUNIMPLEMENTED = -6,
    ZOPERATIONTIMEOUT = -7,
    ZOUTOFMEMORY = -10,
    ZUNKNOWNSESSION = -12,
    ZNONODE = -101,
    ZNOAUTH = -102,
    ZBADVERSION = -103,
    ZNOCHILDRENFOREPHEMERALS = -108,
    ZNODEEXISTS = -110,
    ZNOTEMPTY = -111,
    ZSESSIONEXPIRED = -112,
    ZAUTHFAILED = -115,
    ZCLOSING = -116,
    ZSESSIONMOVED = -118,
    ZNOTREADONLY = -119,
    ZEPHEMERALONLOCALSESSION = -120,
    ZNOWATCHER = -121,
    ZREQUESTTIMEOUT = -122,
    ZSESSIONCLOSEDREQUIRESASLAUTH = -124,
    ZTHROTTLEDOP = -127,
};

/* Error codes have dense indexes for counting. All unknown codes share the last one. */
enum { ERROR_CODE_COUNT = 37 };
size_t error_code_index(int32_t code);
const char *error_code_name_at(size_t index);

static inline bool error_code_is_known(int32_t code)
{
    return error_code_index(code) < ERROR_CODE_COUNT - 1;
}

/* Such as "ZNONODE". */
const char *error_code_name(int32_t code);
bool error_code_from_name(Bytes name, int32_t *code);

/* Also takes NONODE or NoNode, as ZooKeeper's Java code writes them. */
bool error_code_from_any_name(Bytes name, int32_t *code);

/*
 * Such as "no such node". The words for an unknown code hold its number; like those of strerror,
 * they last until the thread's next call.
 */
const char *error_code_meaning(int32_t code);

/* Name and meaning together, for messages: error_code_text(code).text is "ZNONODE (no such node)".
 */
typedef struct {
    char text[128];
} ErrorCodeText;
ErrorCodeText error_code_text(int32_t code);

/* The session failed, not the request: a write with this result may or may not be applied. */
static inline bool error_code_is_session_fault(int32_t code)
{
    return code == ZCONNECTIONLOSS || code == ZOPERATIONTIMEOUT || code == ZSESSIONEXPIRED ||
           code == ZSESSIONMOVED || code == ZUNKNOWNSESSION || code == ZREQUESTTIMEOUT;
}

/* The server answered, but only to say that it cannot serve at the moment. */
static inline bool error_code_is_server_fault(int32_t code)
{
    return code == ZSYSTEMERROR || code == ZOUTOFMEMORY || code == ZCLOSING ||
           code == ZNOTREADONLY || code == ZTHROTTLEDOP;
}
