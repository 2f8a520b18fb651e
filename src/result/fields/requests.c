/* The counts of requests: totals, each operation's results, errors by code, and `accounting`. */
#include <assert.h>

#include "result/fields/tables.h"

/* ---- Totals and operations ---- */

static void write_all_errors(json_object *object, FieldRef ref)
{
    Series all = tally_select(&ref.result->tally, ALL_KINDS, ALL_ENDPOINTS);
    json_put_count(object, ref.key, series_all_errors(&all));
    series_free(&all);
}

static void write_succeeded(json_object *object, FieldRef ref)
{
    json_put_count(object, ref.key, result_accounting(ref.result).succeeded);
}

static void write_if_any_succeeded(json_object *object, const char *key, unsigned kinds,
                                   FieldRef ref)
{
    Series series = tally_select(&ref.result->tally, kinds, ALL_ENDPOINTS);
    if (series.latency.total)
        write_series(object, key, &series, ref);
    series_free(&series);
}

static void write_reads(json_object *object, FieldRef ref)
{
    write_if_any_succeeded(object, ref.key, READ_KINDS, ref);
}

static void write_writes(json_object *object, FieldRef ref)
{
    write_if_any_succeeded(object, ref.key, WRITE_KINDS, ref);
}

/* It has only operations with a success, as its consumers expect percentiles. */
static void write_operations(json_object *document, FieldRef ref)
{
    if (result_accounting(ref.result).succeeded == 0)
        return;
    json_object *operations = json_put_object(document, "per_op_results");
    for (OpKind kind = 0; kind < KIND_COUNT; kind++)
        write_if_any_succeeded(operations, op_kind_name(kind), 1U << kind, ref);
}

static void write_failed_operations(json_object *object, FieldRef ref)
{
    json_object *operations = json_put_object(object, ref.key);
    for (OpKind kind = 0; kind < KIND_COUNT; kind++) {
        Series series = tally_select(&ref.result->tally, 1U << kind, ALL_ENDPOINTS);
        if (series.errors && series.latency.total == 0)
            write_series(operations, op_kind_name(kind), &series, ref);
        series_free(&series);
    }
}

static uint64_t mismatches_of(const ReplayResult *replay, OpKind kind)
{
    uint64_t count = 0;
    for (MismatchCount sort = {0}; replay_result_next_mismatch(replay, &sort);)
        count += sort.kind == kind ? sort.count : 0;
    return count;
}

/* Reads `per_op_results` and `failed_operations`, and holds their sums against the totals. */
static void read_operations(JsonNode document, FieldRef ref)
{
    Tally *tally = ref.member;
    JsonNode succeeded = json_optional(document, "per_op_results"),
             failed = json_optional(document, "failed_operations");
    uint64_t successes = 0, errors = 0;
    for (OpKind kind = 0; kind < KIND_COUNT; kind++) {
        JsonNode node = json_optional(succeeded, op_kind_name(kind));
        Series *series = tally_series(tally, 0, kind);
        fields_read(node.value ? node : json_optional(failed, op_kind_name(kind)), &SERIES_FIELDS,
                    field_ref_to(ref, series));
        /* An older result object lacks `unexpected`. */
        if (ref.result->replay && series->unexpected_failures == 0)
            series_set_unexpected(series, mismatches_of(ref.result->replay, kind));
        successes += series->latency.total;
        errors += series_all_errors(series);
    }
    JsonNode all_successes = json_required(document, "ops"),
             all_errors = json_required(document, "errors");
    if (json_count(all_successes) != successes)
        json_reject(all_successes, "is not the sum of 'per_op_results'");
    if (json_count(all_errors) < errors)
        json_reject(all_errors, "is less than the sum of 'per_op_results'");
    tally->errors_of_no_kind = json_count(all_errors) - errors;
}

static void merge_operations(FieldRef sum, FieldRef part)
{
    Tally *total = sum.member;
    const Tally *added = part.member;
    assert(total->endpoint_count == 1 && added->endpoint_count == 1);
    for (OpKind kind = 0; kind < KIND_COUNT; kind++)
        fields_merge(&SERIES_FIELDS, field_ref_to(sum, tally_series(total, 0, kind)),
                     field_ref_to(part, tally_series(added, 0, kind)));
    total->errors_of_no_kind += added->errors_of_no_kind;
}

static const ResultField TOTAL_ROWS[] = {
    {"errors", AS_DERIVED(write_all_errors)},
    {"ops", AS_DERIVED(write_succeeded)},
    {"watches_fired", AS_COUNT(Result, tally.watches_fired), KEY_IF_SET, merge_sum},
    {"ignored_errors", AS_COUNT(Result, tally.ignored_errors), KEY_IF_SET, merge_sum},
    {"read_results", AS_DERIVED(write_reads)},
    {"write_results", AS_DERIVED(write_writes)},
    {NULL, AS_CUSTOM(Result, tally, write_operations, read_operations), KEY_OPTIONAL,
     merge_operations, .table = &SERIES_FIELDS},
};
const FieldTable TOTAL_FIELDS = {FIELD_TABLE(Result, TOTAL_ROWS)};

/* ---- Errors ---- */

static void write_errors_by_code(json_object *object, FieldRef ref)
{
    const uint64_t *counts = ref.member;
    json_object *by_code = json_put_object(object, ref.key);
    for (size_t i = 0; i < ERROR_CODE_COUNT; i++)
        if (counts[i])
            json_put_count(by_code, error_code_name_at(i), counts[i]);
}

static void read_errors_by_code(JsonNode by_code, FieldRef ref)
{
    uint64_t *counts = ref.member;
    for (size_t i = 0; i < ERROR_CODE_COUNT; i++)
        counts[i] = json_count(json_optional(by_code, error_code_name_at(i)));
}

static void merge_errors_by_code(FieldRef sum, FieldRef part)
{
    for (size_t i = 0; i < ERROR_CODE_COUNT; i++)
        ((uint64_t *)sum.member)[i] += ((const uint64_t *)part.member)[i];
}

static void write_unknown_codes(json_object *object, FieldRef ref)
{
    const Tally *tally = ref.member;
    if (tally->unknown_code_count == 0)
        return;
    json_object *list = json_put_array(object, ref.key);
    for (size_t i = 0; i < tally->unknown_code_count; i++)
        json_object_array_add(list, json_object_new_int(tally->unknown_codes[i]));
}

static void read_unknown_codes(JsonNode list, FieldRef ref)
{
    for (size_t i = 0; i < json_length(list, MAX_UNKNOWN_CODES); i++)
        tally_note_unknown_code(ref.member, json_error_code(json_item(list, i)));
}

static void merge_unknown_codes(FieldRef sum, FieldRef part)
{
    const Tally *added = part.member;
    for (size_t i = 0; i < added->unknown_code_count; i++)
        tally_note_unknown_code(sum.member, added->unknown_codes[i]);
}

static const ResultField ERROR_ROWS[] = {
    {"errors_by_code",
     AS_CUSTOM(Result, tally.errors_by_code, write_errors_by_code, read_errors_by_code),
     KEY_REQUIRED, merge_errors_by_code},
    {"unknown_error_codes", AS_CUSTOM(Result, tally, write_unknown_codes, read_unknown_codes),
     KEY_OPTIONAL, merge_unknown_codes},
    {"failed_operations", AS_DERIVED(write_failed_operations)}, /* read_operations reads it */
};
const FieldTable ERROR_FIELDS = {FIELD_TABLE(Result, ERROR_ROWS)};

/* ---- Accounting ---- */

static void write_failed(json_object *object, FieldRef ref)
{
    json_put_count(object, ref.key, result_accounting(ref.result).failed);
}

void write_unsent(json_object *object, FieldRef ref)
{
    json_put_count(object, ref.key, ref.result->pacing.unsent);
}

static const ResultField ACCOUNTING_ROWS[] = {
    {"planned", AS_COUNT(Result, planned), KEY_REQUIRED, merge_sum},
    {"succeeded", AS_DERIVED(write_succeeded)},
    {"failed", AS_DERIVED(write_failed)},
    {"unsent", AS_DERIVED(write_unsent)},
    {"unanswered_at_end", AS_COUNT(Result, tally.unanswered_at_end), KEY_OPTIONAL, merge_sum},
};
const FieldTable ACCOUNTING_FIELDS = {FIELD_TABLE(Result, ACCOUNTING_ROWS)};
