#include "report/run_verdict.h"

#include "base/memory.h"
#include "report/findings.h"
#include "report/scenario_report.h"
#include "report/verification_report.h"

RunVerdict run_verdict_of(const Result *result)
{
    const Verification *verification = &result->verification;
    if (verification_is_missed(verification))
        return (RunVerdict){verification_report_tone(verification),
                            verification->verdict == VERIFICATION_FAIL ? "Guarantee broken"
                                                                       : "Undecided"};
    if (result->scenario.violations)
        return (RunVerdict){TONE_BAD, "Invariant broken"};
    if (result->status == RUN_FAILED)
        return (RunVerdict){TONE_BAD, "Run failed"};
    if (run_was_cut_short(result))
        return (RunVerdict){TONE_WARNING, "Interrupted"};
    if (result->search && !search_best(result->search))
        return (RunVerdict){TONE_BAD, "No rate found"};
    if (result_missed_thresholds(result))
        return (RunVerdict){TONE_BAD, "Threshold missed"};
    if (result->search)
        return (RunVerdict){TONE_GOOD, "Rate found"};
    bool is_judged = result->threshold_count || (verification->is_present && !result->shard.count);
    return is_judged ? (RunVerdict){TONE_GOOD, "Passed"} : (RunVerdict){TONE_PLAIN, "Completed"};
}

static void describe_failure(Buffer *out, const Result *result)
{
    if (result->status == RUN_FAILED)
        buffer_printf(out, "The run failed: %s", result->failure);
}

static void describe_missed_thresholds(Buffer *out, const Result *result)
{
    size_t count = 0;
    for (size_t i = 0; i < result->threshold_count; i++)
        if (!result->thresholds[i].is_met)
            buffer_printf(out, "%s%s",
                          count++ ? ", " : "Thresholds missed: ", result->thresholds[i].expression);
}

static void describe_last_outage(Buffer *out, const Result *result)
{
    if (outage_log_ends_in_outage(&result->outages))
        buffer_printf(out, "Service had not returned when the run ended.");
}

static void add_finding(PathList *sentences, const char *prefix, const Result *result,
                        Finding *describe)
{
    Buffer text = {0};
    buffer_printf(&text, "%s", prefix);
    describe(&text, result);
    if (text.size > strlen(prefix))
        path_list_add(sentences, buffer_bytes(&text));
    buffer_free(&text);
}

void run_verdict_explain(PathList *sentences, const char *prefix, const Result *result)
{
    static Finding *const REASONS[] = {
        verification_report_verdict, scenario_report_verdict,    describe_failure,
        findings_describe_search,    describe_missed_thresholds, findings_describe_shards,
        describe_last_outage,        findings_describe_sessions};
    for (size_t i = 0; i < COUNT_OF(REASONS); i++)
        add_finding(sentences, prefix, result, REASONS[i]);
    for (size_t i = 0; i < FINDINGS_WARNING_COUNT; i++)
        add_finding(sentences, prefix, result, FINDINGS_WARNINGS[i]);
}
