/* `client` and `pacing`: what the load cost this process, and how well it kept to its schedule. */
#include <math.h>

#include "result/fields/tables.h"

/* ---- The client ---- */

static double answered_requests(const Result *result)
{
    Accounting counts = result_accounting(result);
    return (double)(counts.succeeded + counts.failed);
}

static void write_cpu_per_request(json_object *object, FieldRef ref)
{
    double requests = answered_requests(ref.result);
    json_put_real(object, ref.key, requests > 0 ? (double)*(int64_t *)ref.member / requests : 0);
}

static void read_cpu_per_request(JsonNode node, FieldRef ref)
{
    double cpu_ns = json_real(node) * answered_requests(ref.result);
    *(int64_t *)ref.member = cpu_ns < 0x1p62 ? llround(cpu_ns) : 0;
}

static const ResultField CLIENT_ROWS[] = {
    {"version", AS_TEXT(Result, client_version), KEY_REQUIRED, merge_first},
    {"threads", AS_COUNT(Result, threads), KEY_REQUIRED, merge_sum},
    {"cpu_ns_per_request", AS_INT64(Result, cpu_ns), KEY_REQUIRED, merge_sum,
     .write = write_cpu_per_request, .read = read_cpu_per_request},
    {"saturated", AS_FLAG(Result, saturation.is_saturated), KEY_OPTIONAL, merge_max},
    {"busy_share", AS_REAL(Result, saturation.busy_share), KEY_OPTIONAL, merge_max},
    {"stalled_share", AS_REAL(Result, saturation.stalled_share), KEY_OPTIONAL, merge_max},
    {"late_share", AS_REAL(Result, saturation.late_share), KEY_OPTIONAL, merge_max},
    {"pauses", AS_CUSTOM(Result, pauses, write_outages, read_outages), KEY_OPTIONAL, merge_outages,
     .table = &PAUSE_FIELDS},
};
const FieldTable CLIENT_FIELDS = {FIELD_TABLE(Result, CLIENT_ROWS)};

/* ---- Pacing ---- */

static const char *const ARRIVALS[] = {"uniform", "poisson"};

static bool is_replay(FieldRef ref)
{
    return ref.result->replay != NULL;
}

static bool is_generated(FieldRef ref)
{
    return !is_replay(ref);
}

static void write_recorded(json_object *object, FieldRef ref)
{
    json_put_text(object, ref.key, "recorded");
}

static void write_achieved_rate(json_object *object, FieldRef ref)
{
    json_put_real(object, ref.key, result_achieved_rate(ref.result));
}

/* A full result object, whose bytes and errors are those of all requests. */
static void write_latency_part(json_object *object, FieldRef ref)
{
    Series all = tally_select(&ref.result->tally, ALL_KINDS, ALL_ENDPOINTS), part = all;
    part.latency = *(Histogram *)ref.member;
    write_series(object, ref.key, &part, ref);
    series_free(&all);
}

static const ResultField PACING_ROWS[] = {
    {"arrival", AS_DERIVED(write_recorded), .applies = is_replay},
    {"arrival", AS_CHOICE(Result, pacing.is_poisson, ARRIVALS), KEY_REQUIRED, merge_max,
     .applies = is_generated},
    {"max_in_flight", AS_COUNT(Result, pacing.max_in_flight), KEY_REQUIRED, merge_last_set,
     .applies = is_generated},
    {"held_back", AS_COUNT(Result, pacing.held_back), KEY_REQUIRED, merge_sum,
     .applies = is_generated},
    {"offered_rate", AS_REAL(Result, pacing.offered_rate), KEY_REQUIRED, merge_sum},
    {"achieved_rate", AS_DERIVED(write_achieved_rate)},
    {"unsent", AS_COUNT(Result, pacing.unsent), KEY_REQUIRED, merge_sum},
    {"service_time", AS_LATENCY(Result, tally.service_time), KEY_REQUIRED, merge_sum,
     .write = write_latency_part},
    {"send_lag", AS_LATENCY(Result, tally.send_lag), KEY_REQUIRED, merge_sum,
     .write = write_latency_part},
};
const FieldTable PACING_FIELDS = {FIELD_TABLE(Result, PACING_ROWS)};
