#include "commands/log_summary.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/text.h"
#include "protocol/operations.h"
#include "requestlog/prefix_counts.h"
#include "requestlog/time_text.h"
#include "stats/histogram.h"

enum { SHOWN_PREFIXES = 10 };

typedef struct {
    int32_t opcode;
    uint64_t requests, parts, failed;
    Histogram latency;
} OperationSummary;

typedef struct {
    SessionKey key;
    UT_hash_handle hh;
} SeenSession;

struct LogSummary {
    uint64_t requests, parts, without_result, watches;
    int64_t first_us, last_us;
    uint64_t errors[ERROR_CODE_COUNT];
    OperationSummary operations[OPERATION_COUNT];
    Histogram value_bytes;
    PrefixCounts prefixes;
    SeenSession *sessions;
    Arena arena;
};

LogSummary *log_summary_create(void)
{
    LogSummary *summary = memory_zeroed(1, sizeof *summary);
    summary->first_us = INT64_MAX;
    for (size_t i = 0; i < COUNT_OF(summary->operations); i++)
        summary->operations[i].opcode = OPERATIONS[i].opcode;
    return summary;
}

void log_summary_destroy(LogSummary *summary)
{
    for (size_t i = 0; i < COUNT_OF(summary->operations); i++)
        histogram_free(&summary->operations[i].latency);
    histogram_free(&summary->value_bytes);
    prefix_counts_free(&summary->prefixes);
    HASH_CLEAR(hh, summary->sessions);
    arena_free(&summary->arena);
    free(summary);
}

/* ---- Counting ---- */

static void add_session(LogSummary *summary, SessionKey key)
{
    SeenSession *session;
    HASH_FIND(hh, summary->sessions, &key, sizeof key, session);
    if (session)
        return;
    session = arena_alloc(&summary->arena, sizeof *session);
    session->key = key;
    HASH_ADD(hh, summary->sessions, key, sizeof key, session);
}

static void add_operation(LogSummary *summary, const LogRow *row)
{
    Effect effect = operation_effect(row->op_num);
    if (effect == EFFECT_CREATE || effect == EFFECT_SET)
        histogram_record(&summary->value_bytes, row->data.size, 1);
    if (effect != EFFECT_MULTI && effect != EFFECT_CLOSE)
        prefix_counts_add(&summary->prefixes, row->path);
    summary->watches += row->has_watch || row->op_num == OP_ADD_WATCH;
}

HOT_PATH void log_summary_add(LogSummary *summary, const LogRequest *request)
{
    const LogRow *head = request->head;
    add_session(summary, request->session);
    if (head->op_num == OP_OPEN_SESSION)
        return;
    OperationSummary *operation = &summary->operations[operation_index(head->op_num)];
    summary->requests++;
    operation->requests++;
    add_operation(summary, head);
    if (head->request_time_us > 0) {
        summary->first_us = clock_earlier(summary->first_us, head->request_time_us);
        summary->last_us = clock_later(summary->last_us, head->request_time_us);
    }
    if (row_has_latency(head))
        histogram_record(&operation->latency,
                         (uint64_t)(head->response_time_us - head->request_time_us), 1);
    summary->without_result += !row_has(head, COLUMN_ERROR);
    if (head->error != ZOK) {
        operation->failed++;
        summary->errors[error_code_index((int32_t)head->error)]++;
    }
    summary->parts += request->part_count;
    for (size_t i = 0; i < request->part_count; i++) {
        summary->operations[operation_index(request->parts[i].op_num)].parts++;
        add_operation(summary, &request->parts[i]);
    }
}

/* ---- Describing ---- */

static void describe_span(const LogSummary *summary, Buffer *out)
{
    if (summary->last_us == 0) {
        buffer_printf(out, "Time span: unknown\n");
        return;
    }
    double seconds = (double)(summary->last_us - summary->first_us) / 1e6;
    buffer_printf(out, "Time span: %.3f s, from ", seconds);
    time_append_text(out, summary->first_us);
    buffer_printf(out, " to ");
    time_append_text(out, summary->last_us);
    if (seconds > 0)
        buffer_printf(out, "; %.1f requests/s", (double)summary->requests / seconds);
    buffer_printf(out, "\n");
}

static void describe_operation(const char *name, const OperationSummary *operation,
                               uint64_t all_requests, Buffer *out)
{
    static const double LEVELS[] = {50, 99, 100};
    buffer_printf(out, "  %-18s %10" PRIu64 " %6.1f%% %10" PRIu64 " %9" PRIu64, name,
                  operation->requests, 100.0 * (double)operation->requests / (double)all_requests,
                  operation->parts, operation->failed);
    for (size_t i = 0; i < COUNT_OF(LEVELS) && operation->latency.total; i++)
        buffer_printf(out, " %9.3f",
                      (double)histogram_percentile_us(&operation->latency, LEVELS[i]) / 1000);
    buffer_printf(out, "\n");
}

static int compare_by_use(const void *left, const void *right)
{
    const OperationSummary *a = left, *b = right;
    if (a->requests != b->requests)
        return a->requests < b->requests ? 1 : -1;
    return a->opcode - b->opcode;
}

static void describe_operations(LogSummary *summary, Buffer *out)
{
    qsort(summary->operations, COUNT_OF(summary->operations), sizeof(OperationSummary),
          compare_by_use);
    buffer_printf(out,
                  "\nOperations, with recorded latency:\n  %-18s %10s %7s %10s %9s %9s %9s %9s\n",
                  "", "requests", "share", "in multis", "failed", "p50 ms", "p99 ms", "max ms");
    OperationSummary all = {.requests = summary->requests, .parts = summary->parts};
    for (size_t i = 0; i < COUNT_OF(summary->operations); i++) {
        const OperationSummary *operation = &summary->operations[i];
        if (operation->requests || operation->parts)
            describe_operation(opcode_name(operation->opcode), operation, summary->requests, out);
        all.failed += operation->failed;
        histogram_add(&all.latency, &operation->latency);
    }
    describe_operation("all", &all, summary->requests, out);
    histogram_free(&all.latency);
}

static void describe_errors(const LogSummary *summary, Buffer *out)
{
    const char *separator = "";
    buffer_printf(out, "\nRecorded errors: ");
    for (size_t i = 0; i < ERROR_CODE_COUNT; i++) {
        if (summary->errors[i]) {
            buffer_printf(out, "%s%s %" PRIu64, separator, error_code_name_at(i),
                          summary->errors[i]);
            separator = ", ";
        }
    }
    buffer_printf(out, "%s\nWithout a recorded result: %" PRIu64 "\n", separator[0] ? "" : "none",
                  summary->without_result);
}

static void describe_values(const Histogram *sizes, Buffer *out)
{
    if (sizes->total == 0)
        buffer_printf(out, "Value sizes: nothing is written\n");
    else
        buffer_printf(out,
                      "Value sizes of %" PRIu64
                      " creates and sets, in bytes: mean %.1f, p50 %" PRIu64 ", p99 %" PRIu64
                      ", max %" PRIu64 "\n",
                      sizes->total, histogram_mean_us(sizes), histogram_percentile_us(sizes, 50),
                      histogram_percentile_us(sizes, 99), sizes->max_us);
}

static void describe_prefixes(PrefixCounts *prefixes, Buffer *out)
{
    prefix_counts_sort(prefixes);
    buffer_printf(out, "\nBusiest path prefixes, in operations:\n");
    const PrefixCount *entry = prefixes->entries;
    for (size_t i = 0; entry && i < SHOWN_PREFIXES; i++, entry = entry->hh.next) {
        buffer_printf(out, "  %10" PRIu64 "  ", entry->count);
        text_append_printable(
            out, (Bytes){entry->text, entry->hh.keylen < 200 ? entry->hh.keylen : 200});
        buffer_printf(out, "\n");
    }
}

void log_summary_describe(LogSummary *summary, Buffer *out)
{
    buffer_printf(out,
                  "Requests: %" PRIu64 ", and %" PRIu64 " sub-requests in multis\nSessions: %u\n",
                  summary->requests, summary->parts, HASH_COUNT(summary->sessions));
    if (summary->requests == 0)
        return;
    describe_span(summary, out);
    describe_operations(summary, out);
    describe_errors(summary, out);
    buffer_printf(out, "Watches set: %" PRIu64 "\n", summary->watches);
    describe_values(&summary->value_bytes, out);
    describe_prefixes(&summary->prefixes, out);
}
