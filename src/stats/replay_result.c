#include "stats/replay_result.h"

#include <math.h>
#include <stdlib.h>

void replay_result_destroy(ReplayResult *replay)
{
    for (OpKind kind = 0; replay && kind < KIND_COUNT; kind++)
        histogram_free(&replay->recorded_latency[kind]);
    free(replay);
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
