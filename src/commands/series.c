#include "commands/series.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "commands/compare.h"
#include "commands/series_points.h"
#include "compare/regression.h"
#include "console/log.h"
#include "console/units.h"
#include "report/formats/format.h"
#include "report/series_summary.h"
#include "run/job_plan_text.h"
#include "run/run.h"
#include "run/series_check.h"
#include "run/series_folder.h"

typedef struct {
    const SeriesRequest *request;
    SeriesPlan plan;
    SeriesFolder folder;
    SeriesPoints points;
    SeriesSummary summary;
    char **files;       /* of each run in its turn; NULL if it measured nothing */
    size_t begun_count; /* of runs */
    size_t run_count;
    size_t counts_by_outcome[OUTCOME_MISSED + 1];
    Error first_errors[OUTCOME_MISSED + 1];
    int64_t overhead_ns; /* by which the last point that was new took longer than planned */
    uint64_t seed, token;
    bool is_abandoned;
} SeriesState;

/* ---- One run ---- */

/* From how long each point last took. 0 while there is nothing to go by. */
static double seconds_left(const SeriesState *series)
{
    const SeriesPoints *points = &series->points;
    double known_ns = 0, known_count = 0, left_ns = 0;
    for (size_t i = 0; i < points->count; i++) {
        known_ns += (double)points->items[i].expected_ns;
        known_count += points->items[i].expected_ns > 0;
    }
    for (size_t run = series->begun_count; run < series->run_count && known_count && points->count;
         run++) {
        int64_t expected_ns = points->items[run % points->count].expected_ns;
        if (expected_ns && run % points->count >= series->begun_count)
            expected_ns += series->overhead_ns;
        left_ns += expected_ns ? (double)expected_ns : known_ns / known_count;
    }
    return left_ns / (double)NS_PER_SECOND;
}

static void announce_run(const SeriesState *series, SeriesPlace place)
{
    Buffer line = {0};
    buffer_printf(&line, "Run %zu of %zu", series->begun_count + 1, series->run_count);
    if (series->plan.round_count > 1 && series->points.count > 1)
        buffer_printf(&line, ", round %" PRIu64, place.round);
    if (json_object_object_length(place.values))
        buffer_printf(&line, ": ");
    series_describe_values(&line, place.values);
    double seconds = seconds_left(series);
    if (seconds >= 1)
        buffer_printf(&line, " (about %s left)", units_clock(seconds).text);
    log_line("%s", buffer_text(&line));
    buffer_free(&line);
}

static Outcome run_point(SeriesState *series, SeriesPlace place, const char *path, Error *error)
{
    size_t index = series->begun_count % series->points.count;
    const PointFacts *facts = &series->points.items[index];
    SeriesPoint point = series_plan_point(&series->plan, index);
    char seed[24];
    /* Where nodes outlive a run, the same seed would find all their names taken. */
    snprintf(seed, sizeof seed, "%" PRIu64,
             series->seed + (facts->leaves_nodes ? series->begun_count / 2 : 0));
    if (series->plan.flags.against && !facts->has_given_seed)
        point.items[point.count++] =
            (Assignment){.flag = "--against", .key = "seed", .value = seed};
    const SeriesRequest *request = series->request;
    Config *config = request->make_config(request->context, point.items, point.count);
    RunFlags flags = request->run.flags;
    flags.series = place;
    Job job;
    Outcome outcome = OUTCOME_BAD_INPUT;
    if (job_read(&job, config, flags, error) && job_plan(&job, error)) {
        job.output = (Output){.path = path};
        bool is_first = series->begun_count == 0;
        if (is_first)
            job_print_plan(&job);
        announce_run(series, place);
        if (!is_first && ((place.round == 1 && facts->has_new_places) ||
                          (flags.no_cleanup && job.private_root[0])))
            job_print_plan(&job);
        outcome = run_job(&job, error);
    }
    job_free(&job);
    config_destroy(config);
    return outcome;
}

/* From the file, so that `report` later makes the very same table. */
static bool take_result(SeriesState *series, const char *path)
{
    SavedResults saved = {0};
    bool has_measured = false;
    if (saved_results_load(&saved, &path, 1, &(Error){""})) {
        const Result *result = &saved.items[0].result;
        series_summary_add(&series->summary, result);
        has_measured = !result_is_empty(result);
        Buffer line = {0};
        series_describe_run(&line, result);
        if (has_measured)
            log_line("  %s", buffer_text(&line));
        buffer_free(&line);
    }
    saved_results_free(&saved);
    return has_measured;
}

/* Nothing can come of the rest if a whole first round, or one of two services, gives nothing. */
static bool is_hopeless(const SeriesState *series)
{
    size_t side_count = series->plan.flags.against ? 2 : 1, last = series->begun_count - 1;
    if (last >= series->points.count || last + side_count < series->points.count)
        return false; /* it was not its side's last run of the first round */
    for (size_t run = last % side_count; run <= last; run += side_count)
        if (series->files[run])
            return false;
    return true;
}

static void run_next(SeriesState *series)
{
    PointFacts *facts = &series->points.items[series->begun_count % series->points.count];
    SeriesPlace place = {series->begun_count / series->points.count + 1, facts->values,
                         series->token};
    char *path = series_folder_next_file(&series->folder, place);
    int64_t start_ns = clock_now_ns();
    Error error;
    Outcome outcome = run_point(series, place, path, &error);
    bool has_measured = take_result(series, path);
    /* Such as a log that cannot be read, which all points have in common. */
    series->is_abandoned = outcome == OUTCOME_BAD_INPUT && series->begun_count == 0;
    if (outcome == OUTCOME_BAD_INPUT && !series->is_abandoned)
        outcome = OUTCOME_FAILED;
    if (outcome != OUTCOME_OK && !series->is_abandoned)
        log_line("  %s%s", outcome == OUTCOME_MISSED ? "" : "The run failed: ", error.text);
    if (series->counts_by_outcome[outcome]++ == 0 && outcome != OUTCOME_OK)
        series->first_errors[outcome] = error;
    if (has_measured) {
        int64_t taken_ns = clock_now_ns() - start_ns;
        if (place.round == 1 && facts->expected_ns)
            series->overhead_ns = clock_later(0, taken_ns - facts->expected_ns);
        facts->expected_ns = taken_ns;
        series->files[series->begun_count] = path;
    } else {
        free(path);
    }
    series->begun_count++;
    series->is_abandoned |= is_hopeless(series);
}

/* ---- The answer ---- */

static Outcome compare_pair(const SeriesState *series, size_t base_point, const char *html_path,
                            Error *error)
{
    const char **paths[2];
    size_t counts[2] = {0};
    for (size_t side = 0; side < 2; side++) {
        paths[side] = memory_zeroed(series->plan.round_count, sizeof(char *));
        for (size_t run = base_point + side; run < series->run_count; run += series->points.count)
            if (series->files[run])
                paths[side][counts[side]++] = series->files[run];
    }
    const SeriesRequest *request = series->request;
    Outcome outcome = OUTCOME_OK;
    if (counts[0] && counts[1])
        outcome = compare_results((CompareRequest){paths[0], counts[0], paths[1], counts[1],
                                                   request->max_regression, request->run.is_strict,
                                                   request->format, html_path},
                                  error);
    else
        log_line("There is nothing to compare: a side has no result");
    free(paths[0]);
    free(paths[1]);
    return outcome;
}

static Outcome compare_each_pair(const SeriesState *series, Error *error)
{
    Outcome worst = OUTCOME_OK;
    for (size_t point = 0; point < series->points.count; point += 2) {
        Buffer name = {0}, heading = {0};
        series_describe_values(&name, series->points.items[point].values);
        name.size -= strlen(", " SIDE_KEY "=" BASE_SIDE);
        buffer_put_u8(&heading, '\n');
        terminal_paragraph(&heading, terminal_of(STDOUT_FILENO), TONE_STRONG, buffer_text(&name));
        Error cause;
        Outcome outcome = log_data(buffer_bytes(&heading), &cause)
                              ? compare_pair(series, point, NULL, &cause)
                              : OUTCOME_FAILED;
        if (outcome > worst)
            error_set(error, "at %.200s: %s", buffer_text(&name), cause.text);
        worst = outcome > worst ? outcome : worst;
        buffer_free(&name);
        buffer_free(&heading);
    }
    return worst;
}

static bool show_summary(const SeriesState *series, Error *error)
{
    Buffer text = {0};
    series_summary_text(&text, terminal_of(STDOUT_FILENO), &series->summary);
    const char *page = series->points.html_path;
    bool ok = (page && strcmp(page, "-") == 0) || log_data(buffer_bytes(&text), error);
    buffer_free(&text);
    return (!page || (output_check_page_flag(page, NULL, 0, error) &&
                      output_write_series_page(page, &series->summary, error))) &&
           ok;
}

static Outcome answer(const SeriesState *series, Error *error)
{
    bool has_measured = false;
    for (size_t i = 0; i < series->begun_count; i++)
        has_measured |= series->files[i] != NULL;
    if (!has_measured)
        return OUTCOME_OK;
    log_line("The results are in %s", series->folder.path);
    log_line("%s", "");
    if (series->plan.flags.against && series->points.count == 2)
        return compare_pair(series, 0, series->points.html_path, error);
    if (!show_summary(series, error))
        return OUTCOME_FAILED;
    return series->plan.flags.against ? compare_each_pair(series, error) : OUTCOME_OK;
}

/* `outcome` and `error` are the answer's. A gate never passes on a part of its runs. */
static Outcome conclude(const SeriesState *series, Outcome outcome, Error *error)
{
    static const Outcome WORST_FIRST[] = {OUTCOME_BAD_INPUT, OUTCOME_MISSED, OUTCOME_FAILED};
    for (size_t i = 0; i < COUNT_OF(WORST_FIRST); i++) {
        Outcome worst = WORST_FIRST[i];
        if (outcome == worst)
            return outcome;
        if (series->counts_by_outcome[worst] == 0)
            continue;
        *error = series->first_errors[worst];
        if (worst != OUTCOME_BAD_INPUT)
            error_prefix(error, "%zu of %zu runs %s; the first", series->counts_by_outcome[worst],
                         series->begun_count, worst == OUTCOME_MISSED ? "did not pass" : "failed");
        return worst;
    }
    bool is_whole =
        series->begun_count == series->run_count && series->files[series->run_count - 1];
    if (is_whole || !(series->request->max_regression || series->points.has_gate))
        return OUTCOME_OK;
    error_set(error, "the series was cut short, so its gate does not pass");
    return OUTCOME_MISSED;
}

static Outcome run_all(SeriesState *series, Error *error)
{
    if (series->folder.last_number)
        log_line("Note: %s holds earlier results, which stay", series->folder.path);
    interrupt_install();
    log_set_brief(true);
    while (series->begun_count < series->run_count && !series->is_abandoned &&
           !interrupt_received())
        run_next(series);
    log_set_brief(false);
    if (series->begun_count < series->run_count && !series->counts_by_outcome[OUTCOME_BAD_INPUT])
        log_line("The series ends after %zu of its %zu runs", series->begun_count,
                 series->run_count);
    return conclude(series, answer(series, error), error);
}

static void list_runs(const SeriesState *series)
{
    for (size_t i = 0; i < series->points.count && series->points.count > 1; i++) {
        Buffer name = {0};
        series_describe_values(&name, series->points.items[i].values);
        log_line("%s %s", i ? "       " : "Points:", buffer_text(&name));
        buffer_free(&name);
    }
    log_line("Dry run: the %zu runs are valid, and nothing was sent", series->run_count);
}

static bool check_request(const SeriesRequest *request, Error *error)
{
    double limit_percent;
    ReportFormat format;
    if (!format_parse(request->format, &format, error))
        return false;
    if (request->run.flags.launch.is_shard)
        return error_set(error,
                         "a series cannot be sharded, and %s makes this a shard; run it alone",
                         request->run.flags.launch.origin);
    return !request->max_regression ||
           regression_parse_limit(request->max_regression, &limit_percent, error);
}

Outcome benchmark_series(const SeriesRequest *request, Error *error)
{
    SeriesState series = {
        .request = request, .seed = random_fresh_seed(), .token = random_fresh_seed()};
    Outcome outcome = OUTCOME_BAD_INPUT;
    if (check_request(request, error) && series_plan_make(&series.plan, request->flags, error) &&
        series_folder_open(&series.folder, request->folder, error) &&
        series_points_check(&series.points, request, &series.plan, error)) {
        series.run_count = series.plan.point_count * series.plan.round_count;
        series.files = memory_zeroed(series.run_count, sizeof *series.files);
        if (request->run.flags.dry_run)
            list_runs(&series);
        outcome = request->run.flags.dry_run ? OUTCOME_OK : run_all(&series, error);
    }
    for (size_t i = 0; i < series.run_count; i++)
        free(series.files[i]);
    free(series.files);
    series_summary_free(&series.summary);
    series_points_free(&series.points);
    series_folder_close(&series.folder);
    series_plan_free(&series.plan);
    return outcome;
}
