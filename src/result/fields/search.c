/* `search`: the steps of a search for the highest rate, and what it found. */
#include "result/fields/tables.h"

static const ResultField STEP_ROWS[] = {
    {"offered_rate", AS_REAL(SearchStep, offered_rate), KEY_REQUIRED},
    {"due_rate", AS_REAL(SearchStep, due_rate), KEY_OPTIONAL},
    {"achieved_rate", AS_REAL(SearchStep, achieved_rate), KEY_REQUIRED},
    {"p50", AS_REAL(SearchStep, p50_ms), KEY_OPTIONAL},
    {"p99", AS_REAL(SearchStep, p99_ms), KEY_OPTIONAL},
    {"p99.9", AS_REAL(SearchStep, p999_ms), KEY_OPTIONAL},
    {"service_p50", AS_REAL(SearchStep, service_p50_ms), KEY_OPTIONAL},
    {"errors", AS_COUNT(SearchStep, errors), KEY_REQUIRED},
    {"unsent", AS_COUNT(SearchStep, unsent), KEY_REQUIRED},
    {"verdict", AS_CHOICE(SearchStep, verdict, SEARCH_STEP_VERDICT_NAMES), KEY_REQUIRED},
    {"missed", AS_TEXT(SearchStep, missed), KEY_IF_SET},
    {"saturated", AS_FLAG(SearchStep, is_saturated), KEY_REQUIRED},
    {"held_back", AS_FLAG(SearchStep, was_held_back), KEY_REQUIRED},
    {"server_idle", AS_FLAG(SearchStep, was_server_idle), KEY_IF_SET},
};

static void require_missed_threshold(JsonNode object, FieldRef ref)
{
    const SearchStep *step = ref.member;
    if (step->verdict == SEARCH_STEP_MISSED_THRESHOLD)
        json_required(object, "missed");
}

static const FieldTable STEP_FIELDS = {FIELD_TABLE(SearchStep, STEP_ROWS),
                                       require_missed_threshold};

static void write_max_rate(json_object *object, FieldRef ref)
{
    const SearchStep *best = search_best(ref.member);
    json_put_real(object, ref.key, best ? best->offered_rate : 0);
}

static void write_converged(json_object *object, FieldRef ref)
{
    json_put_flag(object, ref.key, search_has_converged(ref.member));
}

/* A search cannot be sharded, so nothing here is merged. */
static const ResultField ROWS[] = {
    {"max_rate", AS_DERIVED(write_max_rate)},
    {"converged", AS_DERIVED(write_converged)},
    {"limited_by", AS_CHOICE(RateSearch, limit, SEARCH_LIMIT_NAMES), KEY_REQUIRED},
    {"steps", AS_ARRAY(RateSearch, steps, step_count, STEP_FIELDS), KEY_REQUIRED},
};
const FieldTable SEARCH_FIELDS = {FIELD_TABLE(RateSearch, ROWS)};

void write_search(json_object *object, FieldRef ref)
{
    if (ref.result->search)
        fields_write(json_put_object(object, ref.key), &SEARCH_FIELDS,
                     field_ref_to(ref, ref.result->search));
}

void read_search(JsonNode node, FieldRef ref)
{
    Result *result = ref.member;
    if (!node.value)
        return;
    result->search = arena_alloc(ref.arena, sizeof(RateSearch));
    fields_read(node, &SEARCH_FIELDS, field_ref_to(ref, result->search));
}
