/* What a log holds that cannot be replayed, counted by reason. */
#pragma once

#include <stdint.h>

typedef enum {
    SKIP_DAMAGED_MULTI,
    SKIP_CUT,
    SKIP_UNSUPPORTED,
    SKIP_BAD_PATH,
    SKIP_REPEATED,
    SKIP_SYSTEM_WRITE,
    SKIP_FAILED_WRITE,
    SKIP_LOST,
    SKIP_REASON_COUNT
} SkipReason;

typedef struct {
    uint64_t requests[SKIP_REASON_COUNT];
    uint64_t rows[SKIP_REASON_COUNT];
} Skips;

/* For the JSON, and for people. */
static const struct {
    const char *key, *words;
} SKIP_REASONS[SKIP_REASON_COUNT] = {
    [SKIP_DAMAGED_MULTI] = {"damaged_multi", "damaged multi: its rows do not add up"},
    [SKIP_CUT] = {"cut", "cut by the edge of the window"},
    [SKIP_UNSUPPORTED] = {"unsupported_operation",
                          "unsupported operation, which a log cannot describe"},
    [SKIP_BAD_PATH] = {"bad_path", "bad path: it must start with / and have no empty part"},
    [SKIP_REPEATED] = {"repeated", "repeated in overlapping exports"},
    [SKIP_SYSTEM_WRITE] = {"system_write", "a write to /, /keeper or /zookeeper"},
    [SKIP_FAILED_WRITE] = {"failed_write", "failed write, whose path a transaction log omits"},
    [SKIP_LOST] = {"lost", "lost in a gap of the capture"},
};

static inline uint64_t skips_total(const Skips *skips)
{
    uint64_t total = 0;
    for (SkipReason reason = 0; reason < SKIP_REASON_COUNT; reason++)
        total += skips->requests[reason];
    return total;
}
