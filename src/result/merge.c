#include "result/merge.h"

#include <assert.h>
#include <stdlib.h>

#include "result/fields/tables.h"

static int by_start(const void *left, const void *right)
{
    int64_t a = ((const Outage *)left)->start_ns, b = ((const Outage *)right)->start_ns;
    return (a > b) - (a < b);
}

static bool has_outage_near(const OutageLog *log, const Outage *outage)
{
    for (size_t i = 0; i < log->count; i++) {
        const Outage *other = &log->items[i];
        if (other->start_ns - OUTAGE_JOIN_NS < outage->start_ns + outage->duration_ns &&
            outage->start_ns - OUTAGE_JOIN_NS < other->start_ns + other->duration_ns)
            return true;
    }
    return false;
}

/* Shards see the same event at about the same time. It lasts while any of them has no service. */
static void join_outages(OutageLog *log)
{
    if (log->count == 0)
        return;
    qsort(log->items, log->count, sizeof(Outage), by_start);
    size_t kept = 1;
    int64_t end_ns = log->items[0].start_ns + log->items[0].duration_ns;
    for (size_t i = 1; i < log->count; i++) {
        Outage *last = &log->items[kept - 1], next = log->items[i];
        int64_t next_end_ns = next.start_ns + next.duration_ns;
        if (next.start_ns - end_ns >= OUTAGE_JOIN_NS && kept < MAX_OUTAGES) {
            log->items[kept++] = next;
        } else {
            last->duration_ns += clock_later(0, next_end_ns - clock_later(end_ns, next.start_ns));
            fields_merge(&OUTAGE_FIELDS, (FieldRef){.member = last}, (FieldRef){.member = &next});
        }
        end_ns = clock_later(end_ns, next_end_ns);
    }
    log->count = kept;
}

static bool has_host(const Result *result, const char *host)
{
    for (size_t i = 0; i < result->endpoint_count; i++)
        if (strcmp(result->endpoints[i].host, host) == 0)
            return true;
    return false;
}

/* A shard's outage is not the service's if an endpoint that only others used went on serving. */
static void add_service_outages(Result *sum, const Result *part)
{
    for (size_t at = 0; at < part->outages.count; at++) {
        const Outage *outage = &part->outages.items[at];
        bool was_served = false;
        for (size_t i = 0; i < sum->endpoint_count && part->endpoint_outages.count; i++)
            was_served |= !has_host(part, sum->endpoints[i].host) &&
                          !has_outage_near(&sum->endpoint_outages.logs[i], outage);
        if (!was_served)
            outage_log_append(&sum->outages, *outage);
    }
}

static void join_all_outages(Result *sum, const Result *const *parts, size_t count)
{
    sum->endpoint_outages.count = sum->endpoint_count;
    for (size_t i = 0; i < sum->endpoint_count; i++)
        join_outages(&sum->endpoint_outages.logs[i]);
    for (size_t i = 0; i < count; i++)
        add_service_outages(sum, parts[i]);
    join_outages(&sum->outages);
    join_outages(&sum->pauses);
}

Result result_merge(const Result *const *parts, size_t count, ReplayResult **replay)
{
    assert(count > 0);
    const Result *first = parts[0];
    size_t most_endpoints = 0;
    for (size_t i = 0; i < count; i++)
        most_endpoints += parts[i]->endpoint_count;
    *replay = first->replay ? memory_zeroed(1, sizeof **replay) : NULL;
    Result sum = {.endpoints = memory_zeroed(most_endpoints, sizeof(EndpointResult)),
                  .endpoint_outages = endpoint_outages_make(most_endpoints),
                  .placement = placement_make(most_endpoints),
                  .replay = *replay,
                  .thresholds = first->shard.thresholds,
                  .threshold_count = first->shard.threshold_count,
                  .merged_shards = count};
    tally_init(&sum.tally, 1);
    for (size_t i = 0; i < count; i++)
        fields_merge(&DOCUMENT_FIELDS,
                     (FieldRef){.member = &sum, .result = &sum, .is_fresh = i == 0},
                     field_ref_to_result(parts[i]));
    join_all_outages(&sum, parts, count);
    return sum;
}
