#include "report/markdown_report.h"

#include "report/findings.h"
#include "report/formats/markdown.h"
#include "report/result_columns.h"
#include "report/run_verdict.h"
#include "report/scenario_report.h"
#include "report/summary.h"
#include "report/verification_report.h"

static void add_heading(Buffer *out, const SavedResult *saved)
{
    const char *name = saved->result.name;
    Buffer text = {0};
    buffer_printf(&text, "%s: %s", name && name[0] ? name : saved->path,
                  run_verdict_of(&saved->result).word);
    markdown_heading(out, buffer_text(&text));
    buffer_free(&text);
}

/* Nothing if the result does not tell. */
static void append_fact(Buffer *text, const SavedResult *saved, const char *before, ResultFact fact,
                        const char *after)
{
    Buffer value = {0};
    result_fact_append(&value, fact, saved);
    if (value.size)
        buffer_printf(text, "%s%s%s", before, buffer_text(&value), after);
    buffer_free(&value);
}

static void add_facts(Buffer *out, const SavedResult *saved)
{
    Buffer text = {0};
    append_fact(&text, saved, "Load: ", FACT_LOAD, ". ");
    append_fact(&text, saved, "Hosts: ", FACT_HOSTS, ". ");
    append_fact(&text, saved, "Servers: ", FACT_SERVERS, ". ");
    append_fact(&text, saved, "Started: ", FACT_STARTED, " UTC. ");
    if (saved->result.duration_ns)
        buffer_printf(&text, "Measured for %s.", units_seconds(saved->result.duration_ns).text);
    markdown_paragraph(out, TONE_PLAIN, buffer_text(&text));
    buffer_free(&text);
}

static void add_verification(Buffer *out, const Verification *verification)
{
    if (!verification->is_present)
        return;
    Buffer text = {0};
    markdown_table(out, "", verification_report_checks(verification, false));
    verification_report_coverage(&text, verification);
    markdown_paragraph(out, TONE_PLAIN, buffer_text(&text));
    for (size_t i = 0; i < verification->example_count; i++) {
        text.size = 0;
        verification_report_heading(&text, &verification->examples[i]);
        buffer_printf(&text, ": %s", verification->examples[i].seen);
        markdown_paragraph(out, TONE_PLAIN, buffer_text(&text));
        markdown_table(out, "", verification_report_proof(&verification->examples[i]));
    }
    buffer_free(&text);
}

static void add_details(Buffer *out, const Result *result)
{
    markdown_open_details(out, "Details");
    markdown_table(out, findings_latency_title(result), summary_percentiles(result));
    markdown_table(out, "", summary_servers(result));
    if (result->duration_ns)
        markdown_table(out, "", summary_endpoints(result));
    markdown_table(out, "", scenario_report_counters(result));
    markdown_table(out, "", summary_recorded_latency(result));
    markdown_table(out, "Unexpected results:", summary_mismatches(result));
    markdown_table(out, "For example:", summary_mismatch_examples(result));
    add_verification(out, &result->verification);
    markdown_close_details(out);
}

void markdown_report(Buffer *out, const SavedResult *saved)
{
    const Result *result = &saved->result;
    add_heading(out, saved);
    add_facts(out, saved);
    PathList sentences = {0};
    run_verdict_explain(&sentences, "", result);
    markdown_list(out, &sentences);
    path_list_free(&sentences);
    markdown_table(out, "", summary_thresholds(result));
    markdown_table(out, "", scenario_report_violations(result));
    markdown_table(out, findings_search_title(result), summary_search(result));
    markdown_table(out, "", summary_operations(result));
    markdown_table(out, "", scenario_report_timings(result));
    markdown_table(out, "", summary_counts(result));
    markdown_table(out, "Outages:", summary_outages(result));
    add_details(out, result);
}
