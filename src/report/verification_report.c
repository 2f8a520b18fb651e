#include "report/verification_report.h"

#include <stdio.h>
#include <time.h>

#include "console/units.h"

Tone verification_report_tone(const Verification *verification)
{
    static const Tone TONES[] = {[VERIFICATION_PASS] = TONE_GOOD,
                                 [VERIFICATION_UNDECIDED] = TONE_WARNING,
                                 [VERIFICATION_FAIL] = TONE_BAD};
    return TONES[verification->verdict];
}

/* In UTC and to the millisecond, to be found in the servers' logs. */
static Figure moment(int64_t timestamp_ms, bool with_date)
{
    time_t seconds = timestamp_ms / 1000;
    struct tm parts;
    Figure figure = {"-"};
    char whole[32];
    if (gmtime_r(&seconds, &parts) &&
        strftime(whole, sizeof whole, with_date ? "%F %T" : "%T", &parts))
        snprintf(figure.text, sizeof figure.text, "%s.%03d", whole, (int)(timestamp_ms % 1000));
    return figure;
}

/* ---- Sentences ---- */

static void describe_failure(Buffer *out, const Verification *verification)
{
    const char *separator = "";
    buffer_printf(out, "Verification failed: the service broke its guarantees (");
    for (Check check = 0; check < CHECK_COUNT; check++) {
        if (verification->checks[check].violations) {
            buffer_printf(out, "%s%s", separator, check_name(check));
            separator = ", ";
        }
    }
    buffer_printf(out, ").");
    if (verification->lost_writes)
        buffer_printf(out, " It lost %s of the probes' %s acknowledged writes.",
                      units_count(verification->lost_writes).text,
                      units_count(verification->acknowledged_writes).text);
}

void verification_report_verdict(Buffer *out, const Result *result)
{
    const Verification *verification = &result->verification;
    if (!verification->is_present)
        return;
    if (verification->verdict == VERIFICATION_FAIL)
        describe_failure(out, verification);
    else if (verification->verdict == VERIFICATION_UNDECIDED)
        buffer_printf(out, "Verification is undecided: %s.", verification->undecided_reason);
    else
        buffer_printf(out, "Verification passed: the probes saw no guarantee broken.");
    if (verification->unreachable_members[0])
        buffer_printf(out, " Not reached at the end, and so not compared: %s.",
                      verification->unreachable_members);
}

void verification_report_coverage(Buffer *out, const Verification *verification)
{
    buffer_printf(out,
                  "The probes ran for %s. Writes acknowledged: %s, of which lost: %s. Writes in "
                  "doubt: %s, of which applied: %s. Members compared at the end: %s.",
                  units_seconds(verification->duration_ns).text,
                  units_count(verification->acknowledged_writes).text,
                  units_count(verification->lost_writes).text,
                  units_count(verification->doubtful_writes).text,
                  units_count(verification->doubtful_applied).text,
                  units_count(verification->members_compared).text);
    if (verification->tolerated_stale_reads)
        buffer_printf(out, " Stale reads after Sync that may be within the server's design: %s.",
                      units_count(verification->tolerated_stale_reads).text);
    if (verification->lacks_sequential_nodes)
        buffer_printf(out, " The server has no sequential nodes, so their names were not checked.");
    const CheckResult *ephemerals = &verification->checks[CHECK_EPHEMERALS];
    if (verification->expiries_seen == 0 && ephemerals->checked && !ephemerals->violations)
        buffer_printf(out, " No session was seen to expire; that needs a longer run.");
}

void verification_report_heading(Buffer *out, const ViolationExample *example)
{
    buffer_printf(out, "Violation of %s at %s UTC", check_name(example->check),
                  moment(example->timestamp_ms, true).text);
}

/* ---- Tables ---- */

Table verification_report_checks(const Verification *verification, bool with_promises)
{
    Table table = table_start("Guarantee|>Checked|>Violations|Skipped because|Promise");
    for (Check check = 0; check < CHECK_COUNT; check++) {
        const CheckResult *result = &verification->checks[check];
        table_cell(&table, check_name(check));
        table_cell(&table, units_count(result->checked).text);
        table_toned_cell(&table, result->violations ? TONE_BAD : TONE_PLAIN,
                         units_count(result->violations).text);
        table_toned_cell(&table, TONE_WARNING, result->skipped);
        table_cell(&table, with_promises ? check_promise(check) : "");
    }
    return table;
}

Table verification_report_proof(const ViolationExample *example)
{
    Table table = table_start("Sent|Answered|Member|Session|Request|Outcome");
    for (size_t i = 0; i < example->operation_count; i++) {
        const ProofOperation *operation = &example->operations[i];
        table_cell(&table, moment(operation->sent_ms, false).text);
        table_cell(&table, moment(operation->answered_ms, false).text);
        table_cell(&table, operation->member);
        table_cell(&table, operation->session);
        table_cell(&table, operation->request);
        table_cell(&table, operation->outcome);
    }
    return table;
}

/* ---- Text ---- */

/* Empties `text`. */
static void end_paragraph(Buffer *out, Terminal terminal, Tone tone, Buffer *text)
{
    terminal_paragraph(out, terminal, tone, buffer_text(text));
    buffer_free(text);
}

static void append_example(Buffer *out, Terminal terminal, const ViolationExample *example)
{
    Buffer text = {0};
    buffer_put_u8(out, '\n');
    verification_report_heading(&text, example);
    end_paragraph(out, terminal, TONE_BAD, &text);
    buffer_printf(&text, "Promised: %s", check_promise(example->check));
    end_paragraph(out, terminal, TONE_PLAIN, &text);
    buffer_printf(&text, "Seen: %s", example->seen);
    end_paragraph(out, terminal, TONE_PLAIN, &text);
    Table proof = verification_report_proof(example);
    table_finish_as_text(&proof, terminal, out);
}

void verification_report_text(Buffer *out, Terminal terminal, const Result *result)
{
    const Verification *verification = &result->verification;
    if (!verification->is_present)
        return;
    for (size_t i = 0; i < verification->example_count; i++)
        append_example(out, terminal, &verification->examples[i]);
    buffer_put_u8(out, '\n');
    Table checks = verification_report_checks(verification, false);
    table_finish_as_text(&checks, terminal, out);
    Buffer text = {0};
    verification_report_coverage(&text, verification);
    end_paragraph(out, terminal, TONE_PLAIN, &text);
    verification_report_verdict(&text, result);
    end_paragraph(out, terminal, verification_report_tone(verification), &text);
}
