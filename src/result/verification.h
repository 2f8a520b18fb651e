/* What --verify found: a count for each of the service's guarantees, and the proof of violations.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    CHECK_DURABILITY,
    CHECK_ATOMICITY,
    CHECK_COMPARE_AND_SET,
    CHECK_READ_AFTER_SYNC,
    CHECK_SESSION_ORDER,
    CHECK_WATCHES,
    CHECK_EPHEMERALS,
    CHECK_MEMBERS_AGREE,
    CHECK_COUNT
} Check;

/* In this order, so that the worst of several is the highest. */
typedef enum {
    VERIFICATION_PASS,
    VERIFICATION_UNDECIDED,
    VERIFICATION_FAIL,
    VERIFICATION_VERDICT_COUNT
} VerificationVerdict;

/* As the JSON has them. */
extern const char *const CHECK_KEYS[CHECK_COUNT];
extern const char *const VERIFICATION_VERDICT_NAMES[VERIFICATION_VERDICT_COUNT];

/* Such as "read after sync". */
const char *check_name(Check check);

/* A sentence. */
const char *check_promise(Check check);

enum {
    MAX_EXAMPLES_PER_CHECK = 2,
    MAX_VIOLATION_EXAMPLES = CHECK_COUNT * MAX_EXAMPLES_PER_CHECK,
    MAX_PROOF_OPERATIONS = 3,
};

typedef struct {
    int64_t sent_ms, answered_ms; /* wall-clock times */
    char member[272];
    char session[20]; /* its id, as servers log it */
    char request[112], outcome[64];
} ProofOperation;

typedef struct {
    Check check;
    int64_t timestamp_ms; /* wall-clock time at which it was seen */
    char seen[200];       /* a sentence */
    ProofOperation operations[MAX_PROOF_OPERATIONS];
    size_t operation_count;
} ViolationExample;

typedef struct {
    uint64_t checked, violations;
    char skipped[80]; /* why the check was left out, or empty */
} CheckResult;

/* A zeroed one is that of a run without --verify. Its texts are not yet safe to print. */
typedef struct {
    bool is_present;
    VerificationVerdict verdict;
    char undecided_reason[400];
    bool is_alone;       /* the run had no load */
    int64_t duration_ns; /* of the steady probing */
    /* Of the writes that durability follows. A lost one was acknowledged first. */
    uint64_t acknowledged_writes, lost_writes, doubtful_writes, doubtful_applied;
    uint64_t tolerated_stale_reads; /* after Sync, where the server's design allows them */
    uint64_t expiries_seen;         /* of sessions that the probes gave up without a Close */
    bool lacks_sequential_nodes;    /* so compare and set went without them */
    uint64_t members_compared;
    char unreachable_members[400]; /* at the end, separated by commas */
    CheckResult checks[CHECK_COUNT];
    ViolationExample examples[MAX_VIOLATION_EXAMPLES]; /* in the order in which they were found */
    size_t example_count;
} Verification;

/* Whether another example of that check is wanted. */
bool verification_has_room(const Verification *verification, Check check);

uint64_t verification_violations(const Verification *verification);

/* Whether it was asked for and did not pass. */
static inline bool verification_is_missed(const Verification *verification)
{
    return verification->is_present && verification->verdict != VERIFICATION_PASS;
}
