#include "commands/series_points.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash_map.h"
#include "console/log.h"
#include "report/series_summary.h"
#include "run/job_plan_text.h"
#include "run/series_check.h"
#include "workload/footprint.h"

typedef struct {
    SeriesPoints *points;
    const SeriesRequest *request;
    const SeriesPlan *plan;
    PathList warnings; /* those printed so far, sorted */
    PathList places;   /* a digest of where each point so far writes, sorted */
} Checker;

/* False if it was there. */
static bool add_once(PathList *sorted, const char *text)
{
    if (path_list_sorted_contains(sorted, bytes_of(text)))
        return false;
    path_list_add(sorted, bytes_of(text));
    path_list_sort(sorted);
    return true;
}

static PathList writes_outside_roots(const Job *job)
{
    PathList roots = {0}, phrases = {0};
    path_list_add_all(&roots, &job->roots);
    path_list_sort(&roots);
    footprint_describe_outside(&job->workload, &roots, &phrases);
    path_list_free(&roots);
    return phrases;
}

static bool leaves_nodes(const Job *job)
{
    PathList phrases = writes_outside_roots(job);
    bool has_any = phrases.count > 0;
    path_list_free(&phrases);
    return has_any;
}

/* Whether no earlier point wipes and writes the same places. All private roots count as one. */
static bool note_places(Checker *checker, const Job *job)
{
    const ReplaySettings *replay = &job->replay.settings;
    PathList places = writes_outside_roots(job);
    if (!job->private_root[0])
        path_list_add_all(&places, &job->roots);
    path_list_add(&places, replay->copies.prefix);
    path_list_add(&places, bytes_of(replay->start_tree ? replay->start_tree : ""));
    path_list_add(&places, job->endpoints.chroot);
    uint64_t digest = copies_have_folders(&replay->copies);
    for (size_t i = 0; i < places.count; i++) {
        Bytes place = path_list_get(&places, i);
        digest = XXH3_64bits_withSeed(place.data, place.size, digest);
    }
    path_list_free(&places);
    char text[24];
    snprintf(text, sizeof text, "%" PRIx64, digest);
    return add_once(&checker->places, text);
}

static bool add_facts(SeriesPoints *points, const Job *job, json_object *values,
                      bool has_new_places, Error *error)
{
    const EngineSettings *engine = &job->engine;
    bool is_timed = engine->time_limit_ns && !engine->iterations && !job->goals.finds_max_rate &&
                    (!job_is_replay(job) || job->replay.settings.loop_count == 0);
    points->items[points->count++] =
        (PointFacts){values, is_timed ? engine->warmup_ns + engine->time_limit_ns : 0,
                     job->workload.has_given_seed, leaves_nodes(job), has_new_places};
    points->has_gate |= job->goals.threshold_count || job->verifies;
    for (size_t i = 0; i + 1 < points->count; i++)
        if (json_object_equal(points->items[i].values, values))
            return error_set(error, "--sweep has the same value twice; for more runs of each "
                                    "value, use --repeat");
    return true;
}

static void take_outputs(SeriesPoints *points, const Job *job)
{
    if (job->output.html_path)
        points->html_path = memory_format("%s", job->output.html_path);
    if (job->output.path || job->output.to_stdout)
        log_line("Note: a series writes a file for each run, in place of the config's output");
}

static void show_plan(const Job *job, json_object *values, bool is_first)
{
    Buffer name = {0};
    series_describe_values(&name, values);
    if (!is_first)
        log_line("At %s, the run writes in other places:", buffer_text(&name));
    buffer_free(&name);
    job_print_plan(job);
}

/* A log or a snapshot is the same for all points, and too slow to read for each. */
static bool check_job(Checker *checker, Job *job, const SeriesPoint *point, Error *error)
{
    SeriesPoints *points = checker->points;
    bool has_new_places = note_places(checker, job);
    bool is_shown = has_new_places && job->flags.dry_run;
    if (checker->request->run.is_strict && !benchmark_require_no_warning(job->config, error))
        return false;
    if (!series_check_point(job, checker->plan, point, error) ||
        ((is_shown || !job_has_planned_tree(job)) && !job_plan(job, error)))
        return false;
    if (points->count == 0)
        take_outputs(points, job);
    json_object *values = series_point_values(checker->plan, point);
    if (is_shown)
        show_plan(job, values, points->count == 0);
    return add_facts(points, job, values, has_new_places, error);
}

/* Sets the job even if it fails. */
static bool check_point(Checker *checker, Job *job, Error *error)
{
    const SeriesRequest *request = checker->request;
    SeriesPoint point = series_plan_point(checker->plan, checker->points->count);
    Config *config = request->make_config(request->context, point.items, point.count);
    bool ok = job_read(job, config, request->run.flags, error);
    for (const ConfigWarning *warning = config->warnings; warning; warning = warning->next)
        if (add_once(&checker->warnings, warning->text))
            log_line("Warning: %s", warning->text);
    return ok && check_job(checker, job, &point, error);
}

static void release(Job *job)
{
    job_free(job);
    config_destroy(job->config);
}

static bool check_new_side(Checker *checker, const Job *base, Error *error)
{
    Job changed;
    bool is_first = checker->points->count == 1;
    bool ok =
        check_point(checker, &changed, error) &&
        (!is_first || series_check_sides(base, &changed, checker->plan->flags.against, error));
    release(&changed);
    return ok;
}

bool series_points_check(SeriesPoints *points, const SeriesRequest *request, const SeriesPlan *plan,
                         Error *error)
{
    Checker checker = {.points = points, .request = request, .plan = plan};
    points->items = memory_zeroed(plan->point_count, sizeof *points->items);
    bool ok = true;
    while (ok && points->count < plan->point_count) {
        Job job;
        ok = check_point(&checker, &job, error) &&
             (!plan->flags.against || check_new_side(&checker, &job, error));
        release(&job);
    }
    path_list_free(&checker.warnings);
    path_list_free(&checker.places);
    return ok;
}

void series_points_free(SeriesPoints *points)
{
    for (size_t i = 0; i < points->count; i++)
        json_object_put(points->items[i].values);
    free(points->items);
    free(points->html_path);
}
