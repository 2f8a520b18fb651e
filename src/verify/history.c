#include "verify/history.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

EphemeralHistory *probe_find_ephemeral(ProbeHistory *probe, EphemeralState state)
{
    for (size_t i = 0; i < EPHEMERALS_PER_PROBE; i++)
        if (probe->ephemerals[i].state == state)
            return &probe->ephemerals[i];
    return NULL;
}

void history_skip(History *history, Check check, const char *reason)
{
    CheckResult *result = &history->verification.checks[check];
    snprintf(result->skipped, sizeof result->skipped, "%s", reason);
}

static int64_t wall_clock_ms(const History *history, int64_t moment_ns)
{
    return clock_later(moment_ns + history->wall_clock_offset_ns, 0) / NS_PER_MS;
}

static ProofOperation describe(const History *history, const ProbeOperation *operation)
{
    ProofOperation words = {.sent_ms = wall_clock_ms(history, operation->sent_ns),
                            .answered_ms = wall_clock_ms(history, operation->answered_ns)};
    snprintf(words.member, sizeof words.member, "%s", history->members[operation->endpoint]);
    snprintf(words.session, sizeof words.session, "0x%" PRIx64, (uint64_t)operation->session_id);
    Buffer text = {0};
    operation_describe_request(&text, operation);
    snprintf(words.request, sizeof words.request, "%s", buffer_text(&text));
    text.size = 0;
    operation_describe_outcome(&text, operation);
    snprintf(words.outcome, sizeof words.outcome, "%s", buffer_text(&text));
    buffer_free(&text);
    return words;
}

static void add_proof(const History *history, ViolationExample *example, Proof proof)
{
    for (size_t i = 0; i < MAX_PROOF_OPERATIONS; i++) {
        const ProbeOperation *operation = proof.operations[i];
        if (!operation || operation->action == ACTION_NONE)
            continue;
        example->operations[example->operation_count++] = describe(history, operation);
        example->timestamp_ms =
            clock_later(example->timestamp_ms, wall_clock_ms(history, operation->answered_ns));
    }
}

bool history_check(History *history, Check check, bool holds, Proof proof, const char *format, ...)
{
    Verification *verification = &history->verification;
    verification->checks[check].checked++;
    verification->checks[check].violations += !holds;
    if (holds || !verification_has_room(verification, check))
        return holds;
    ViolationExample *example = &verification->examples[verification->example_count++];
    example->check = check;
    add_proof(history, example, proof);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(example->seen, sizeof example->seen, format, arguments);
    va_end(arguments);
    return false;
}
