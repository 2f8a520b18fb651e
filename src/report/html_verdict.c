#include "report/html_verdict.h"

#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "report/findings.h"
#include "report/summary.h"

static const struct {
    const char *name;
    double percent;
} LEVELS[] = {
    {"p50 latency", 50}, {"p99 latency", 99}, {"p99.9 latency", 99.9}, {"Max latency", 100}};

typedef struct {
    uint64_t succeeded, failed;
    double rate;                         /* NAN if nothing was measured */
    double latency_ms[COUNT_OF(LEVELS)]; /* NAN without a success */
} Headline;

static Headline headline_of(const Result *result)
{
    Series all = tally_select(&result->tally, ALL_KINDS, ALL_ENDPOINTS);
    Headline headline = {.succeeded = all.latency.total,
                         .failed = all.errors,
                         .rate = result->duration_ns
                                     ? rate_per_second(all.latency.total, result->duration_ns)
                                     : NAN};
    for (size_t i = 0; i < COUNT_OF(LEVELS); i++)
        headline.latency_ms[i] =
            all.latency.total ? histogram_percentile_ms(&all.latency, LEVELS[i].percent) : NAN;
    series_free(&all);
    return headline;
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* ---- The verdict ---- */

typedef struct {
    Tone tone;
    const char *word;
} Verdict;

/* Only a threshold can be passed: a run without one has merely ended. */
static Verdict verdict_of(const Result *result)
{
    if (result->status == RUN_FAILED)
        return (Verdict){TONE_BAD, "Run failed"};
    if (result->status == RUN_INTERRUPTED)
        return (Verdict){TONE_WARNING, "Interrupted"};
    if (result->search && !search_best(result->search))
        return (Verdict){TONE_BAD, "No rate found"};
    if (result_missed_thresholds(result))
        return (Verdict){TONE_BAD, "Threshold missed"};
    if (result->search)
        return (Verdict){TONE_GOOD, "Rate found"};
    return result->threshold_count ? (Verdict){TONE_GOOD, "Passed"}
                                   : (Verdict){TONE_PLAIN, "Completed"};
}

static void describe_ending(Buffer *out, const Result *result)
{
    size_t missed = result_missed_thresholds(result), count = result->threshold_count;
    if (result->status == RUN_FAILED)
        buffer_printf(out, "%s", result->failure);
    else if (result->status == RUN_INTERRUPTED)
        buffer_printf(out, "A signal stopped the run before its limit.");
    else if (result->search)
        findings_describe_search(out, result);
    else if (count)
        buffer_printf(out, "The run completed, and %s %zu of %zu threshold%s.",
                      missed ? "missed" : "met", missed ? missed : count, count, plural(count));
    else if (result->shard.threshold_count)
        buffer_printf(out, "One shard alone has no pass or fail.");
    else
        buffer_printf(out, "No threshold was set, so there is no pass or fail.");
}

static void describe_step_shown(Buffer *out, const Result *result)
{
    if (!result->search)
        return;
    if (result->status != RUN_COMPLETED) {
        findings_describe_search(out, result);
        buffer_put_u8(out, ' ');
    }
    buffer_printf(out, "Outside the section on the search, the figures are of its %s step.",
                  search_best(result->search) ? "best" : "last");
}

static void describe_outages(Buffer *out, const Result *result)
{
    const OutageLog *log = &result->outages;
    if (log->count == 0)
        return;
    double seconds = 0;
    for (size_t i = 0; i < log->count; i++)
        seconds += clock_seconds(log->items[i].duration_ns);
    buffer_printf(out, "%zu outage%s: no service for %s%s.", log->count, plural(log->count),
                  units_time(1000 * seconds).text, log->count > 1 ? " in all" : "");
    if (!log->items[log->count - 1].recovered)
        buffer_printf(out, " Service had not returned when the run ended.");
}

static void describe_failures(Buffer *out, const Result *result)
{
    Headline headline = headline_of(result);
    if (headline.failed)
        buffer_printf(out, "%s request%s failed, and so %s in no percentile.",
                      units_count(headline.failed).text, plural(headline.failed),
                      headline.failed == 1 ? "is" : "are");
    else if (headline.succeeded == 0)
        buffer_printf(out, "No request was measured.");
}

static void describe_mismatches(Buffer *out, const Result *result)
{
    const ReplayResult *replay = result->replay;
    if (replay && replay->unexpected)
        buffer_printf(out, "%s of %s checked results differed from the recording.",
                      units_count(replay->unexpected).text, units_count(replay->checked).text);
}

static void add_sentences(Buffer *out, const Result *result, const char *classes,
                          void (*describe)(Buffer *, const Result *))
{
    Buffer text = {0};
    describe(&text, result);
    html_element(out, "p", classes, buffer_text(&text));
    buffer_free(&text);
}

static void add_banner(Buffer *out, const HtmlPage *page, size_t index)
{
    const Result *result = html_page_result(page, index);
    Verdict verdict = verdict_of(result);
    char classes[32];
    snprintf(classes, sizeof classes, "verdict %s", html_tone_class(verdict.tone));
    buffer_printf(out, "<div class=\"cards wide\">");
    html_page_open_card(out, page, index, verdict.word, classes);
    add_sentences(out, result, "", describe_ending);
    add_sentences(out, result, "note", describe_step_shown);
    add_sentences(out, result, "note", findings_describe_shards);
    add_sentences(out, result, "caution", describe_outages);
    add_sentences(out, result, "caution", describe_failures);
    add_sentences(out, result, "caution", describe_mismatches);
    add_sentences(out, result, "caution", findings_describe_overload);
    add_sentences(out, result, "caution", findings_describe_saturation);
    buffer_printf(out, "</div>\n");
    html_page_add_table(out, page, index, "Thresholds", "", summary_thresholds(result));
    buffer_printf(out, "</div>\n");
}

/* ---- Headline figures ---- */

static Figure rate_figure(double rate)
{
    return isnan(rate) ? units_rate(rate) : axis_figure(AXIS_RATE, rate);
}

static Figure load_of(const Result *result)
{
    Figure figure = {"closed loop"};
    if (result_is_open_loop(result))
        snprintf(figure.text, sizeof figure.text, "%.30s offered",
                 rate_figure(result->pacing.offered_rate).text);
    else if (result->replay && result->replay->speed > 0)
        snprintf(figure.text, sizeof figure.text, "replay at %g×", result->replay->speed);
    else if (result->replay)
        return (Figure){"replay, flat out"};
    return result->duration_ns ? figure : (Figure){"-"};
}

static void add_tile(Buffer *out, const char *name, Tone tone, Figure value, const char *remark)
{
    buffer_printf(out, "<div class=\"card\"><dt>%s</dt>", name);
    html_element(out, "dd", html_tone_class(tone), value.text);
    html_element(out, "dd", "note", remark);
    buffer_printf(out, "</div>\n");
}

static void add_tiles(Buffer *out, const Result *result)
{
    Headline headline = headline_of(result);
    if (headline.succeeded == 0 && headline.failed == 0)
        return;

    buffer_printf(out, "<dl class=\"tiles wide\">");
    add_tile(out, "Throughput", TONE_PLAIN, rate_figure(headline.rate), load_of(result).text);
    for (size_t i = 0; i < COUNT_OF(LEVELS); i++)
        add_tile(out, LEVELS[i].name, TONE_PLAIN, units_time(headline.latency_ms[i]),
                 result_is_paced(result) ? "from when it was due" : "from when it was sent");
    char remark[64];
    snprintf(remark, sizeof remark, "of %s",
             units_count(headline.succeeded + headline.failed).text);
    add_tile(out, "Failed requests", headline.failed ? TONE_BAD : TONE_PLAIN,
             units_count(headline.failed), remark);
    buffer_printf(out, "</dl>\n");
}

static void add_side_by_side(Buffer *out, const HtmlPage *page)
{
    Table table = table_start("Result|Verdict|Load|>Seconds|>Rate/s|>p50|>p99|>p99.9|>Max|>Failed");
    for (size_t i = 0; i < page->count; i++) {
        const Result *result = html_page_result(page, i);
        Headline headline = headline_of(result);
        table_toned_cell(&table, TONE_STRONG, page->labels[i].text);
        table_toned_cell(&table, verdict_of(result).tone, verdict_of(result).word);
        table_cell(&table, load_of(result).text);
        table_cell(&table, units_rate(clock_seconds(result->duration_ns)).text);
        table_cell(&table, units_rate(headline.rate).text);
        for (size_t level = 0; level < COUNT_OF(LEVELS); level++)
            table_cell(&table, units_time(headline.latency_ms[level]).text);
        table_toned_cell(&table, headline.failed ? TONE_BAD : TONE_PLAIN,
                         units_count(headline.failed).text);
    }
    buffer_printf(out, "<div class=\"card wide\"><header><h3>Side by side</h3></header>");
    html_table(out, &table, page->count, true);
    table_free(&table);
    buffer_printf(out, "</div>\n");
}

/* Beside other results, one needs a banner only if the table does not say it all. */
static bool has_news(const Result *result)
{
    Headline headline = headline_of(result);
    return result->status != RUN_COMPLETED || result->threshold_count || result->search ||
           result->shard.count || result->outages.count || headline.failed ||
           headline.succeeded == 0 || result->pacing.unsent || result->strain.is_saturated ||
           (result->replay && result->replay->unexpected);
}

void html_add_verdict(Buffer *out, const HtmlPage *page)
{
    if (page->count > 1)
        add_side_by_side(out, page);
    for (size_t i = 0; i < page->count; i++)
        if (page->count == 1 || has_news(html_page_result(page, i)))
            add_banner(out, page, i);
    if (page->count == 1)
        add_tiles(out, html_page_result(page, 0));
}
