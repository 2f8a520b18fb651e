#include "result/replay_result.h"

#include <math.h>
#include <stdlib.h>

void replay_result_destroy(ReplayResult *replay)
{
    for (OpKind kind = 0; replay && kind < KIND_COUNT; kind++)
        histogram_free(&replay->recorded_latency[kind]);
    free(replay);
}

void replay_result_add_mismatches(ReplayResult *sum, const ReplayResult *part)
{
    for (OpKind kind = 0; kind < KIND_COUNT; kind++)
        for (size_t recorded = 0; recorded < ERROR_CODE_COUNT; recorded++)
            for (size_t replayed = 0; replayed < ERROR_CODE_COUNT; replayed++)
                sum->mismatches[kind][recorded][replayed] +=
                    part->mismatches[kind][recorded][replayed];
}

void replay_result_add_counts(ReplayResult *sum, const ReplayResult *part)
{
    sum->requests += part->requests;
    sum->checked += part->checked;
    sum->unexpected += part->unexpected;
    sum->substituted += part->substituted;
    sum->repairs += part->repairs;
    sum->syncs += part->syncs;
    replay_result_add_mismatches(sum, part);
    for (size_t i = 0; i < part->example_count && sum->example_count < MAX_MISMATCH_EXAMPLES; i++)
        sum->examples[sum->example_count++] = part->examples[i];
    for (OpKind kind = 0; kind < KIND_COUNT; kind++)
        histogram_add(&sum->recorded_latency[kind], &part->recorded_latency[kind]);
}

uint64_t replay_result_skipped(const ReplayResult *replay)
{
    uint64_t total = 0;
    for (const SkipCount *skip = replay->skips; skip->key; skip++)
        total += skip->requests;
    return total;
}

double replay_result_fidelity_percent(const ReplayResult *replay)
{
    double as_recorded = (double)(replay->checked - replay->unexpected);
    return replay->checked ? floor(10000 * as_recorded / (double)replay->checked) / 100 : NAN;
}

bool replay_result_next_mismatch(const ReplayResult *replay, MismatchCount *sort)
{
    const size_t codes = ERROR_CODE_COUNT;
    for (size_t index = sort->next_index; index < KIND_COUNT * codes * codes; index++) {
        size_t kind = index / codes / codes, recorded = index / codes % codes,
               replayed = index % codes;
        if (replay->mismatches[kind][recorded][replayed]) {
            *sort =
                (MismatchCount){kind, error_code_name_at(recorded), error_code_name_at(replayed),
                                replay->mismatches[kind][recorded][replayed], index + 1};
            return true;
        }
    }
    return false;
}
