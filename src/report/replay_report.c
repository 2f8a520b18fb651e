#include "report/replay_report.h"

#include <inttypes.h>

#include "base/text.h"
#include "report/findings.h"

static void append_total(Buffer *out, const char *name, const Tally *tally, unsigned kinds)
{
    Series series = tally_select(tally, kinds, ALL_ENDPOINTS);
    uint64_t total = series.latency.total + series.unexpected_failures,
             unexpected = series.unexpected + series.unexpected_failures;
    buffer_printf(out,
                  "%s requests: %" PRIu64 " total, %" PRIu64 " with unexpected results (%.4g%%)\n",
                  name, total, unexpected, total ? 100.0 * (double)unexpected / (double)total : 0);
    series_free(&series);
}

void replay_report_totals(Buffer *out, const Tally *tally)
{
    append_total(out, "Write", tally, WRITE_KINDS);
    append_total(out, "Read", tally, READ_KINDS);
}

static void append_mismatches(Buffer *out, const ReplayResult *replay)
{
    if (replay->unexpected == 0)
        return;
    buffer_printf(out, "Unexpected results:\n");
    for (MismatchCount sort = {0}; replay_result_next_mismatch(replay, &sort);)
        buffer_printf(out, "  %s: recorded %s, replayed %s: %" PRIu64 "\n", op_kind_name(sort.kind),
                      sort.recorded, sort.replayed, sort.count);
    buffer_printf(out, "For example:\n");
    for (const MismatchExample *example = replay->examples;
         example < replay->examples + replay->example_count; example++) {
        buffer_printf(out, "  row %" PRIu64 ": %s ", example->row_number,
                      op_kind_name(example->kind));
        text_append_printable(out, bytes_of(example->path));
        buffer_printf(out, ": recorded %s, replayed %s\n",
                      findings_name_code(example->recorded).text,
                      findings_name_code(example->replayed).text);
    }
}

static void append_latencies(Buffer *out, const Result *result)
{
    const char *title = result->replay->speed > 0
                            ? "\nLatency, recorded and replayed (from the planned moment):\n"
                            : "\nLatency, recorded and replayed (flat out, so with queueing):\n";
    for (OpKind kind = 0; kind < KIND_COUNT; kind++) {
        const Histogram *recorded = &result->replay->recorded_latency[kind];
        if (recorded->total == 0)
            continue;
        Series replayed = tally_select(&result->tally, 1U << kind, ALL_ENDPOINTS);
        buffer_printf(
            out, "%s  %s: p50 %g and %g ms, p99 %g and %g ms\n", title, op_kind_name(kind),
            histogram_percentile_ms(recorded, 50), histogram_percentile_ms(&replayed.latency, 50),
            histogram_percentile_ms(recorded, 99), histogram_percentile_ms(&replayed.latency, 99));
        title = "";
        series_free(&replayed);
    }
}

void replay_report_details(Buffer *out, const Result *result)
{
    const ReplayResult *replay = result->replay;
    append_latencies(out, result);
    buffer_printf(out,
                  "\nReplayed %" PRIu64 " of %" PRIu64 " requests; skipped: %" PRIu64
                  "; substituted: %" PRIu64 "; repairs: %" PRIu64 "\n",
                  replay->requests, replay_result_planned(replay), replay_result_skipped(replay),
                  replay->substituted, replay->repairs);
    if (replay->checked)
        buffer_printf(out, "Results as recorded: %" PRIu64 " of %" PRIu64 " checked (%.2f%%)\n",
                      replay->checked - replay->unexpected, replay->checked,
                      replay_result_fidelity_percent(replay));
    append_mismatches(out, replay);
}
