/* `verification`. */
#include "result/fields/tables.h"

static const ResultField OPERATION_ROWS[] = {
    {"sent_timestamp", AS_INT64(ProofOperation, sent_ms), KEY_REQUIRED},
    {"answered_timestamp", AS_INT64(ProofOperation, answered_ms), KEY_REQUIRED},
    {"member", AS_CHARS(ProofOperation, member), KEY_REQUIRED},
    {"session", AS_CHARS(ProofOperation, session), KEY_REQUIRED},
    {"request", AS_CHARS(ProofOperation, request), KEY_REQUIRED},
    {"outcome", AS_CHARS(ProofOperation, outcome), KEY_REQUIRED},
};
static const FieldTable OPERATION_FIELDS = {FIELD_TABLE(ProofOperation, OPERATION_ROWS)};

static void write_promise(json_object *object, FieldRef ref)
{
    json_put_text(object, ref.key, check_promise(((const ViolationExample *)ref.member)->check));
}

static const ResultField EXAMPLE_ROWS[] = {
    {"check", AS_CHOICE(ViolationExample, check, CHECK_KEYS), KEY_REQUIRED},
    {"timestamp", AS_INT64(ViolationExample, timestamp_ms), KEY_REQUIRED},
    {"promised", AS_DERIVED(write_promise)},
    {"seen", AS_CHARS(ViolationExample, seen), KEY_REQUIRED},
    {"operations", AS_ARRAY(ViolationExample, operations, operation_count, OPERATION_FIELDS),
     KEY_REQUIRED},
};
static const FieldTable EXAMPLE_FIELDS = {FIELD_TABLE(ViolationExample, EXAMPLE_ROWS)};

static void merge_examples(FieldRef sum, FieldRef part)
{
    Verification *all = field_owner(sum);
    const Verification *added = field_owner(part);
    for (size_t i = 0; i < added->example_count; i++)
        if (verification_has_room(all, added->examples[i].check))
            all->examples[all->example_count++] = added->examples[i];
}

/* ---- `checks`: an object with a key for each check ---- */

static const ResultField CHECK_ROWS[] = {
    {"checked", AS_COUNT(CheckResult, checked), KEY_REQUIRED, merge_sum},
    {"violations", AS_COUNT(CheckResult, violations), KEY_REQUIRED, merge_sum},
    {"skipped", AS_CHARS(CheckResult, skipped), KEY_IF_SET, merge_first_set},
};
static const FieldTable CHECK_FIELDS = {FIELD_TABLE(CheckResult, CHECK_ROWS)};

static FieldRef ref_to_check(FieldRef ref, Check check)
{
    return field_ref_to(ref, &((Verification *)ref.member)->checks[check]);
}

static void write_checks(json_object *object, FieldRef ref)
{
    json_object *checks = json_put_object(object, ref.key);
    for (Check check = 0; check < CHECK_COUNT; check++)
        fields_write(json_put_object(checks, CHECK_KEYS[check]), &CHECK_FIELDS,
                     ref_to_check(ref, check));
}

static void read_checks(JsonNode checks, FieldRef ref)
{
    for (Check check = 0; check < CHECK_COUNT; check++)
        fields_read(json_optional(checks, CHECK_KEYS[check]), &CHECK_FIELDS,
                    ref_to_check(ref, check));
}

static void merge_checks(FieldRef sum, FieldRef part)
{
    for (Check check = 0; check < CHECK_COUNT; check++)
        fields_merge(&CHECK_FIELDS, ref_to_check(sum, check), ref_to_check(part, check));
}

/* ---- The whole ---- */

static const ResultField ROWS[] = {
    {"verdict", AS_CHOICE(Verification, verdict, VERIFICATION_VERDICT_NAMES), KEY_REQUIRED,
     merge_max},
    {"undecided_reason", AS_CHARS(Verification, undecided_reason), KEY_IF_SET, merge_first_set},
    {"alone", AS_FLAG(Verification, is_alone), KEY_IF_SET, merge_max},
    {"duration_seconds", AS_SECONDS(Verification, duration_ns), KEY_OPTIONAL, merge_max},
    {"acknowledged_writes", AS_COUNT(Verification, acknowledged_writes), KEY_REQUIRED, merge_sum},
    {"lost_writes", AS_COUNT(Verification, lost_writes), KEY_REQUIRED, merge_sum},
    {"doubtful_writes", AS_COUNT(Verification, doubtful_writes), KEY_REQUIRED, merge_sum},
    {"doubtful_applied", AS_COUNT(Verification, doubtful_applied), KEY_REQUIRED, merge_sum},
    {"tolerated_stale_reads", AS_COUNT(Verification, tolerated_stale_reads), KEY_OPTIONAL,
     merge_sum},
    {"expiries_seen", AS_COUNT(Verification, expiries_seen), KEY_OPTIONAL, merge_sum},
    {"lacks_sequential_nodes", AS_FLAG(Verification, lacks_sequential_nodes), KEY_IF_SET,
     merge_max},
    {"members_compared", AS_COUNT(Verification, members_compared), KEY_OPTIONAL, merge_max},
    {"unreachable_members", AS_CHARS(Verification, unreachable_members), KEY_IF_SET,
     merge_first_set},
    {"checks", AS_CUSTOM_PART(write_checks, read_checks), KEY_REQUIRED, merge_checks},
    {"examples", AS_ARRAY(Verification, examples, example_count, EXAMPLE_FIELDS), KEY_REQUIRED,
     merge_examples},
};

static void mark_present(JsonNode object, FieldRef ref)
{
    (void)object;
    ((Verification *)ref.member)->is_present = true;
}

const FieldTable VERIFICATION_FIELDS = {FIELD_TABLE(Verification, ROWS), mark_present};

/* A shard without a verification keeps the whole from passing, if any other has one. */
void merge_verification(FieldRef sum, FieldRef part)
{
    static const Verification ABSENT = {.verdict = VERIFICATION_UNDECIDED,
                                        .undecided_reason = "a shard did not start its probes"};
    const Verification *added = part.member;
    ((Verification *)sum.member)->is_present |= added->is_present;
    merge_rows(sum, added->is_present ? part : field_ref_to(part, &ABSENT));
}
