#include "stats/merge.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

/* ---- Endpoints ---- */

static bool has_same_modes(const EndpointResult *a, const EndpointResult *b)
{
    size_t i = 0;
    while (a->modes[i] && b->modes[i] && strcmp(a->modes[i], b->modes[i]) == 0)
        i++;
    return !a->modes[i] && !b->modes[i];
}

/* Only shard 0 polls the servers. Its endpoints keep their places, which its samples refer to. */
static void add_endpoints(Result *sum, const Result *part)
{
    size_t known = sum->endpoint_count;
    for (size_t i = 0; i < part->endpoint_count; i++) {
        const EndpointResult *added = &part->endpoints[i];
        EndpointResult *same = sum->endpoints;
        while (same < sum->endpoints + known &&
               (strcmp(same->host, added->host) != 0 || !has_same_modes(same, added)))
            same++;
        if (same == sum->endpoints + known) {
            same = &sum->endpoints[sum->endpoint_count++];
            *same = *added;
            same->sessions = 0;
            same->series = (Series){0};
        }
        same->sessions += added->sessions;
        series_add(&same->series, &added->series);
    }
}

/* ---- Outages ---- */

static int by_start(const void *left, const void *right)
{
    int64_t a = ((const Outage *)left)->start_ns, b = ((const Outage *)right)->start_ns;
    return (a > b) - (a < b);
}

static void add_outages(OutageLog *sum, const OutageLog *part)
{
    for (size_t i = 0; i < part->count; i++) {
        sum->items = memory_grow(sum->items, &sum->capacity, sum->count + 1, sizeof(Outage));
        sum->items[sum->count++] = part->items[i];
    }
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
            last->sessions_lost += next.sessions_lost;
            last->unknown_writes += next.unknown_writes;
            last->recovered &= next.recovered;
        }
        end_ns = clock_later(end_ns, next_end_ns);
    }
    log->count = kept;
}

/* ---- Replays ---- */

static void add_skip(ReplayResult *sum, SkipCount skip)
{
    SkipCount *same = sum->skips;
    while (same->key && strcmp(same->key, skip.key) != 0 &&
           same < sum->skips + MAX_SKIP_REASONS - 2)
        same++;
    *same = (SkipCount){skip.key, same->requests + skip.requests};
}

static void add_replay(ReplayResult *sum, const ReplayResult *part)
{
    sum->requests += part->requests;
    sum->checked += part->checked;
    sum->unexpected += part->unexpected;
    sum->substituted += part->substituted;
    sum->repairs += part->repairs;
    sum->syncs += part->syncs;
    sum->log_requests += part->log_requests;
    sum->sessions += part->sessions;
    sum->prepared_nodes += part->prepared_nodes;
    sum->missing_nodes += part->missing_nodes;
    sum->is_in_place |= part->is_in_place;
    sum->speed = part->speed;
    for (const SkipCount *skip = part->skips; skip->key; skip++)
        add_skip(sum, *skip);
    for (size_t i = 0; i < part->example_count && sum->example_count < MAX_MISMATCH_EXAMPLES; i++)
        sum->examples[sum->example_count++] = part->examples[i];
    for (OpKind kind = 0; kind < KIND_COUNT; kind++) {
        histogram_add(&sum->recorded_latency[kind], &part->recorded_latency[kind]);
        for (size_t recorded = 0; recorded < ERROR_CODE_COUNT; recorded++)
            for (size_t replayed = 0; replayed < ERROR_CODE_COUNT; replayed++)
                sum->mismatches[kind][recorded][replayed] +=
                    part->mismatches[kind][recorded][replayed];
    }
}

/* ---- The whole ---- */

static void add_client(Result *sum, const Result *part)
{
    sum->threads += part->threads;
    sum->cpu_ns += part->cpu_ns;
    sum->strain = (Strain){fmax(sum->strain.busy_share, part->strain.busy_share),
                           fmax(sum->strain.stalled_share, part->strain.stalled_share),
                           fmax(sum->strain.late_share, part->strain.late_share),
                           sum->strain.is_saturated || part->strain.is_saturated};
    if (result_is_open_loop(part))
        sum->pacing = (Pacing){part->pacing.max_in_flight, part->pacing.is_poisson,
                               sum->pacing.offered_rate + part->pacing.offered_rate,
                               sum->pacing.unsent + part->pacing.unsent,
                               sum->pacing.held_back + part->pacing.held_back};
}

Result result_merge(const Result *const *parts, size_t count, ReplayResult **replay)
{
    const Result *first = parts[0];
    size_t most_endpoints = 0;
    for (size_t i = 0; i < count; i++)
        most_endpoints += parts[i]->endpoint_count;
    *replay = first->replay ? memory_zeroed(1, sizeof **replay) : NULL;
    Result sum = {.name = first->name,
                  .seed = first->seed,
                  .client_version = first->client_version,
                  .endpoints = memory_zeroed(most_endpoints, sizeof(EndpointResult)),
                  .replay = *replay,
                  .thresholds = first->shard.thresholds,
                  .threshold_count = first->shard.threshold_count,
                  .merged_shards = count,
                  .timestamp_ms = first->timestamp_ms};
    tally_init(&sum.tally, 1);
    for (size_t i = 0; i < count; i++) {
        const Result *part = parts[i];
        if (part->status > sum.status) {
            sum.status = part->status;
            sum.failure = part->failure;
        }
        sum.duration_ns = clock_later(sum.duration_ns, part->duration_ns);
        tally_add(&sum.tally, &part->tally);
        add_client(&sum, part);
        add_endpoints(&sum, part);
        add_outages(&sum.outages, &part->outages);
        timeline_overlay(&sum.timeline, &part->timeline);
        if (*replay && part->replay)
            add_replay(*replay, part->replay);
    }
    join_outages(&sum.outages);
    return sum;
}
