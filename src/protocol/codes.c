#include "protocol/codes.h"

#include <assert.h>

#include "base/memory.h"
#include "base/text.h"

/* Searched from the top, so the common ones come first. */
static const struct {
    int32_t code;
    const char *name;
} OPCODES[] = {
    {OP_GET, "Get"},
    {OP_CREATE, "Create"},
    {OP_REMOVE, "Remove"},
    {OP_LIST, "List"},
    {OP_SET, "Set"},
    {OP_EXISTS, "Exists"},
    {OP_MULTI, "Multi"},
    {OP_CHECK, "Check"},
    {OP_FILTERED_LIST, "FilteredList"},
    {OP_MULTI_READ, "MultiRead"},
    {OP_ERROR, "Error"},
    {0, "Watch"},
    {OP_PING, "Heartbeat"},
    {OP_SIMPLE_LIST, "SimpleList"},
    {OP_SYNC, "Sync"},
    {OP_CLOSE, "Close"},
    {OP_GET_ACL, "GetACL"},
    {7, "SetACL"},
    {OP_CREATE2, "Create2"},
    {16, "Reconfig"},
    {17, "CheckWatch"},
    {18, "RemoveWatch"},
    {OP_CREATE_CONTAINER, "CreateContainer"},
    {OP_CREATE_TTL, "CreateTTL"},
    {OP_AUTH, "Auth"},
    {101, "SetWatch"},
    {105, "SetWatch2"},
    {OP_ADD_WATCH, "AddWatch"},
    {OP_CHECK_NOT_EXISTS, "CheckNotExists"},
    {OP_CREATE_IF_NOT_EXISTS, "CreateIfNotExists"},
    {OP_REMOVE_RECURSIVE, "RemoveRecursive"},
    {OP_CHECK_STAT, "CheckStat"},
    {OP_TRY_REMOVE, "TryRemove"},
    {OP_LIST_WITH_DATA, "FilteredListWithStatsAndData"},
    {OP_LIST_RECURSIVE, "ListRecursive"},
    {997, "SessionID"},
};

const char *opcode_name(int32_t code)
{
    for (size_t i = 0; i < COUNT_OF(OPCODES); i++)
        if (OPCODES[i].code == code)
            return OPCODES[i].name;
    return NULL;
}

/* One letter spares most entries the full comparison. */
static bool is_named(Bytes name, size_t telling_index, const char *known)
{
    return name.size > telling_index &&
           (name.data[telling_index] | 0x20) == (known[telling_index] | 0x20) &&
           text_is_word(name, known);
}

bool opcode_from_name(Bytes name, int32_t *code)
{
    for (size_t i = 0; i < COUNT_OF(OPCODES); i++) {
        *code = OPCODES[i].code;
        if (is_named(name, 0, OPCODES[i].name))
            return true;
    }
    return false;
}

static const struct {
    int32_t code;
    const char *name, *meaning;
} ERRORS[] = {
    {ZOK, "ZOK", "success"},
    {ZSYSTEMERROR, "ZSYSTEMERROR", "system error"},
    {ZRUNTIMEINCONSISTENCY, "ZRUNTIMEINCONSISTENCY", "run-time inconsistency"},
    {-3, "ZDATAINCONSISTENCY", "data inconsistency"},
    {ZCONNECTIONLOSS, "ZCONNECTIONLOSS", "connection lost"},
    {-5, "ZMARSHALLINGERROR", "the server could not decode it"},
    {-6, "ZUNIMPLEMENTED", "the server lacks this operation"},
    {ZOPERATIONTIMEOUT, "ZOPERATIONTIMEOUT", "timed out"},
    {-8, "ZBADARGUMENTS", "bad arguments"},
    {-9, "ZINVALIDSTATE", "invalid state"},
    {ZOUTOFMEMORY, "ZOUTOFMEMORY", "the server is out of memory"},
    {-100, "ZAPIERROR", "API error"},
    {ZNONODE, "ZNONODE", "no such node"},
    {ZNOAUTH, "ZNOAUTH", "not permitted"},
    {ZBADVERSION, "ZBADVERSION", "wrong version"},
    {ZNOCHILDRENFOREPHEMERALS, "ZNOCHILDRENFOREPHEMERALS",
     "an ephemeral node cannot have children"},
    {ZNODEEXISTS, "ZNODEEXISTS", "the node exists"},
    {ZNOTEMPTY, "ZNOTEMPTY", "the node has children"},
    {ZSESSIONEXPIRED, "ZSESSIONEXPIRED", "session expired"},
    {-113, "ZINVALIDCALLBACK", "invalid callback"},
    {-114, "ZINVALIDACL", "invalid ACL"},
    {-115, "ZAUTHFAILED", "authentication failed"},
    {ZCLOSING, "ZCLOSING", "the server is closing"},
    {-117, "ZNOTHING", "no response"},
    {ZSESSIONMOVED, "ZSESSIONMOVED", "the session moved to another server"},
    {ZNOTREADONLY, "ZNOTREADONLY", "the server is read-only"},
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

bool error_code_from_name(Bytes name, int32_t *code)
{
    for (size_t i = 0; i < COUNT_OF(ERRORS); i++) {
        *code = ERRORS[i].code;
        if (is_named(name, 1, ERRORS[i].name))
            return true;
    }
    return false;
}

const char *error_code_meaning(int32_t code)
{
    return ERRORS[error_code_index(code)].meaning;
}
