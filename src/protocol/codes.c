#include "protocol/codes.h"

#include <assert.h>

#include "base/memory.h"

static const struct {
    int32_t code;
    const char *name, *meaning;
} ERRORS[] = {
    {ZOK, "ZOK", "success"},
    {-1, "ZSYSTEMERROR", "system error"},
    {ZRUNTIMEINCONSISTENCY, "ZRUNTIMEINCONSISTENCY", "run-time inconsistency"},
    {-3, "ZDATAINCONSISTENCY", "data inconsistency"},
    {ZCONNECTIONLOSS, "ZCONNECTIONLOSS", "connection lost"},
    {-5, "ZMARSHALLINGERROR", "the server could not decode it"},
    {-6, "ZUNIMPLEMENTED", "the server lacks this operation"},
    {ZOPERATIONTIMEOUT, "ZOPERATIONTIMEOUT", "timed out"},
    {-8, "ZBADARGUMENTS", "bad arguments"},
    {-9, "ZINVALIDSTATE", "invalid state"},
    {-10, "ZOUTOFMEMORY", "the server is out of memory"},
    {-100, "ZAPIERROR", "API error"},
    {ZNONODE, "ZNONODE", "no such node"},
    {ZNOAUTH, "ZNOAUTH", "not permitted"},
    {ZBADVERSION, "ZBADVERSION", "wrong version"},
    {-108, "ZNOCHILDRENFOREPHEMERALS", "an ephemeral node cannot have children"},
    {ZNODEEXISTS, "ZNODEEXISTS", "the node exists"},
    {ZNOTEMPTY, "ZNOTEMPTY", "the node has children"},
    {ZSESSIONEXPIRED, "ZSESSIONEXPIRED", "session expired"},
    {-113, "ZINVALIDCALLBACK", "invalid callback"},
    {-114, "ZINVALIDACL", "invalid ACL"},
    {-115, "ZAUTHFAILED", "authentication failed"},
    {-116, "ZCLOSING", "the server is closing"},
    {-117, "ZNOTHING", "no response"},
    {ZSESSIONMOVED, "ZSESSIONMOVED", "the session moved to another server"},
    {-119, "ZNOTREADONLY", "the server is read-only"},
    {-121, "ZNOWATCHER", "no such watch"},
    {INT32_MIN, "ZUNKNOWN", "an error code unknown to this program"},
};
static_assert(COUNT_OF(ERRORS) == ERROR_CODE_COUNT, "ERROR_CODE_COUNT is out of date");

size_t error_code_index(int32_t code)
{
    size_t index = 0;
    while (index < ERROR_CODE_COUNT - 1 && ERRORS[index].code != code)
        index++;
    return index;
}

const char *error_code_name_at(size_t index)
{
    return ERRORS[index].name;
}

const char *error_code_name(int32_t code)
{
    return ERRORS[error_code_index(code)].name;
}

const char *error_code_meaning(int32_t code)
{
    return ERRORS[error_code_index(code)].meaning;
}
