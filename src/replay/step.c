#include "replay/step.h"

#include <inttypes.h>
#include <stdio.h>

static Bytes failed_path(const Step *step)
{
    Cursor in = {.rest = step_ops(step)};
    Bytes path = bytes_of("");
    /* A substitute may have added entries, and then only the first path is sure to be near. */
    for (uint32_t i = 0;
         in.rest.size && i <= (step->encoding.is_substituted ? 0 : step->flight.failed_entry); i++)
        path = script_take_op(&in).path;
    return path;
}

static void count_mismatch(ReplayResult *result, const Step *step)
{
    const Flight *flight = &step->flight;
    result->unexpected++;
    result->mismatches[flight->kind][error_code_index(step->header.result)]
                      [error_code_index(flight->error)]++;
    if (result->example_count == MAX_MISMATCH_EXAMPLES)
        return;
    MismatchExample *example = &result->examples[result->example_count++];
    *example = (MismatchExample){step->header.row_number, flight->kind, step->header.result,
                                 flight->error, ""};
    snprintf(example->path, sizeof example->path, "%.*s", BYTES_SHOWN(failed_path(step)));
}

Verdict step_judge(ReplayResult *result, Step *step)
{
    Flight *flight = &step->flight;
    bool is_lost = error_code_is_session_fault(flight->error);
    result->repairs += step->header.role == STEP_REPAIR;
    flight->error =
        dialect_translate_result(step->header.opcode, step->encoding.sent, flight->error);
    if (!flight->measured)
        return is_lost ? VERDICT_ERROR : VERDICT_SUCCESS;
    result->requests++;
    result->substituted += step->encoding.is_substituted;
    if (is_lost)
        return VERDICT_ERROR;
    if (step->header.latency_us >= 0)
        histogram_record(&result->recorded_latency[flight->kind], (uint64_t)step->header.latency_us,
                         1);
    if (step->header.result == NO_RESULT)
        return VERDICT_SUCCESS;
    result->checked++;
    if (flight->error == step->header.result)
        return VERDICT_SUCCESS;
    count_mismatch(result, step);
    return VERDICT_UNEXPECTED;
}

void step_describe(const Flight *flight, Buffer *out)
{
    const Step *step = (const Step *)flight;
    buffer_printf(out, "%s %.*s (row %" PRIu64 ")", op_kind_name(flight->kind),
                  BYTES_SHOWN(failed_path(step)), step->header.row_number);
}
