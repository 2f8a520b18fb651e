/* What a server can do, and which opcode says a thing to it. */
#pragma once

#include "base/bytes.h"
#include "protocol/codes.h"

#define FEATURE_FLAGS_PATH "/keeper/feature_flags"
#define API_VERSION_PATH "/keeper/api_version"

/* Keeper's own numbering. */
typedef enum {
    FEATURE_FILTERED_LIST = 0,
    FEATURE_MULTI_READ = 1,
    FEATURE_CHECK_NOT_EXISTS = 2,
    FEATURE_CREATE_IF_NOT_EXISTS = 3,
    FEATURE_REMOVE_RECURSIVE = 4,
    FEATURE_MULTI_WATCHES = 5,
    FEATURE_CHECK_STAT = 6,
    FEATURE_PERSISTENT_WATCHES = 7,
    FEATURE_CREATE_WITH_STATS = 8,
    FEATURE_TRY_REMOVE = 9,
    FEATURE_LIST_WITH_DATA = 10,
    FEATURE_LIST_RECURSIVE = 11,
    FEATURE_COUNT
} Feature;

typedef struct {
    bool is_keeper;
    uint32_t features; /* one bit for each Feature */
} Dialect;

/* From the data of FEATURE_FLAGS_PATH; failing that, of API_VERSION_PATH. */
Dialect dialect_from_flags(Bytes flags);
Dialect dialect_from_api_version(Bytes text);

/* For a server that has neither node. */
Dialect dialect_of_zookeeper(void);

/* The same, knowing the version that `srvr` gave: MultiRead came with 3.6. */
Dialect dialect_of_zookeeper_version(const char *version);

const char *dialect_feature_name(Feature feature);

static inline bool dialect_has(Dialect dialect, Feature feature)
{
    return dialect.features >> feature & 1;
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
