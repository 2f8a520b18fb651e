#include "workload/entry_name.h"

#include <ctype.h>

#include "base/memory.h"

static const struct {
    const char *letters; /* in lower case, without separators */
    const char *advice;  /* NULL where no entry sends that operation */
    const char *key;     /* with which the entry does what its name says; may be NULL */
} OTHER_OPERATIONS[] = {
    {"getchildren", "to list a node's children, use 'list'", NULL},
    {"getallchildren", "to list a node's children, use 'list'", NULL},
    {"getacl", NULL, NULL},
    {"getconfig", NULL, NULL},
    {"getephemerals", NULL, NULL},
    {"setacl", NULL, NULL},
    {"setwatch", "to set watches, use 'watch_probability' in a get, list or exists", NULL},
    {"createsession", "'connections.sessions' sets the number of sessions", NULL},
    {"createcontainer", NULL, NULL},
    {"createttl", NULL, NULL},
    {"createifnotexists", NULL, NULL},
    {"createephemeral", "for ephemeral nodes, add 'ephemeral: true'", "ephemeral"},
    {"createsequential", "for sequential nodes, add 'sequential: true'", "sequential"},
    {"listrecursive", NULL, NULL},
};

static bool starts_with_letters(const char *name, const char *letters)
{
    for (; *name && *letters; name++)
        if (!strchr("_- .", *name) && tolower((unsigned char)*name) != *letters++)
            return false;
    return *letters == '\0';
}

void entry_name_warn_if_misleading(const ConfigNode *entry, const char *kind)
{
    for (size_t i = 0; i < COUNT_OF(OTHER_OPERATIONS); i++) {
        const char *advice = OTHER_OPERATIONS[i].advice, *key = OTHER_OPERATIONS[i].key;
        if (starts_with_letters(entry->name, OTHER_OPERATIONS[i].letters) &&
            !(key && config_find(entry, key)))
            config_warn(entry, "this is a plain '%s', as the rest of the key is only a label; %s",
                        kind, advice ? advice : "no entry sends the operation that it names");
    }
}
