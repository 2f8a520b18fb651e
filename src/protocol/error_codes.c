#include "protocol/error_codes.h"

#include <assert.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/text.h"

static const struct {
    int32_t code;
    const char *name, *meaning;
} ERRORS[] = {
    {ZOK, "ZOK", "success"},
    {ZSYSTEMERROR, "ZSYSTEMERROR", "system error"},
    {ZRUNTIMEINCONSISTENCY, "ZRUNTIMEINCONSISTENCY", "run-time inconsistency"},
    {-3, "ZDATAINCONSISTENCY", "data inconsistency"},
    {ZCONNECTIONLOSS, "ZCONNECTIONLOSS", "connection lost"},
    {ZMARSHALLINGERROR, "ZMARSHALLINGERROR", "the server could not decode it"},
    {ZUNIMPLEMENTED, "ZUNIMPLEMENTED", "the server lacks this operation"},
    {ZOPERATIONTIMEOUT, "ZOPERATIONTIMEOUT", "timed out"},
    {-8, "ZBADARGUMENTS", "bad arguments"},
    {-9, "ZINVALIDSTATE", "invalid state"},
    {ZOUTOFMEMORY, "ZOUTOFMEMORY", "the server is out of memory"},
    {ZUNKNOWNSESSION, "ZUNKNOWNSESSION", "the server does not know the session"},
    {-13, "ZNEWCONFIGNOQUORUM", "the new configuration has no quorum"},
    {-14, "ZRECONFIGINPROGRESS", "another reconfiguration is in progress"},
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
    {ZNOTREADONLY, "ZNOTREADONLY", "the server is read-only, as it has no quorum"},
    {-120, "ZEPHEMERALONLOCALSESSION", "a local session cannot have ephemeral nodes"},
    {ZNOWATCHER, "ZNOWATCHER", "no such watch"},
    {ZREQUESTTIMEOUT, "ZREQUESTTIMEOUT", "the request was not completed in time"},
    {-123, "ZRECONFIGDISABLED", "reconfiguration is switched off"},
    {ZSESSIONCLOSEDREQUIRESASLAUTH, "ZSESSIONCLOSEDREQUIRESASLAUTH",
     "the server demands SASL authentication"},
    {-125, "ZQUOTAEXCEEDED", "a quota is exceeded"},
    {ZTHROTTLEDOP, "ZTHROTTLEDOP", "the server is overloaded and dropped the request"},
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
    assert(index < ERROR_CODE_COUNT);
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
        if (text_is_word_by_letter(name, ERRORS[i].name, 1))
            return true;
    }
    return false;
}

bool error_code_from_any_name(Bytes name, int32_t *code)
{
    if (error_code_from_name(name, code))
        return true;
    uint8_t with_z[40] = "Z";
    if (name.size >= sizeof with_z)
        return false;
    memcpy(with_z + 1, name.data, name.size);
    return error_code_from_name((Bytes){with_z, name.size + 1}, code);
}

const char *error_code_meaning(int32_t code)
{
    static _Thread_local char numbered[64];
    const char *meaning = ERRORS[error_code_index(code)].meaning;
    if (ERRORS[error_code_index(code)].code == code)
        return meaning;
    snprintf(numbered, sizeof numbered, "%d, %s", code, meaning);
    return numbered;
}

ErrorCodeText error_code_text(int32_t code)
{
    ErrorCodeText words;
    snprintf(words.text, sizeof words.text, "%s (%s)", error_code_name(code),
             error_code_meaning(code));
    return words;
}
