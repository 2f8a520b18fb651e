#include "report/html/subject.h"

#include "base/file.h"
#include "base/memory.h"
#include "report/html/wall_clock.h"

/* The sections below have the rest. */
enum { MAX_NAMED = 3 };

static void append_count(Buffer *out, uint64_t count, const char *noun)
{
    buffer_printf(out, "%s %s%s", units_count(count).text, noun, count == 1 ? "" : "s");
}

static void append_rest(Buffer *out, size_t count)
{
    if (count > MAX_NAMED)
        buffer_printf(out, " and %s more", units_count(count - MAX_NAMED).text);
}

/* NULL unless it is a single value. */
static const char *setting_text(const SavedResult *saved, const char *key)
{
    json_object *value = json_object_object_get(saved->settings, key);
    return json_object_is_type(value, json_type_string) || json_object_is_type(value, json_type_int)
               ? json_object_get_string(value)
               : NULL;
}

/* ---- The load ---- */

static void describe_mix(Buffer *out, const Result *result)
{
    uint64_t counts[KIND_COUNT], total = 0;
    size_t kind_count = 0;
    for (OpKind kind = 0; kind < KIND_COUNT; kind++) {
        Series series = tally_select(&result->tally, 1U << kind, ALL_ENDPOINTS);
        counts[kind] = series.latency.total + series.errors;
        total += counts[kind];
        kind_count += counts[kind] > 0;
        series_free(&series);
    }
    for (size_t named = 0; named < kind_count && named < MAX_NAMED; named++) {
        OpKind most = 0;
        for (OpKind kind = 0; kind < KIND_COUNT; kind++)
            most = counts[kind] > counts[most] ? kind : most;
        buffer_printf(out, "%s%.0f%% %s", named ? ", " : ": ",
                      100 * (double)counts[most] / (double)total, op_kind_name(most));
        counts[most] = 0;
    }
    append_rest(out, kind_count);
}

static void describe_pace(Buffer *out, const SavedResult *saved)
{
    const Result *result = &saved->result;
    const char *workers = setting_text(saved, "concurrency");
    if (result->search)
        buffer_printf(out, ", in a search for the highest rate");
    else if (result_is_open_loop(result))
        buffer_printf(out, ", offered at %s",
                      axis_figure(AXIS_RATE, result->pacing.offered_rate).text);
    else if (workers)
        buffer_printf(out, ", in a closed loop of %s worker%s", workers,
                      strcmp(workers, "1") == 0 ? "" : "s");
    else
        buffer_printf(out, ", in a closed loop");
    const char *depth = setting_text(saved, "pipeline_depth");
    if (depth && strcmp(depth, "1") != 0 && !result_is_open_loop(result) &&
        !result_is_scenario(result))
        buffer_printf(out, ", with %s requests in flight for each worker", depth);
}

static void describe_replay(Buffer *out, const ReplayResult *replay)
{
    buffer_printf(out, "Replay of %s", replay->inputs.count ? "" : "a request log");
    for (size_t i = 0; i < replay->inputs.count && i < MAX_NAMED; i++)
        buffer_printf(out, "%s%s", i ? ", " : "", replay->inputs.items[i].name);
    append_rest(out, replay->inputs.count);
    if (replay->speed > 0)
        buffer_printf(out, ", at %g× the recorded pace", replay->speed);
    else
        buffer_printf(out, ", flat out");
    if (replay->copies > 1)
        buffer_printf(out, ", in %s copies", units_count(replay->copies).text);
    if (replay->loops > 1)
        buffer_printf(out, ", in %s loops", units_count(replay->loops).text);
}

static void describe_script(Buffer *out, const ScenarioResult *scenario)
{
    buffer_printf(out, "Scenario %s", scenario->name);
    if (!json_object_is_type(scenario->params, json_type_object))
        return;
    size_t count = 0;
    json_object_iter param;
    json_object_object_foreachC(scenario->params, param)
    {
        if (count++ < MAX_NAMED && param.val)
            buffer_printf(out, "%s%s=%.40s", count == 1 ? " with " : ", ", param.key,
                          json_object_get_string(param.val));
    }
    append_rest(out, count);
}

static void describe_load(Buffer *out, const SavedResult *saved)
{
    const Result *result = &saved->result;
    const char *workload = setting_text(saved, "workload");
    if (result->verification.is_alone) {
        buffer_printf(out, "The probes of --verify, and no other load");
        return;
    }
    if (result->replay) {
        describe_replay(out, result->replay);
    } else if (result_is_scenario(result)) {
        describe_script(out, &result->scenario);
        describe_pace(out, saved);
    } else {
        buffer_printf(out, "%s%s", workload ? "Workload " : "Generated requests",
                      workload ? workload : "");
        if (result->duration_ns)
            describe_pace(out, saved);
        describe_mix(out, result);
    }
    if (result->verification.is_present)
        buffer_printf(out, "; with the probes of --verify");
}

/* ---- The servers ---- */

static bool is_same_text(const char *left, const char *right)
{
    return left && right ? strcmp(left, right) == 0 : left == right;
}

static void describe_products(Buffer *out, const Result *result)
{
    const EndpointResult *named[MAX_NAMED];
    size_t count = 0;
    for (size_t i = 0; i < result->endpoint_count; i++) {
        const EndpointResult *endpoint = &result->endpoints[i];
        bool is_new = endpoint->server_kind != NULL;
        for (size_t at = 0; at < count; at++)
            is_new &= !is_same_text(named[at]->server_kind, endpoint->server_kind) ||
                      !is_same_text(named[at]->server_version, endpoint->server_version);
        if (!is_new)
            continue;
        if (count == MAX_NAMED) {
            buffer_printf(out, " and others");
            break;
        }
        /* What follows a hyphen names the build, and is in the table of versions. */
        const char *version = endpoint->server_version ? endpoint->server_version : "";
        buffer_printf(out, "%s%s%s%.*s", count ? " and " : "", endpoint->server_kind,
                      version[0] ? " " : "", (int)strcspn(version, "-"), version);
        named[count++] = endpoint;
    }
    buffer_printf(out, count ? " at " : "No server was reached at ");
}

static void describe_servers(Buffer *out, const Result *result)
{
    size_t sessions = 0;
    describe_products(out, result);
    for (size_t i = 0; i < result->endpoint_count; i++) {
        sessions += result->endpoints[i].sessions;
        if (i < MAX_NAMED)
            buffer_printf(out, "%s%s", i ? ", " : "", result->endpoints[i].host);
    }
    append_rest(out, result->endpoint_count);
    if (result_is_empty(result) || result->verification.is_alone)
        return;
    buffer_printf(out, ", with ");
    append_count(out, sessions, "session");
}

static void describe_time(Buffer *out, const Result *result)
{
    buffer_printf(out, "%s", html_date_and_time(result->timestamp_ms).text);
    int64_t duration_ns =
        result->verification.is_alone ? result->verification.duration_ns : result->duration_ns;
    if (duration_ns)
        buffer_printf(out, ", %s for %s%s", result->verification.is_alone ? "probed" : "measured",
                      duration_ns < 100 * NS_PER_SECOND
                          ? units_time(1000 * clock_seconds(duration_ns)).text
                          : axis_figure(AXIS_SECONDS, clock_seconds(duration_ns)).text,
                      result->search ? " in the step that is shown" : "");
}

/* ---- On the page ---- */

void html_describe_title(Buffer *out, const Result *result)
{
    const ReplayResult *replay = result->replay;
    if (result->name && result->name[0]) {
        buffer_printf(out, "%s", result->name);
    } else if (result->verification.is_alone) {
        buffer_printf(out, "Verification");
    } else if (result_is_scenario(result)) {
        buffer_printf(out, "%s", result->scenario.name);
    } else if (replay && replay->inputs.count == 1) {
        const char *path = replay->inputs.items[0].name;
        buffer_printf(out, "Replay of %s", path + file_directory_length(path));
    } else {
        buffer_printf(out, replay ? "Replay" : "Generated load");
    }
}

enum { SUBJECT_PARTS = 3 };

static void describe_parts(Buffer parts[SUBJECT_PARTS], const SavedResult *saved)
{
    describe_load(&parts[0], saved);
    describe_servers(&parts[1], &saved->result);
    describe_time(&parts[2], &saved->result);
}

void html_add_subject(Buffer *out, const SavedResult *saved)
{
    static const char *const NAMES[SUBJECT_PARTS] = {"Load", "Against", "When"};
    Buffer parts[SUBJECT_PARTS] = {0};
    describe_parts(parts, saved);
    buffer_printf(out, "<dl class=\"subject\">");
    for (size_t i = 0; i < SUBJECT_PARTS; i++) {
        html_element(out, "dt", "", NAMES[i]);
        html_element(out, "dd", "", buffer_text(&parts[i]));
        buffer_free(&parts[i]);
    }
    buffer_printf(out, "</dl>");
}

void html_add_subjects(Buffer *out, const HtmlPage *page)
{
    Table table = table_start("Result|Load|Against|When");
    for (size_t index = 0; index < page->count; index++) {
        Buffer parts[SUBJECT_PARTS] = {0};
        describe_parts(parts, &page->saved[index]);
        table_toned_cell(&table, TONE_STRONG, page->labels[index].text);
        for (size_t i = 0; i < SUBJECT_PARTS; i++) {
            table_cell(&table, buffer_text(&parts[i]));
            buffer_free(&parts[i]);
        }
    }
    html_page_add_overview(out, "What was run", table);
}
