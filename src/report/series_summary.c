#include "report/series_summary.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "base/memory.h"
#include "console/units.h"
#include "report/result_columns.h"

/* ---- One run ---- */

static const char *unit_of(const Result *result)
{
    return result_is_scenario(result) ? "iterations" : "requests";
}

static SeriesRun figures_of(const Result *result)
{
    Series requests = tally_select(&result->tally, ALL_KINDS, ALL_ENDPOINTS);
    const Series *series = result_is_scenario(result) ? &result->tally.iterations : &requests;
    const Histogram *latency = &series->latency;
    const SearchStep *best = result->search ? search_best(result->search) : NULL;
    uint64_t ended = latency->total + series->errors;
    SeriesRun run = {
        result->series.round,
        {[SERIES_RATE] =
             best ? best->offered_rate : rate_per_second(latency->total, result->duration_ns),
         [SERIES_P50_MS] = latency->total ? histogram_percentile_ms(latency, 50) : NAN,
         [SERIES_P99_MS] = latency->total ? histogram_percentile_ms(latency, 99) : NAN,
         [SERIES_P999_MS] = latency->total ? histogram_percentile_ms(latency, 99.9) : NAN,
         [SERIES_ERROR_PERCENT] =
             ended ? 100.0 * (double)series_all_errors(series) / (double)ended : NAN,
         [SERIES_FIDELITY_PERCENT] =
             result->replay ? replay_result_fidelity_percent(result->replay) : NAN},
        result_shows_saturation(result) || result->pauses.count};
    series_free(&requests);
    return run;
}

static bool counts(const Result *result)
{
    return result->status == RUN_COMPLETED && (!result->search || search_best(result->search));
}

static void add_once(PathList *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (bytes_equal(path_list_get(list, i), bytes_of(text)))
            return;
    path_list_add(list, bytes_of(text));
}

static void add_notes(PathList *notes, const Result *result)
{
    bool is_completed = result->status == RUN_COMPLETED, has_outage = result->outages.count;
    for (size_t i = 0; i < result->endpoint_outages.count; i++)
        has_outage |= result->endpoint_outages.logs[i].count > 0;
    const struct {
        bool holds;
        const char *text;
    } NOTES[] = {{!is_completed, RUN_STATUS_NAMES[result->status]},
                 {is_completed && !counts(result), "no rate passed"},
                 {result->verification.is_present && verification_is_missed(&result->verification),
                  "verification not passed"},
                 {result->scenario.violations > 0, "invariant broken"},
                 {is_completed && result_missed_thresholds(result), "threshold missed"},
                 {result->suspects_data_loss, "data lost?"},
                 {has_outage, "outage"},
                 {is_completed && result_accounting(result).unsent, "fell behind"},
                 {result_shows_saturation(result), "client saturated"},
                 {result->pauses.count > 0, "client paused"}};
    for (size_t i = 0; i < COUNT_OF(NOTES); i++)
        if (NOTES[i].holds)
            add_once(notes, NOTES[i].text);
}

static void join(Buffer *out, const PathList *phrases)
{
    for (size_t i = 0; i < phrases->count; i++)
        buffer_printf(out, "%s%.*s", out->size ? ", " : "", BYTES_SHOWN(path_list_get(phrases, i)));
}

static bool is_seed(const char *key)
{
    const char *dot = strrchr(key, '.');
    return strcasecmp(dot ? dot + 1 : key, "seed") == 0;
}

static void describe_values(Buffer *out, json_object *values, bool skips_seeds)
{
    const char *separator = "";
    json_object_iter entry;
    json_object_object_foreachC(values, entry)
    {
        if (skips_seeds && is_seed(entry.key))
            continue;
        buffer_printf(out, "%s%s=%s", separator, entry.key,
                      entry.val ? json_object_get_string(entry.val) : "");
        separator = ", ";
    }
}

void series_describe_values(Buffer *out, json_object *values)
{
    describe_values(out, values, false);
}

void series_describe_values_but_seeds(Buffer *out, json_object *values)
{
    describe_values(out, values, true);
}

void series_describe_run(Buffer *out, const Result *result)
{
    SeriesRun run = figures_of(result);
    PathList notes = {0};
    add_notes(&notes, result);
    if (counts(result))
        buffer_printf(out, "%s %s/s, p50 %s, p99 %s", units_rate(run.figures[SERIES_RATE]).text,
                      unit_of(result), units_time(run.figures[SERIES_P50_MS]).text,
                      units_time(run.figures[SERIES_P99_MS]).text);
    if (counts(result) && run.figures[SERIES_ERROR_PERCENT] > 0)
        buffer_printf(out, ", %.3g%% errors", run.figures[SERIES_ERROR_PERCENT]);
    join(out, &notes);
    path_list_free(&notes);
}

/* ---- Grouping ---- */

static bool read_values(SeriesSummary *summary, json_object *object, const char **values)
{
    size_t count = object ? (size_t)json_object_object_length(object) : 0, index = 0;
    bool is_first = summary->row_count == 0;
    if (count > MAX_SERIES_KEYS || (!is_first && count != summary->key_count))
        return false;
    summary->key_count = count;
    if (count == 0)
        return true;
    json_object_iter entry;
    json_object_object_foreachC(object, entry)
    {
        if (is_first)
            summary->keys[index] = arena_copy(&summary->arena, bytes_of(entry.key));
        else if (strcmp(summary->keys[index], entry.key) != 0)
            return false;
        values[index++] = entry.val ? json_object_get_string(entry.val) : "";
    }
    return true;
}

static SeriesRow *row_of(SeriesSummary *summary, const char *const *values)
{
    for (SeriesRow *row = summary->rows; row && row < summary->rows + summary->row_count; row++) {
        size_t same = 0;
        while (same < summary->key_count && strcmp(row->values[same], values[same]) == 0)
            same++;
        if (same == summary->key_count)
            return row;
    }
    summary->rows = memory_grow(summary->rows, &summary->capacity, summary->row_count + 1,
                                sizeof *summary->rows);
    SeriesRow *row = &summary->rows[summary->row_count++];
    *row = (SeriesRow){0};
    for (size_t i = 0; i < summary->key_count; i++)
        row->values[i] = arena_copy(&summary->arena, bytes_of(values[i]));
    return row;
}

static const char *load_of(const Result *result)
{
    if (result->name && result->name[0])
        return result->name;
    if (result->replay)
        return result->replay->inputs.count ? result->replay->inputs.items[0].name : "a replay";
    return result_is_scenario(result) ? result->scenario.name : "generated load";
}

bool series_summary_add(SeriesSummary *summary, const Result *result)
{
    const char *values[MAX_SERIES_KEYS];
    for (size_t i = 0; i < MAX_SERIES_KEYS; i++)
        values[i] = "";
    if (result->series.round == 0 || !read_values(summary, result->series.values, values))
        return false;
    if (summary->row_count == 0)
        summary->token = result->series.token;
    if (result->series.token != summary->token)
        return false;
    if (summary->row_count == 0 || result->timestamp_ms < summary->timestamp_ms)
        summary->timestamp_ms = result->timestamp_ms;
    SeriesRow *row = row_of(summary, values);
    if (result->series.round <= row->last_round)
        return false;
    row->last_round = result->series.round;
    row->unit = unit_of(result);
    row->begun_count++;
    add_notes(&row->notes, result);
    add_once(&summary->loads, load_of(result));
    for (size_t i = 0; i < result->endpoint_count; i++)
        add_once(&summary->hosts, result->endpoints[i].host);
    result_add_servers(&summary->servers, result);
    summary->is_search |= result->search != NULL;
    if (counts(result)) {
        row->runs = memory_grow(row->runs, &row->capacity, row->run_count + 1, sizeof *row->runs);
        row->runs[row->run_count++] = figures_of(result);
    }
    return true;
}

void series_summary_free(SeriesSummary *summary)
{
    for (size_t i = 0; i < summary->row_count; i++) {
        free(summary->rows[i].runs);
        path_list_free(&summary->rows[i].notes);
    }
    free(summary->rows);
    path_list_free(&summary->loads);
    path_list_free(&summary->hosts);
    path_list_free(&summary->servers);
    arena_free(&summary->arena);
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

SeriesSpread series_row_spread(const SeriesRow *row, SeriesFigure figure)
{
    double *values = memory_zeroed(row->run_count + 1, sizeof *values);
    size_t count = 0;
    for (size_t i = 0; i < row->run_count; i++)
        if (!isnan(row->runs[i].figures[figure]))
            values[count++] = row->runs[i].figures[figure];
    qsort(values, count, sizeof *values, by_value);
    SeriesSpread spread = {NAN, NAN, NAN};
    if (count)
        spread = (SeriesSpread){(values[(count - 1) / 2] + values[count / 2]) / 2, values[0],
                                values[count - 1]};
    free(values);
    return spread;
}

/* ---- The table ---- */

static bool has_one_unit(const SeriesSummary *summary)
{
    for (size_t i = 1; i < summary->row_count; i++)
        if (strcmp(summary->rows[i].unit, summary->rows[0].unit) != 0)
            return false;
    return true;
}

const char *series_summary_unit(const SeriesSummary *summary)
{
    return summary->row_count && has_one_unit(summary) ? summary->rows[0].unit
                                                       : "requests or iterations";
}

void series_summary_describe(Buffer *out, const SeriesSummary *summary)
{
    size_t most_runs = 0;
    for (size_t i = 0; i < summary->row_count; i++)
        most_runs = summary->rows[i].run_count > most_runs ? summary->rows[i].run_count : most_runs;
    buffer_printf(out, "Rates and latencies are of %s%s. %s", series_summary_unit(summary),
                  summary->is_search ? ", at the highest rate that a search passed" : "",
                  most_runs > 1
                      ? "Each is the median of the completed runs, and a range goes from "
                        "the lowest run to the highest. Errors are those of the worst run."
                      : "Each rests on one run, so their scatter is unknown; --repeat makes more.");
}

static void add_with_range(Table *table, const SeriesRow *row, SeriesFigure figure,
                           Figure (*show)(double))
{
    SeriesSpread spread = series_row_spread(row, figure);
    table_cell(table, show(spread.median).text);
    char *range = memory_format("%s to %s", show(spread.least).text, show(spread.most).text);
    table_cell(table, row->run_count > 1 && !isnan(spread.median) ? range : "");
    free(range);
}

static void add_row(Table *table, const SeriesSummary *summary, const SeriesRow *row)
{
    Buffer cell = {0};
    for (size_t i = 0; i < summary->key_count; i++)
        table_cell(table, row->values[i]);
    buffer_printf(&cell, "%zu", row->run_count);
    if (row->run_count < row->begun_count)
        buffer_printf(&cell, " of %zu", row->begun_count);
    table_cell(table, buffer_text(&cell));
    table_cell(table, has_one_unit(summary) ? "" : row->unit);
    add_with_range(table, row, SERIES_RATE, units_rate);
    table_cell(table, units_time(series_row_spread(row, SERIES_P50_MS).median).text);
    add_with_range(table, row, SERIES_P99_MS, units_time);
    table_cell(table, units_time(series_row_spread(row, SERIES_P999_MS).median).text);
    double errors = series_row_spread(row, SERIES_ERROR_PERCENT).most,
           fidelity = series_row_spread(row, SERIES_FIDELITY_PERCENT).least;
    cell.size = 0;
    buffer_printf(&cell, "%.3g%%", errors);
    table_toned_cell(table, errors > 0 ? TONE_BAD : TONE_PLAIN,
                     isnan(errors) ? "-" : buffer_text(&cell));
    table_cell(table, isnan(fidelity) ? "" : units_exact(fidelity, "%").text);
    cell.size = 0;
    join(&cell, &row->notes);
    table_toned_cell(table, TONE_WARNING, buffer_text(&cell));
    buffer_free(&cell);
}

Table series_summary_table(const SeriesSummary *summary)
{
    Buffer titles = {0};
    for (size_t i = 0; i < summary->key_count; i++) {
        size_t start = titles.size;
        buffer_printf(&titles, "%.200s|", summary->keys[i]);
        for (size_t at = start; at + 1 < titles.size; at++) /* a saved key may hold anything */
            titles.data[at] = titles.data[at] == '|' ? '_' : titles.data[at];
    }
    buffer_printf(&titles, ">Runs|Of|>Per second|>Range|>p50|>p99|>Range|>p99.9|>Errors|"
                           ">As recorded|Notes");
    Table table = table_start(buffer_text(&titles));
    buffer_free(&titles);
    for (size_t i = 0; i < summary->row_count; i++)
        add_row(&table, summary, &summary->rows[i]);
    return table;
}

void series_summary_text(Buffer *out, Terminal terminal, const SeriesSummary *summary)
{
    Table table = series_summary_table(summary);
    table_finish_as_text(&table, terminal, out);
    Buffer sentence = {0};
    series_summary_describe(&sentence, summary);
    buffer_put_u8(out, '\n');
    terminal_paragraph(out, terminal, TONE_PLAIN, buffer_text(&sentence));
    buffer_free(&sentence);
}
