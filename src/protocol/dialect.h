/* What a server can do, and which opcode to send to it. */
#pragma once

#include "base/bytes.h"
#include "protocol/operations.h"

#define KEEPER_PATH "/keeper"
#define FEATURE_FLAGS_PATH "/keeper/feature_flags"
#define API_VERSION_PATH "/keeper/api_version"
#define ZOOKEEPER_PATH "/zookeeper"

typedef enum {
    SERVER_UNIDENTIFIED,
    SERVER_ZOOKEEPER,
    SERVER_CLICKHOUSE_KEEPER,
    SERVER_RAFTKEEPER,
} ServerKind;

/* A zeroed Dialect is that of an unidentified server, of which nothing is assumed. */
typedef struct {
    ServerKind kind;
    bool is_keeper;         /* it has Keeper's /keeper, lone Check and entries in a MultiRead */
    bool has_feature_flags; /* FEATURE_FLAGS_PATH exists */
    bool has_api_version;   /* API_VERSION_PATH exists */
    bool has_create2;
    bool has_global_zxids; /* a zxid from one member means the same on another */
    uint32_t features;     /* one bit for each Feature */
} Dialect;

/* From the data of FEATURE_FLAGS_PATH, which only ClickHouse Keeper has. */
Dialect dialect_from_flags(Bytes flags);

/* From the data of API_VERSION_PATH, which RaftKeeper has too; `kind` is what `srvr` told. */
Dialect dialect_from_api_version(ServerKind kind, Bytes text);

/* For a server that has neither node, from what `srvr` told. The version may be empty. */
Dialect dialect_of_server(ServerKind kind, const char *version);

static inline Dialect dialect_of_zookeeper(void)
{
    return dialect_of_server(SERVER_ZOOKEEPER, "");
}

/* For a server that has told nothing, from the body of a SimpleList of ZOOKEEPER_PATH. */
Dialect dialect_from_zookeeper_children(Bytes body);

/* "ClickHouse Keeper", "ZooKeeper", "RaftKeeper" or "ZooKeeper-compatible". */
const char *dialect_server_name(Dialect dialect);

/* Whether the server is known to have this node of its own, under /keeper or /zookeeper. */
bool dialect_has_own_node(Dialect dialect, Bytes path);

/* One of those nodes, or "/" if none is known. */
Bytes dialect_any_own_node(Dialect dialect);

const char *dialect_feature_name(Feature feature);

static inline bool dialect_has(Dialect dialect, Feature feature)
{
    return dialect.features >> feature & 1;
}

/* ZooKeeper got them in 3.6, together with MultiRead. */
static inline bool dialect_can_add_watch(Dialect dialect)
{
    return dialect_has(dialect, dialect.kind == SERVER_ZOOKEEPER ? FEATURE_MULTI_READ
                                                                 : FEATURE_PERSISTENT_WATCHES);
}

/* ZooKeeper got both in 3.5, together with Create2. It takes a TTL only if it is set up for that.
 */
static inline bool dialect_has_containers_and_ttl(Dialect dialect)
{
    return dialect.kind == SERVER_ZOOKEEPER && dialect.has_create2;
}

/* ZooKeeper takes only SimpleList inside a MultiRead. */
static inline Opcode dialect_list_opcode(Dialect dialect, bool inside_multi)
{
    if (dialect_has(dialect, FEATURE_FILTERED_LIST))
        return OP_FILTERED_LIST;
    return inside_multi && !dialect.is_keeper ? OP_SIMPLE_LIST : OP_LIST;
}

/* The opcode to send for a stand-alone request: `wanted` if the server has it, else the nearest. */
Opcode dialect_substitute(Dialect dialect, Opcode wanted);

/* The result that `wanted`, with any version, would have had, from that of the opcode `sent`. */
int32_t dialect_translate_result(Opcode wanted, Opcode sent, int32_t code);

/* If not, the reads must go one by one. ZooKeeper accepts watches there but never sets them. */
static inline bool dialect_can_multi_read(Dialect dialect, bool with_watches)
{
    return dialect_has(dialect, FEATURE_MULTI_READ) &&
           (!with_watches || dialect_has(dialect, FEATURE_MULTI_WATCHES));
}

/* ZooKeeper refuses a whole MultiRead that holds an Exists. */
static inline bool dialect_can_multi_exists(Dialect dialect)
{
    return dialect.is_keeper && dialect_has(dialect, FEATURE_MULTI_READ);
}
