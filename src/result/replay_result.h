/* What a replay adds to a result. Counts cover the measurement, but for those of the plan. */
#pragma once

#include "stats/tally.h"

enum { MAX_MISMATCH_EXAMPLES = 10, MAX_SKIP_REASONS = 12 };

typedef struct {
    uint64_t row_number;
    OpKind kind;
    int32_t recorded, replayed;
    char path[256]; /* cut if longer; not yet safe to print */
} MismatchExample;

typedef struct {
    const char *key;
    uint64_t requests;
} SkipCount;

typedef struct {
    const char *name, *format;
    uint64_t rows;
    int64_t timestamp_ms; /* of its earliest row; 0 if it has no times */
    double span_seconds;
} ReplayInput;

/* Borrowed, with its strings. */
typedef struct {
    const ReplayInput *items;
    size_t count;
} ReplayInputs;

enum { MAX_REPLAY_INPUTS = 10000 };

typedef struct {
    uint64_t requests;    /* that have their result, good or bad */
    uint64_t checked;     /* with both a recorded and a replayed result */
    uint64_t unexpected;  /* among those */
    uint64_t substituted; /* sent in another form than recorded */
    uint64_t repairs, syncs;
    uint64_t mismatches[KIND_COUNT][ERROR_CODE_COUNT][ERROR_CODE_COUNT]; /* recorded, replayed */
    MismatchExample examples[MAX_MISMATCH_EXAMPLES];
    size_t example_count;
    Histogram recorded_latency[KIND_COUNT];

    uint64_t loops; /* that were begun; 0 if a saved result does not tell */

    /* Of the plan. */
    ReplayInputs inputs;
    uint64_t copies;                   /* 0 if a saved result does not tell */
    uint64_t log_requests, sessions;   /* of all copies, in one loop */
    SkipCount skips[MAX_SKIP_REASONS]; /* up to the first without a key */
    uint64_t prepared_nodes, missing_nodes;
    bool is_in_place;
    double speed;
} ReplayResult;

/* Frees an allocated one. NULL is harmless. */
void replay_result_destroy(ReplayResult *replay);

/* Adds what another thread has counted while it played. */
void replay_result_add_counts(ReplayResult *sum, const ReplayResult *part);
void replay_result_add_mismatches(ReplayResult *sum, const ReplayResult *part);

/* The requests of all loops that were begun. */
static inline uint64_t replay_result_planned(const ReplayResult *replay)
{
    return replay->log_requests * (replay->loops ? replay->loops : 1);
}

uint64_t replay_result_skipped(const ReplayResult *replay);

/* The checked results that were as recorded; rounded down, so that 100 means all. Else NAN. */
double replay_result_fidelity_percent(const ReplayResult *replay);

typedef struct {
    OpKind kind;
    const char *recorded, *replayed;
    uint64_t count;
    size_t next_index;
} MismatchCount;

/* Steps through the sorts of mismatch that occurred. Start with a zeroed `sort`. */
bool replay_result_next_mismatch(const ReplayResult *replay, MismatchCount *sort);
