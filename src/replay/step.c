#include "replay/step.h"

#include <inttypes.h>
#include <stdio.h>

static Bytes failed_path(const Step *step)
{
    Cursor in = {.rest = step_ops(step)};
    Bytes path = bytes_of("");
    /* A substitute may have added entries, and then only the first path is sure to be near. */
    for (uint32_t i = 0;
         in.rest.size && i <= (step->encoding.is_substituted ? 0 : step->request.failed_entry); i++)
        path = script_take_op(&in).path;
    return path;
}

static void count_mismatch(ReplayResult *result, const Step *step)
{
    const Request *request = &step->request;
    result->unexpected++;
    result->mismatches[request->kind][error_code_index(step->header.result)]
                      [error_code_index(request->error)]++;
    if (result->example_count == MAX_MISMATCH_EXAMPLES)
        return;
    MismatchExample *example = &result->examples[result->example_count++];
    *example = (MismatchExample){step->header.row_number, request->kind, step->header.result,
                                 request->error, ""};
    snprintf(example->path, sizeof example->path, "%.*s", BYTES_SHOWN(failed_path(step)));
}

/* What a healthy server answers, depending on its tree. */
static bool is_ordinary_outcome(int32_t code)
{
    return code == ZOK || code == ZNONODE || code == ZNODEEXISTS || code == ZBADVERSION ||
           code == ZNOTEMPTY || code == ZNOCHILDRENFOREPHEMERALS || code == ZNOWATCHER;
}

RequestOutcome step_judge(ReplayResult *result, Step *step)
{
    Request *request = &step->request;
    bool is_lost = error_code_is_session_fault(request->error);
    result->repairs += step->header.role == STEP_REPAIR;
    request->error =
        dialect_translate_result(step->header.opcode, step->encoding.sent, request->error);
    if (!request->measured)
        return is_lost ? REQUEST_FAILED : REQUEST_SUCCEEDED;
    result->requests++;
    result->substituted += step->encoding.is_substituted;
    if (is_lost)
        return REQUEST_FAILED;
    if (step->header.latency_us >= 0)
        histogram_record(&result->recorded_latency[request->kind],
                         (uint64_t)step->header.latency_us, 1);
    if (step->header.result == NO_RESULT || step->encoding.is_unchecked)
        return is_ordinary_outcome(request->error) ? REQUEST_SUCCEEDED : REQUEST_REFUSED;
    result->checked++;
    if (request->error == step->header.result)
        return REQUEST_SUCCEEDED;
    count_mismatch(result, step);
    return is_ordinary_outcome(request->error) ? REQUEST_UNEXPECTED : REQUEST_REFUSED_UNEXPECTEDLY;
}

void step_describe(const Request *request, Buffer *out)
{
    const Step *step = (const Step *)request;
    buffer_printf(out, "%s %.*s (row %" PRIu64 ")", op_kind_name(request->kind),
                  BYTES_SHOWN(failed_path(step)), step->header.row_number);
}
