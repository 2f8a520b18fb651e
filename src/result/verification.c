#include "result/verification.h"

const char *const CHECK_KEYS[] = {"durability",      "atomicity",     "compare_and_set",
                                  "read_after_sync", "session_order", "watches",
                                  "ephemerals",      "members_agree"};

const char *const VERIFICATION_VERDICT_NAMES[] = {"pass", "undecided", "fail"};

static const struct {
    const char *name, *promise;
} WORDS[CHECK_COUNT] = {
    [CHECK_DURABILITY] = {"durability",
                          "Every acknowledged write is there afterwards, and no refused one."},
    [CHECK_ATOMICITY] = {"atomicity", "A multi shows whole or not at all."},
    [CHECK_COMPARE_AND_SET] = {"compare and set",
                               "One version has one winner, and sequential names never repeat."},
    [CHECK_READ_AFTER_SYNC] = {"read after sync", "A read after Sync is as new as any write that "
                                                  "was acknowledged before the Sync was sent."},
    [CHECK_SESSION_ORDER] = {"session order", "A session sees its own writes and never goes back, "
                                              "also after resuming."},
    [CHECK_WATCHES] = {"watches",
                       "A watch fires once, and before the session can read the change."},
    [CHECK_EPHEMERALS] = {"ephemerals", "An ephemeral node lasts as long as its session, and no "
                                        "longer than the timeout allows."},
    [CHECK_MEMBERS_AGREE] = {"members agree",
                             "At the end, every reachable member holds the same probe data."},
};

const char *check_name(Check check)
{
    return WORDS[check].name;
}

const char *check_promise(Check check)
{
    return WORDS[check].promise;
}

bool verification_has_room(const Verification *verification, Check check)
{
    size_t count = 0;
    for (size_t i = 0; i < verification->example_count; i++)
        count += verification->examples[i].check == check;
    return count < MAX_EXAMPLES_PER_CHECK && verification->example_count < MAX_VIOLATION_EXAMPLES;
}

uint64_t verification_violations(const Verification *verification)
{
    uint64_t sum = 0;
    for (Check check = 0; check < CHECK_COUNT; check++)
        sum += verification->checks[check].violations;
    return sum;
}
