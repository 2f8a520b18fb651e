#include "report/result_columns.h"

#include <math.h>
#include <time.h>

#include "base/memory.h"
#include "report/run_verdict.h"

/* ---- Facts ---- */

const char *const RESULT_FACT_KEYS[FACT_COUNT] = {"file",        "name", "verdict", "status",
                                                  "started_utc", "load", "hosts",   "servers"};

static void append_start(Buffer *out, const Result *result)
{
    time_t seconds = result->timestamp_ms / 1000;
    struct tm parts;
    char text[48];
    if (gmtime_r(&seconds, &parts) && strftime(text, sizeof text, "%F %T", &parts))
        buffer_printf(out, "%s", text);
}

static void append_load(Buffer *out, const Result *result)
{
    if (result_is_scenario(result))
        buffer_printf(out, "scenario %s, ", result->scenario.name);
    if (result->verification.is_alone)
        buffer_printf(out, "verification alone");
    else if (result->search)
        buffer_printf(out, "rate search");
    else if (result->replay && result->replay->speed > 0)
        buffer_printf(out, "replay at speed %g", result->replay->speed);
    else if (result->replay)
        buffer_printf(out, "replay flat out");
    else if (result->duration_ns)
        buffer_printf(out, result_is_open_loop(result) ? "open loop" : "closed loop");
    else if (result_is_scenario(result))
        buffer_printf(out, "not begun");
}

static void append_hosts(Buffer *out, const Result *result)
{
    for (size_t i = 0; i < result->endpoint_count; i++)
        buffer_printf(out, "%s%s", i ? " " : "", result->endpoints[i].host);
}

void result_add_servers(PathList *servers, const Result *result)
{
    Buffer server = {0};
    for (size_t i = 0; i < result->endpoint_count; i++) {
        const EndpointResult *endpoint = &result->endpoints[i];
        if (!endpoint->server_kind)
            continue;
        server.size = 0;
        buffer_printf(&server, "%s", endpoint->server_kind);
        if (endpoint->server_version)
            buffer_printf(&server, " %s", endpoint->server_version);
        path_list_add(servers, buffer_bytes(&server));
    }
    path_list_sort_unique(servers);
    buffer_free(&server);
}

static void append_servers(Buffer *out, const Result *result)
{
    PathList servers = {0};
    result_add_servers(&servers, result);
    path_list_describe(&servers, out);
    path_list_free(&servers);
}

void result_fact_append(Buffer *out, ResultFact fact, const SavedResult *saved)
{
    static void (*const APPENDERS[FACT_COUNT])(Buffer *,
                                               const Result *) = {[FACT_STARTED] = append_start,
                                                                  [FACT_LOAD] = append_load,
                                                                  [FACT_HOSTS] = append_hosts,
                                                                  [FACT_SERVERS] = append_servers};
    const Result *result = &saved->result;
    const char *texts[FACT_COUNT] = {[FACT_FILE] = saved->path,
                                     [FACT_NAME] = result->name,
                                     [FACT_VERDICT] = run_verdict_of(result).word,
                                     [FACT_STATUS] = RUN_STATUS_NAMES[result->status]};
    if (APPENDERS[fact])
        APPENDERS[fact](out, result);
    else if (texts[fact])
        buffer_printf(out, "%s", texts[fact]);
}

/* ---- Figures ---- */

/* What a figure is read from. */
typedef struct {
    const Result *result;
    const Series *series;
    double percent;
} FigureSource;

static double duration_seconds(FigureSource source)
{
    return clock_seconds(source.result->duration_ns);
}

static double session_count(FigureSource source)
{
    size_t sessions = 0;
    for (size_t i = 0; i < source.result->endpoint_count; i++)
        sessions += source.result->endpoints[i].sessions;
    return (double)sessions;
}

static double thread_count(FigureSource source)
{
    return (double)source.result->threads;
}

static double success_count(FigureSource source)
{
    return (double)source.series->latency.total;
}

static double failure_count(FigureSource source)
{
    return (double)source.series->errors;
}

static double unsent_count(FigureSource source)
{
    return (double)source.result->pacing.unsent;
}

static double success_rate(FigureSource source)
{
    int64_t duration_ns = source.result->duration_ns;
    return duration_ns ? rate_per_second(source.series->latency.total, duration_ns) : NAN;
}

static double offered_rate(FigureSource source)
{
    return result_has_pacing(source.result) ? source.result->pacing.offered_rate : NAN;
}

static double highest_rate(FigureSource source)
{
    const SearchStep *best = source.result->search ? search_best(source.result->search) : NULL;
    return best ? best->offered_rate : NAN;
}

static double mean_ms(FigureSource source)
{
    const Histogram *latency = &source.series->latency;
    return latency->total ? histogram_mean_us(latency) / 1000 : NAN;
}

static double percentile_ms(FigureSource source)
{
    const Histogram *latency = &source.series->latency;
    return latency->total ? histogram_percentile_ms(latency, source.percent) : NAN;
}

static double unexpected_count(FigureSource source)
{
    return source.result->replay ? (double)source.result->replay->unexpected : NAN;
}

static double skipped_count(FigureSource source)
{
    return source.result->replay ? (double)replay_result_skipped(source.result->replay) : NAN;
}

static double outage_count(FigureSource source)
{
    return (double)source.result->outages.count;
}

static double outage_seconds(FigureSource source)
{
    return clock_seconds(outage_log_total_ns(&source.result->outages));
}

static double lost_session_count(FigureSource source)
{
    return (double)result_session_counts(source.result).lost;
}

static double missed_threshold_count(FigureSource source)
{
    return source.result->threshold_count ? (double)result_missed_thresholds(source.result) : NAN;
}

static double saturation_flag(FigureSource source)
{
    return source.result->saturation.is_saturated;
}

static Figure shown_seconds(double seconds)
{
    return seconds > 0 ? units_time(1000 * seconds) : (Figure){""};
}

static Figure shown_troubles(double count)
{
    return count > 0 ? units_count((uint64_t)count) : (Figure){""};
}

typedef enum { OF_ALL, OF_READS, OF_WRITES, OF_ITERATIONS } FigureScope;

static const struct {
    const char *key;
    double (*read)(FigureSource);
    FigureScope scope;
    double percent;
    const char *title;
    Figure (*show)(double);
} FIGURES[] = {
    {"duration_seconds", duration_seconds, OF_ALL, 0, "Measured", shown_seconds},
    {"sessions_opened", session_count, OF_ALL, 0, NULL, NULL},
    {"load_threads", thread_count, OF_ALL, 0, NULL, NULL},
    {"max_rate_per_second", highest_rate, OF_ALL, 0, "Highest rate/s", units_rate},
    {"offered_per_second", offered_rate, OF_ALL, 0, "Offered/s", units_rate},
    {"requests_per_second", success_rate, OF_ALL, 0, "Rate/s", units_rate},
    {"mean_ms", mean_ms, OF_ALL, 0, NULL, NULL},
    {"p50_ms", percentile_ms, OF_ALL, 50, "p50", units_time},
    {"p99_ms", percentile_ms, OF_ALL, 99, "p99", units_time},
    {"p999_ms", percentile_ms, OF_ALL, 99.9, "p99.9", units_time},
    {"max_ms", percentile_ms, OF_ALL, 100, "Max", units_time},
    {"succeeded", success_count, OF_ALL, 0, NULL, NULL},
    {"failed", failure_count, OF_ALL, 0, "Failed", shown_troubles},
    {"unsent", unsent_count, OF_ALL, 0, "Unsent", shown_troubles},
    {"reads_per_second", success_rate, OF_READS, 0, NULL, NULL},
    {"read_p50_ms", percentile_ms, OF_READS, 50, NULL, NULL},
    {"read_p99_ms", percentile_ms, OF_READS, 99, NULL, NULL},
    {"read_p999_ms", percentile_ms, OF_READS, 99.9, NULL, NULL},
    {"writes_per_second", success_rate, OF_WRITES, 0, NULL, NULL},
    {"write_p50_ms", percentile_ms, OF_WRITES, 50, NULL, NULL},
    {"write_p99_ms", percentile_ms, OF_WRITES, 99, NULL, NULL},
    {"write_p999_ms", percentile_ms, OF_WRITES, 99.9, NULL, NULL},
    {"iterations_per_second", success_rate, OF_ITERATIONS, 0, "Iterations/s", units_rate},
    {"iteration_p50_ms", percentile_ms, OF_ITERATIONS, 50, NULL, NULL},
    {"iteration_p99_ms", percentile_ms, OF_ITERATIONS, 99, "Iteration p99", units_time},
    {"failed_iterations", failure_count, OF_ITERATIONS, 0, NULL, NULL},
    {"replay_unexpected", unexpected_count, OF_ALL, 0, "Unexpected", shown_troubles},
    {"replay_skipped", skipped_count, OF_ALL, 0, "Skipped", shown_troubles},
    {"outages", outage_count, OF_ALL, 0, NULL, NULL},
    {"outage_seconds", outage_seconds, OF_ALL, 0, "No service", shown_seconds},
    {"sessions_lost", lost_session_count, OF_ALL, 0, NULL, NULL},
    {"thresholds_missed", missed_threshold_count, OF_ALL, 0, NULL, NULL},
    {"client_saturated", saturation_flag, OF_ALL, 0, NULL, NULL},
};

_Static_assert(COUNT_OF(FIGURES) == RESULT_FIGURE_COUNT, "the header tells how many there are");

void result_figures_read(double figures[RESULT_FIGURE_COUNT], const Result *result)
{
    const Tally *tally = &result->tally;
    Series series[] = {[OF_ALL] = tally_select(tally, ALL_KINDS, ALL_ENDPOINTS),
                       [OF_READS] = tally_select(tally, READ_KINDS, ALL_ENDPOINTS),
                       [OF_WRITES] = tally_select(tally, WRITE_KINDS, ALL_ENDPOINTS),
                       [OF_ITERATIONS] = tally->iterations};
    for (size_t i = 0; i < RESULT_FIGURE_COUNT; i++) {
        FigureSource source = {result, &series[FIGURES[i].scope], FIGURES[i].percent};
        bool applies = FIGURES[i].scope != OF_ITERATIONS || result_is_scenario(result);
        figures[i] = applies ? FIGURES[i].read(source) : NAN;
    }
    for (FigureScope scope = OF_ALL; scope < OF_ITERATIONS; scope++)
        series_free(&series[scope]);
}

const char *result_figure_key(size_t index)
{
    return FIGURES[index].key;
}

const char *result_figure_title(size_t index)
{
    return FIGURES[index].title;
}

Figure result_figure_shown(size_t index, double value)
{
    return isnan(value) || !FIGURES[index].show ? (Figure){""} : FIGURES[index].show(value);
}
