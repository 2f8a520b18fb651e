#include "report/html/headline.h"

#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "report/run_verdict.h"

/* Six tiles fill a row, and a scenario needs four for its iterations and requests. */
enum { SCRIPT_TIMING_TILES = 2 };

static Figure percentile_figure(const Histogram *latency, double percent)
{
    return units_time(latency->total ? histogram_percentile_ms(latency, percent) : NAN);
}

static Figure rate_figure(uint64_t count, const Result *result)
{
    return result->duration_ns ? axis_figure(AXIS_RATE, rate_per_second(count, result->duration_ns))
                               : (Figure){"-"};
}

static Figure with_words(const char *before, Figure figure, const char *after)
{
    Figure phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.8s%.18s%.12s", before, figure.text, after);
    return phrase;
}

static Figure load_of(const Result *result)
{
    Figure figure = {"closed loop"};
    if (result_is_open_loop(result))
        figure = with_words("", axis_figure(AXIS_RATE, result->pacing.offered_rate), " offered");
    else if (result->replay && result->replay->speed > 0)
        snprintf(figure.text, sizeof figure.text, "replay at %g×", result->replay->speed);
    else if (result->replay)
        return (Figure){"replay, flat out"};
    return result->duration_ns ? figure : (Figure){"-"};
}

/* ---- Tiles ---- */

static void add_tile(Buffer *out, const char *name, Tone tone, Figure value, const char *remark)
{
    buffer_printf(out, "<div class=\"card\">");
    html_element(out, "dt", "", name);
    html_element(out, "dd", html_tone_class(tone), value.text);
    html_element(out, "dd", "note", remark);
    buffer_printf(out, "</div>\n");
}

static void add_rate_tile(Buffer *out, const Result *result, const char *name, const Series *series)
{
    const SearchStep *best = result->search ? search_best(result->search) : NULL;
    Figure achieved = rate_figure(series->latency.total, result);
    if (best)
        add_tile(out, "Highest rate", TONE_PLAIN, axis_figure(AXIS_RATE, best->offered_rate),
                 with_words("", axis_figure(AXIS_RATE, best->achieved_rate), " achieved").text);
    else
        add_tile(out, name, TONE_PLAIN, achieved, load_of(result).text);
}

static void add_failure_tile(Buffer *out, const char *name, const Series *series)
{
    add_tile(out, name, series->errors ? TONE_BAD : TONE_PLAIN, units_count(series->errors),
             with_words("of ", units_count(series->latency.total + series->errors), "").text);
}

static void add_fidelity_tile(Buffer *out, const ReplayResult *replay)
{
    add_tile(out, "Results as recorded", replay->unexpected ? TONE_WARNING : TONE_PLAIN,
             units_exact(replay_result_fidelity_percent(replay), "%"),
             with_words("of ", units_count(replay->checked), " checked").text);
}

static void add_request_tiles(Buffer *out, const Result *result, const Series *requests)
{
    const Histogram *latency = &requests->latency;
    const char *origin = result_is_paced(result) ? "from when it was due" : "from when it was sent";
    add_rate_tile(out, result, "Throughput", requests);
    add_tile(out, "p50 latency", TONE_PLAIN, percentile_figure(latency, 50), origin);
    add_tile(out, "p99 latency", TONE_PLAIN, percentile_figure(latency, 99), origin);
    if (!result->replay)
        add_tile(out, "p99.9 latency", TONE_PLAIN, percentile_figure(latency, 99.9), origin);
    add_tile(out, "Max latency", TONE_PLAIN, percentile_figure(latency, 100), origin);
    if (result->replay)
        add_fidelity_tile(out, result->replay);
    add_failure_tile(out, "Failed requests", requests);
}

static void add_timing_tile(Buffer *out, const char *name, const Histogram *timing)
{
    Buffer title = {0};
    buffer_printf(&title, "p99 %s", name);
    add_tile(out, buffer_text(&title), TONE_PLAIN, percentile_figure(timing, 99),
             with_words("p50 ", percentile_figure(timing, 50), "").text);
    buffer_free(&title);
}

static void add_scenario_tiles(Buffer *out, const Result *result, const Series *requests)
{
    const Series *iterations = &result->tally.iterations;
    const NamedFigures *timings = &result->tally.timings;
    add_rate_tile(out, result, "Iterations", iterations);
    add_timing_tile(out, ITERATION_NAME, &iterations->latency);
    for (size_t i = 0; i < timings->count && i < SCRIPT_TIMING_TILES; i++)
        add_timing_tile(out, timings->items[i].name, &timings->items[i].timing);
    if (timings->count == 0)
        add_tile(out, "p99.9 iteration", TONE_PLAIN, percentile_figure(&iterations->latency, 99.9),
                 "");
    if (timings->count < SCRIPT_TIMING_TILES)
        add_tile(out, "Max iteration", TONE_PLAIN, percentile_figure(&iterations->latency, 100),
                 "");
    add_tile(out, "Requests", TONE_PLAIN, rate_figure(requests->latency.total, result),
             with_words("p99 ", percentile_figure(&requests->latency, 99), "").text);
    add_failure_tile(out, "Failed iterations", iterations);
}

void html_add_tiles(Buffer *out, const Result *result)
{
    Series requests = tally_select(&result->tally, ALL_KINDS, ALL_ENDPOINTS);
    if (requests.latency.total || requests.errors || result->tally.iterations.latency.total) {
        buffer_printf(out, "<dl class=\"tiles wide\">");
        (result_is_scenario(result) ? add_scenario_tiles : add_request_tiles)(out, result,
                                                                              &requests);
        buffer_printf(out, "</dl>\n");
    }
    series_free(&requests);
}

/* ---- Several results ---- */

static void add_row(Table *table, const Result *result, const Series *series)
{
    static const double LEVELS[] = {50, 99, 99.9, 100};
    RunVerdict verdict = run_verdict_of(result);
    table_toned_cell(table, verdict.tone, verdict.word);
    table_cell(table, units_rate(result->duration_ns
                                     ? rate_per_second(series->latency.total, result->duration_ns)
                                     : NAN)
                          .text);
    for (size_t i = 0; i < COUNT_OF(LEVELS); i++)
        table_cell(table, percentile_figure(&series->latency, LEVELS[i]).text);
    table_toned_cell(table, series->errors ? TONE_BAD : TONE_PLAIN,
                     units_count(series->errors).text);
}

void html_add_side_by_side(Buffer *out, const HtmlPage *page)
{
    bool are_scenarios = true;
    for (size_t i = 0; i < page->count; i++)
        are_scenarios &= result_is_scenario(html_page_result(page, i));
    Table table =
        table_start(are_scenarios ? "Result|Verdict|>Iterations/s|>p50|>p99|>p99.9|>Max|>Failed"
                                  : "Result|Verdict|>Requests/s|>p50|>p99|>p99.9|>Max|>Failed");
    for (size_t i = 0; i < page->count; i++) {
        const Result *result = html_page_result(page, i);
        Series requests = tally_select(&result->tally, ALL_KINDS, ALL_ENDPOINTS);
        table_toned_cell(&table, TONE_STRONG, page->labels[i].text);
        add_row(&table, result, are_scenarios ? &result->tally.iterations : &requests);
        series_free(&requests);
    }
    html_page_add_overview(out, "Side by side", table);
}
