#include "protocol/dialect.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "protocol/reply.h"

Dialect dialect_of_server(ServerKind kind, const char *version)
{
    bool is_numbered = isdigit((unsigned char)version[0]);
    Dialect dialect = {.kind = kind,
                       .is_keeper = kind == SERVER_CLICKHOUSE_KEEPER,
                       .has_global_zxids =
                           kind == SERVER_ZOOKEEPER || kind == SERVER_CLICKHOUSE_KEEPER};
    if (kind == SERVER_ZOOKEEPER)
        dialect.has_create2 = !is_numbered || strverscmp(version, "3.5") >= 0;
    if (kind == SERVER_RAFTKEEPER ||
        (kind == SERVER_ZOOKEEPER && (!is_numbered || strverscmp(version, "3.6") >= 0)))
        dialect.features = 1U << FEATURE_MULTI_READ;
    return dialect;
}

/* A bit string, most significant bit first. */
Dialect dialect_from_flags(Bytes flags)
{
    Dialect dialect = dialect_of_server(SERVER_CLICKHOUSE_KEEPER, "");
    for (unsigned feature = 0; feature < FEATURE_COUNT && feature / 8 < flags.size; feature++)
        if (flags.data[feature / 8] & (0x80 >> feature % 8))
            dialect.features |= 1U << feature;
    dialect.has_feature_flags = dialect.has_api_version = true;
    dialect.has_create2 = dialect_has(dialect, FEATURE_CREATE_WITH_STATS);
    return dialect;
}

/* Versions 1 to 3 each added one feature, in the order of their flags. */
Dialect dialect_from_api_version(ServerKind kind, Bytes text)
{
    unsigned version = 0;
    for (size_t i = 0; i < text.size && isdigit(text.data[i]) && version < 3; i++)
        version = 10 * version + (unsigned)(text.data[i] - '0');
    Dialect dialect = dialect_of_server(kind, "");
    dialect.is_keeper = dialect.has_api_version = true;
    dialect.has_create2 = false;
    dialect.features = (1U << (version < 3 ? version : 3)) - 1;
    return dialect;
}

/* ZooKeeper has always had `quota`, and `config` since 3.5. RaftKeeper has `config` alone. */
Dialect dialect_from_zookeeper_children(Bytes body)
{
    bool has_quota = false, has_config = false;
    for (Cursor names = {.rest = reply_decode(OP_SIMPLE_LIST, body).names.items};
         names.rest.size;) {
        Bytes name = wire_take_string(&names);
        has_quota |= bytes_equal(name, bytes_of("quota"));
        has_config |= bytes_equal(name, bytes_of("config"));
    }
    return has_quota ? dialect_of_server(SERVER_ZOOKEEPER, has_config ? "" : "3.4") : (Dialect){0};
}

const char *dialect_server_name(Dialect dialect)
{
    static const char *const NAMES[] = {[SERVER_UNIDENTIFIED] = "ZooKeeper-compatible",
                                        [SERVER_ZOOKEEPER] = "ZooKeeper",
                                        [SERVER_CLICKHOUSE_KEEPER] = "ClickHouse Keeper",
                                        [SERVER_RAFTKEEPER] = "RaftKeeper"};
    return NAMES[dialect.kind];
}

bool dialect_has_own_node(Dialect dialect, Bytes path)
{
    bool is_zookeeper = dialect.kind == SERVER_ZOOKEEPER;
    bool is_like_zookeeper = dialect.kind == SERVER_RAFTKEEPER && !dialect.is_keeper;
    const struct {
        const char *path;
        bool exists;
    } nodes[] = {
        {KEEPER_PATH, dialect.is_keeper},
        {API_VERSION_PATH, dialect.has_api_version},
        {FEATURE_FLAGS_PATH, dialect.has_feature_flags},
        {ZOOKEEPER_PATH, is_zookeeper || is_like_zookeeper},
        {ZOOKEEPER_PATH "/quota", is_zookeeper},
        /* It came with Create2, in 3.5. */
        {ZOOKEEPER_PATH "/config", (is_zookeeper && dialect.has_create2) || is_like_zookeeper},
    };
    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        if (bytes_equal(path, bytes_of(nodes[i].path)))
            return nodes[i].exists;
    return false;
}

Bytes dialect_any_own_node(Dialect dialect)
{
    static const char *const PATHS[] = {API_VERSION_PATH, KEEPER_PATH, ZOOKEEPER_PATH};
    for (size_t i = 0; i < COUNT_OF(PATHS); i++)
        if (dialect_has_own_node(dialect, bytes_of(PATHS[i])))
            return bytes_of(PATHS[i]);
    return bytes_of("/");
}

static bool has_features(Dialect dialect, uint32_t needs)
{
    uint32_t features = dialect.features | (dialect.has_create2 ? NEEDS(CREATE_WITH_STATS) : 0);
    return (features & needs) == needs;
}

Opcode dialect_substitute(Dialect dialect, Opcode wanted)
{
    const Operation *operation = operation_of(wanted);
    if (!operation->substitute || has_features(dialect, operation->needs))
        return wanted;
    return dialect_substitute(dialect, operation->substitute);
}

int32_t dialect_translate_result(Opcode wanted, Opcode sent, int32_t code)
{
    if (sent == wanted)
        return code;
    const Operation *operation = operation_of(wanted);
    for (size_t i = 0; sent == operation->substitute && i < COUNT_OF(operation->translations); i++)
        if (operation->translations[i].got == code)
            return operation->translations[i].meant;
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
    assert(feature < FEATURE_COUNT);
    return NAMES[feature];
}
