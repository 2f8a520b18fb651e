#include "protocol/dialect.h"

#include <ctype.h>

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

const char *dialect_feature_name(Feature feature)
{
    static const char *const NAMES[FEATURE_COUNT] = {
        "filtered_list",        "multi_read",       "check_not_exists",
        "create_if_not_exists", "remove_recursive", "multi_watches",
    };
    return NAMES[feature];
}
