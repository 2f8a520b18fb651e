#include "protocol/dialect.h"

#include <ctype.h>
#include <string.h>

/* A bit string, most significant bit first. */
Dialect dialect_from_flags(Bytes flags)
{
    Dialect dialect = {.is_keeper = true};
    for (unsigned feature = 0; feature < FEATURE_COUNT && feature / 8 < flags.size; feature++)
        if (flags.data[feature / 8] & (0x80 >> feature % 8))
            dialect.features |= 1U << feature;
    return dialect;
}

/* Versions 1 to 3 each added one feature, in the order of their flags. */
Dialect dialect_from_api_version(Bytes text)
{
    unsigned version = 0;
    for (size_t i = 0; i < text.size && isdigit(text.data[i]) && version < 3; i++)
        version = 10 * version + (unsigned)(text.data[i] - '0');
    return (Dialect){.is_keeper = true, .features = (1U << (version < 3 ? version : 3)) - 1};
}

Dialect dialect_of_zookeeper(void)
{
    return (Dialect){.features = 1U << FEATURE_MULTI_READ};
}

Dialect dialect_of_zookeeper_version(const char *version)
{
    bool is_old = isdigit((unsigned char)version[0]) && strverscmp(version, "3.6") < 0;
    return is_old ? (Dialect){0} : dialect_of_zookeeper();
}

Opcode dialect_substitute(Dialect dialect, Opcode wanted)
{
    Opcode list = dialect_list_opcode(dialect, false);
    switch (wanted) {
    case OP_CHECK_NOT_EXISTS:
        return dialect_has(dialect, FEATURE_CHECK_NOT_EXISTS) ? wanted : OP_EXISTS;
    case OP_CREATE_IF_NOT_EXISTS:
        return dialect_has(dialect, FEATURE_CREATE_IF_NOT_EXISTS) ? wanted : OP_CREATE;
    case OP_CREATE2:
        return !dialect.is_keeper || dialect_has(dialect, FEATURE_CREATE_WITH_STATS) ? wanted
                                                                                     : OP_CREATE;
    case OP_TRY_REMOVE:
        return dialect_has(dialect, FEATURE_TRY_REMOVE) ? wanted : OP_REMOVE;
    case OP_REMOVE_RECURSIVE:
        return dialect_has(dialect, FEATURE_REMOVE_RECURSIVE) ? wanted : OP_REMOVE;
    case OP_FILTERED_LIST:
        return list;
    case OP_LIST_WITH_DATA:
        return dialect_has(dialect, FEATURE_LIST_WITH_DATA) ? wanted : list;
    case OP_LIST_RECURSIVE:
        return dialect_has(dialect, FEATURE_LIST_RECURSIVE) ? wanted : list;
    /* A log holds neither the Stat to compare nor the time to live. */
    case OP_CHECK_STAT:
        return OP_CHECK;
    case OP_CREATE_CONTAINER:
    case OP_CREATE_TTL:
        return OP_CREATE;
    default:
        return wanted;
    }
}

int32_t dialect_translate_result(Opcode wanted, Opcode sent, int32_t code)
{
    if (wanted == OP_CHECK_NOT_EXISTS && sent == OP_EXISTS && (code == ZOK || code == ZNONODE))
        return code == ZOK ? ZNODEEXISTS : ZOK;
    if (wanted == OP_CREATE_IF_NOT_EXISTS && sent == OP_CREATE && code == ZNODEEXISTS)
        return ZOK;
    if (wanted == OP_TRY_REMOVE && sent == OP_REMOVE && (code == ZNONODE || code == ZNOTEMPTY))
        return ZOK;
    if (wanted == OP_REMOVE_RECURSIVE && sent == OP_REMOVE && code == ZNONODE)
        return ZOK;
    return code;
}

const char *dialect_feature_name(Feature feature)
{
    static const char *const NAMES[FEATURE_COUNT] = {
        "filtered_list",
        "multi_read",
        "check_not_exists",
        "create_if_not_exists",
        "remove_recursive",
        "multi_watches",
        "check_stat",
        "persistent_watches",
        "create_with_stats",
        "try_remove",
        "list_with_stat_and_data",
        "get_children_recursive",
    };
    return NAMES[feature];
}
