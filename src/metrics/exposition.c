#include "metrics/exposition.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/text.h"

#define NAME_PREFIX "keeper_bench_"
#define US_PER_SECOND 1e6

typedef struct {
    Buffer *out;
    const char *family; /* without the prefix */
    Buffer labels;      /* of the next sample, without braces */
} Writer;

/* ---- The format ---- */

static void begin_family(Writer *writer, const char *name, const char *type, const char *help)
{
    writer->family = name;
    writer->labels.size = 0;
    buffer_printf(writer->out, "# HELP " NAME_PREFIX "%s %s\n# TYPE " NAME_PREFIX "%s %s\n", name,
                  help, name, type);
}

/* Prometheus drops the whole scrape for one byte of bad UTF-8. A NULL value gives no label. */
static void add_label(Writer *writer, const char *name, const char *value)
{
    if (!value)
        return;
    Buffer printable = {0}, *labels = &writer->labels;
    text_append_printable(&printable, bytes_of(value));
    buffer_printf(labels, "%s%s=\"", labels->size ? "," : "", name);
    for (size_t i = 0; i < printable.size; i++) {
        if (printable.data[i] == '\\' || printable.data[i] == '"')
            buffer_put_u8(labels, '\\');
        buffer_put_u8(labels, printable.data[i]);
    }
    buffer_put_u8(labels, '"');
    buffer_free(&printable);
}

static void set_label(Writer *writer, const char *name, const char *value)
{
    writer->labels.size = 0;
    add_label(writer, name, value);
}

static void begin_sample(Writer *writer, const char *suffix)
{
    buffer_printf(writer->out, NAME_PREFIX "%s%s", writer->family, suffix);
    if (writer->labels.size)
        buffer_printf(writer->out, "{%s}", buffer_text(&writer->labels));
}

static void write_count(Writer *writer, const char *suffix, uint64_t count)
{
    begin_sample(writer, suffix);
    buffer_printf(writer->out, " %" PRIu64 "\n", count);
}

static void write_real(Writer *writer, const char *suffix, double value)
{
    begin_sample(writer, suffix);
    buffer_printf(writer->out, " %.15g\n", value);
}

static void write_bucket(Writer *writer, const char *bound, uint64_t count)
{
    size_t size_before = writer->labels.size;
    add_label(writer, "le", bound);
    write_count(writer, "_bucket", count);
    writer->labels.size = size_before;
}

static void write_buckets(Writer *writer, const Buckets *buckets)
{
    uint64_t so_far = 0;
    for (size_t i = 0; i < BUCKET_BOUND_COUNT; i++) {
        char bound[32];
        snprintf(bound, sizeof bound, "%g", (double)BUCKET_BOUNDS_US[i] / US_PER_SECOND);
        so_far += buckets->counts[i];
        write_bucket(writer, bound, so_far);
    }
    write_bucket(writer, "+Inf", buckets->total);
    write_real(writer, "_sum", buckets->sum_us / US_PER_SECOND);
    write_count(writer, "_count", buckets->total);
}

static void write_counter(Writer *writer, const char *name, const char *help, uint64_t count)
{
    begin_family(writer, name, "counter", help);
    write_count(writer, "", count);
}

static void write_histogram(Writer *writer, const char *name, const char *help,
                            const Buckets *buckets)
{
    if (buckets->total == 0)
        return;
    begin_family(writer, name, "histogram", help);
    write_buckets(writer, buckets);
}

/* ---- The families ---- */

static void write_run(Writer *writer, const Figures *figures)
{
    static const char *const STATE_NAMES[LOAD_STATE_COUNT] = {"not_begun", "warming_up",
                                                              "measuring", "ended"};
    const RunDescription *run = &figures->run;
    char shard[48];
    snprintf(shard, sizeof shard, "%zu/%zu", run->shard_index, run->shard_count);
    begin_family(writer, "run_info", "gauge", "Always 1; the labels describe the run.");
    add_label(writer, "version", run->version);
    add_label(writer, "name", run->name);
    add_label(writer, "scenario", run->scenario);
    add_label(writer, "shard", run->shard_count ? shard : NULL);
    write_count(writer, "", 1);

    begin_family(writer, "run_start_time_seconds", "gauge",
                 "When the run began and its counters were 0, since the Unix epoch.");
    write_real(writer, "", (double)run->start_epoch_ms / 1000);

    begin_family(writer, "load_state", "gauge", "1 for the state that the load is in, else 0.");
    for (LoadState state = 0; state < LOAD_STATE_COUNT; state++) {
        set_label(writer, "state", STATE_NAMES[state]);
        write_count(writer, "", state == figures->state);
    }
    if (isnan(figures->offered_rate))
        return;
    begin_family(writer, "offered_per_second", "gauge",
                 "The set rate at this moment, of requests or of a scenario's iterations.");
    write_real(writer, "", figures->offered_rate);
}

/* False for an operation that has had no result on that endpoint, and so is left out. */
static bool label_requests(Writer *writer, const Figures *figures, size_t index)
{
    if (figures->requests[index].succeeded == 0 && figures->requests[index].failed == 0)
        return false;
    set_label(writer, "endpoint", figures->run.endpoint_labels[index / KIND_COUNT]);
    add_label(writer, "operation", op_kind_name(index % KIND_COUNT));
    return true;
}

static void write_requests(Writer *writer, const Figures *figures)
{
    static const struct {
        const char *name, *help;
        size_t offset;
        bool is_of_replay;
    } COUNTERS[] = {
        {"requests_succeeded_total", "Requests that succeeded.",
         offsetof(RequestFigures, succeeded), false},
        {"requests_failed_total", "Requests that failed, with those that timed out.",
         offsetof(RequestFigures, failed), false},
        {"requests_timed_out_total", "Failed requests that timed out.",
         offsetof(RequestFigures, timeouts), false},
        {"requests_unexpected_total", "Successful requests with another result than the log's.",
         offsetof(RequestFigures, unexpected), true},
        {"request_bytes_total", "Uncompressed bytes of successful requests and their replies.",
         offsetof(RequestFigures, bytes), false},
    };
    size_t count = figures->run.endpoint_count * KIND_COUNT;
    for (size_t row = 0; row < COUNT_OF(COUNTERS); row++) {
        if (COUNTERS[row].is_of_replay && !figures->run.is_replay)
            continue;
        begin_family(writer, COUNTERS[row].name, "counter", COUNTERS[row].help);
        for (size_t i = 0; i < count; i++) {
            const char *member = (const char *)&figures->requests[i] + COUNTERS[row].offset;
            if (label_requests(writer, figures, i))
                write_count(writer, "", *(const uint64_t *)member);
        }
    }
    begin_family(writer, "request_duration_seconds", "histogram",
                 "Latency of successful requests, from the planned moment if there is one.");
    for (size_t i = 0; i < count; i++)
        if (label_requests(writer, figures, i))
            write_buckets(writer, &figures->requests[i].latency);
}

static void write_totals(Writer *writer, const Figures *figures)
{
    /* Also those at 0, as increase() misses the errors with which a series begins. */
    begin_family(writer, "errors_total", "counter",
                 "Failed requests, and a replay's unexpected results, by their code.");
    for (size_t i = 0; i < ERROR_CODE_COUNT; i++) {
        set_label(writer, "code", error_code_name_at(i));
        write_count(writer, "", figures->errors_by_code[i]);
    }
    write_counter(writer, "ignored_errors_total",
                  "Ordinary outcomes of the load's own races, which count as successes.",
                  figures->ignored_errors);
    write_counter(writer, "warmup_requests_total",
                  "Requests of the warm-up, which are in no other metric.",
                  figures->warmup_requests);
    write_counter(writer, "watches_fired_total", "Watch notifications received.",
                  figures->watches_fired);
    write_histogram(writer, "watch_delay_seconds",
                    "From the send of a write to each notification that it caused.",
                    &figures->watch_delay);
    write_histogram(writer, "send_lag_seconds",
                    "In a paced load, from the planned to the real start.", &figures->send_lag);
    write_histogram(writer, "service_time_seconds",
                    "In a paced load, from the real start to the end.", &figures->service_time);
}

static void write_scenario(Writer *writer, const Figures *figures)
{
    begin_family(writer, "iteration_duration_seconds", "histogram",
                 "Duration of the scenario's successful iterations.");
    write_buckets(writer, &figures->iterations);
    write_counter(writer, "iterations_failed_total", "The scenario's iterations that failed.",
                  figures->failed_iterations);
    begin_family(writer, "scenario_timing_seconds", "histogram",
                 "What the script gave to bench.record.");
    for (size_t i = 0; i < figures->timings.count; i++) {
        set_label(writer, "timing", figures->timings.items[i].name);
        write_buckets(writer, &figures->timings.items[i].timing);
    }
    begin_family(writer, "scenario_events_total", "counter",
                 "What the script gave to bench.count.");
    for (size_t i = 0; i < figures->counters.count; i++) {
        set_label(writer, "counter", figures->counters.items[i].name);
        write_count(writer, "", figures->counters.items[i].count);
    }
}

void exposition_write(Buffer *out, const Figures *figures)
{
    Writer writer = {.out = out};
    write_run(&writer, figures);
    write_requests(&writer, figures);
    write_totals(&writer, figures);
    if (figures->run.scenario)
        write_scenario(&writer, figures);
    buffer_free(&writer.labels);
}
