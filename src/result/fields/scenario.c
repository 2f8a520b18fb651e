/* `scenario`: the script, its iterations, and the timings and counters that it names. */
#include "result/fields/tables.h"

/* Above what one process allows, as the shards of a run may use different names. */
enum { MAX_SAVED_NAMES = 4096 };

/* ---- Timings and counters ---- */

static void write_iterations(json_object *object, FieldRef ref)
{
    json_put_count(object, ref.key, ref.result->tally.iterations.latency.total);
}

static void write_failed_iterations(json_object *object, FieldRef ref)
{
    json_put_count(object, ref.key, ref.result->tally.iterations.errors);
}

static void write_timings(json_object *object, FieldRef ref)
{
    const Tally *tally = ref.member;
    json_object *timings = json_put_object(object, ref.key);
    write_series(timings, ITERATION_NAME, &tally->iterations, ref);
    for (size_t i = 0; i < tally->timings.count; i++) {
        const NamedFigure *figure = &tally->timings.items[i];
        write_series(timings, figure->name, &(Series){.latency = figure->timing}, ref);
    }
}

/* Calls `read` for each key of the object, but the one that is `skipped`. */
static void read_named(JsonNode object, NamedFigures *figures, const char *skipped, FieldRef ref,
                       void (*read)(JsonNode, NamedFigure *, FieldRef))
{
    if (!object.value)
        return;
    if (!json_object_is_type(object.value, json_type_object) ||
        json_object_object_length(object.value) > MAX_SAVED_NAMES) {
        json_reject(object, "is not an object of at most 4,096 names");
        return;
    }
    json_object_iter entry;
    json_object_object_foreachC(object.value, entry)
    {
        if (strlen(entry.key) > MAX_FIGURE_NAME_BYTES)
            json_reject(object, "has a name that is too long");
        else if (!skipped || strcmp(entry.key, skipped) != 0)
            read(json_required(object, entry.key), named_find_or_add(figures, entry.key), ref);
    }
}

static void read_timing(JsonNode node, NamedFigure *figure, FieldRef ref)
{
    Series series = {0};
    fields_read(node, &SERIES_FIELDS, field_ref_to(ref, &series));
    histogram_add(&figure->timing, &series.latency);
    series_free(&series);
}

static void read_timings(JsonNode timings, FieldRef ref)
{
    Tally *tally = ref.member;
    fields_read(json_required(timings, ITERATION_NAME), &SERIES_FIELDS,
                field_ref_to(ref, &tally->iterations));
    read_named(timings, &tally->timings, ITERATION_NAME, ref, read_timing);
}

static void merge_timings(FieldRef sum, FieldRef part)
{
    Tally *total = sum.member;
    const Tally *added = part.member;
    series_add(&total->iterations, &added->iterations);
    named_add(&total->timings, &added->timings);
}

static void write_counters(json_object *object, FieldRef ref)
{
    const NamedFigures *figures = ref.member;
    json_object *counters = json_put_object(object, ref.key);
    for (size_t i = 0; i < figures->count; i++)
        json_put_count(counters, figures->items[i].name, figures->items[i].count);
}

static void read_counter(JsonNode node, NamedFigure *figure, FieldRef ref)
{
    (void)ref;
    figure->count = json_count(node);
}

static void read_counters(JsonNode counters, FieldRef ref)
{
    read_named(counters, ref.member, NULL, ref, read_counter);
}

static void merge_counters(FieldRef sum, FieldRef part)
{
    named_add(sum.member, part.member);
}

/* ---- The rest ---- */

void write_plain_object(json_object *object, FieldRef ref)
{
    json_object *member = *(json_object **)ref.member;
    json_put(object, ref.key, member ? json_object_get(member) : json_new_object());
}

void read_plain_object(JsonNode node, FieldRef ref)
{
    if (node.value && !json_object_is_type(node.value, json_type_object))
        json_reject(node, "is not an object");
    else
        *(json_object **)ref.member = node.value;
}

static void merge_params(FieldRef sum, FieldRef part)
{
    if (sum.is_fresh)
        *(json_object **)sum.member = part.result->scenario.params;
}

static const ResultField VIOLATION_ROWS[] = {
    {"worker", AS_COUNT(ScenarioViolation, worker), KEY_IF_SET},
    {"text", AS_CHARS(ScenarioViolation, text), KEY_REQUIRED},
};
static const FieldTable VIOLATION_FIELDS = {FIELD_TABLE(ScenarioViolation, VIOLATION_ROWS)};

static const char *const CHECKS[] = {"none", "not_run", "ran"};

static const ResultField ROWS[] = {
    {"name", AS_TEXT(Result, scenario.name), KEY_REQUIRED, merge_first},
    {"params", AS_CUSTOM(Result, scenario.params, write_plain_object, read_plain_object),
     KEY_OPTIONAL, merge_params},
    {"script_hash", AS_WIDE_NUMBER(Result, scenario.script_hash), KEY_REQUIRED, merge_first},
    {"iterations", AS_DERIVED(write_iterations)},
    {"failed_iterations", AS_DERIVED(write_failed_iterations)},
    {"violations", AS_COUNT(Result, scenario.violations), KEY_REQUIRED, merge_sum},
    {"violation_examples",
     AS_ARRAY(Result, scenario.examples, scenario.example_count, VIOLATION_FIELDS), KEY_IF_SET,
     merge_append},
    {"check", AS_CHOICE(Result, scenario.check, CHECKS), KEY_REQUIRED, merge_first},
    {"timings", AS_CUSTOM(Result, tally, write_timings, read_timings), KEY_REQUIRED, merge_timings},
    {"counters", AS_CUSTOM(Result, tally.counters, write_counters, read_counters), KEY_REQUIRED,
     merge_counters},
};
const FieldTable SCENARIO_FIELDS = {FIELD_TABLE(Result, ROWS)};
