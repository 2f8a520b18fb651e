#include "report/junit_report.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "base/file.h"
#include "base/memory.h"
#include "report/findings.h"
#include "report/formats/format.h"
#include "report/result_columns.h"
#include "report/run_verdict.h"
#include "report/scenario_report.h"
#include "report/terminal_report.h"
#include "report/verification_report.h"

/* Frees the text. */
static void add_case(JunitSuite *suite, const char *kind, const char *subject, CaseOutcome outcome,
                     Buffer *text)
{
    char *name = memory_format("%s%s%s", kind, subject[0] ? ": " : "", subject);
    junit_add_case(suite, name, outcome, buffer_text(text));
    free(name);
    buffer_free(text);
}

static void add_run(JunitSuite *suite, const Result *result)
{
    if (result->status == RUN_FAILED)
        junit_add_case(suite, "run", CASE_ERROR, result->failure);
    else if (run_was_cut_short(result))
        junit_add_case(suite, "run", CASE_SKIPPED, "A signal stopped the run.");
    else
        junit_add_case(suite, "run", CASE_PASSED, "");
}

static void add_thresholds(JunitSuite *suite, const Result *result)
{
    Buffer text = {0};
    for (size_t i = 0; i < result->threshold_count; i++) {
        const Threshold *threshold = &result->thresholds[i];
        if (isnan(threshold->value))
            buffer_printf(&text, "There is no value");
        else
            buffer_printf(&text, "The value is %s",
                          units_exact(threshold->value, threshold_unit(threshold)).text);
        if (threshold->note)
            buffer_printf(&text, ", and %s", threshold->note);
        buffer_put_u8(&text, '.');
        add_case(suite, "threshold", threshold->expression,
                 threshold->is_met ? CASE_PASSED : CASE_FAILED, &text);
    }
    for (size_t i = 0; i < result->shard.threshold_count; i++) {
        findings_describe_shards(&text, result);
        add_case(suite, "threshold", result->shard.thresholds[i].expression, CASE_SKIPPED, &text);
    }
}

static void add_search(JunitSuite *suite, const Result *result)
{
    if (!result->search)
        return;
    CaseOutcome at_its_end = search_best(result->search) ? CASE_PASSED : CASE_FAILED;
    Buffer text = {0};
    findings_describe_search(&text, result);
    add_case(suite, "rate search", "", result->status == RUN_COMPLETED ? at_its_end : CASE_SKIPPED,
             &text);
}

static void add_invariant(JunitSuite *suite, const Result *result)
{
    const ScenarioResult *scenario = &result->scenario;
    if (scenario->violations == 0 && scenario->check == SCENARIO_CHECK_NONE)
        return;
    CaseOutcome unbroken = scenario->check == SCENARIO_CHECK_RAN ? CASE_PASSED : CASE_SKIPPED;
    Buffer text = {0};
    scenario_report_verdict(&text, result);
    for (size_t i = 0; i < scenario->example_count; i++)
        buffer_printf(&text, "\n%s", scenario->examples[i].text);
    add_case(suite, "invariant", "", scenario->violations ? CASE_FAILED : unbroken, &text);
}

/* Why a check without violations has not passed either; NULL if it has. */
static const char *doubt_about(const Verification *verification, const CheckResult *counts)
{
    if (counts->skipped[0])
        return counts->skipped;
    if (counts->checked == 0)
        return "Nothing was checked.";
    return verification->verdict == VERIFICATION_UNDECIDED ? "The verification is undecided."
                                                           : NULL;
}

static void add_guarantee(JunitSuite *suite, const Verification *verification, Check check)
{
    const CheckResult *counts = &verification->checks[check];
    const char *doubt = doubt_about(verification, counts);
    Buffer text = {0};
    if (counts->violations == 0 && doubt) {
        buffer_printf(&text, "%s", doubt);
        add_case(suite, "guarantee", check_name(check), CASE_SKIPPED, &text);
        return;
    }
    buffer_printf(&text, "Violations: %s, in %s checks.\nPromised: %s",
                  units_count(counts->violations).text, units_count(counts->checked).text,
                  check_promise(check));
    for (size_t i = 0; i < verification->example_count; i++)
        if (verification->examples[i].check == check)
            buffer_printf(&text, "\nSeen: %s", verification->examples[i].seen);
    add_case(suite, "guarantee", check_name(check), counts->violations ? CASE_FAILED : CASE_PASSED,
             &text);
}

static void add_verification(JunitSuite *suite, const Result *result)
{
    const Verification *verification = &result->verification;
    if (!verification->is_present)
        return;
    Buffer text = {0};
    verification_report_verdict(&text, result);
    add_case(suite, "verification", "",
             verification_is_missed(verification) ? CASE_FAILED : CASE_PASSED, &text);
    for (Check check = 0; check < CHECK_COUNT; check++)
        add_guarantee(suite, verification, check);
}

static void add_properties(JunitSuite *suite, const SavedResult *saved)
{
    Buffer text = {0};
    for (ResultFact fact = 0; fact < FACT_COUNT; fact++, text.size = 0) {
        result_fact_append(&text, fact, saved);
        if (text.size)
            junit_add_property(suite, RESULT_FACT_KEYS[fact], buffer_text(&text));
    }
    buffer_free(&text);
    double figures[RESULT_FIGURE_COUNT];
    result_figures_read(figures, &saved->result);
    for (size_t i = 0; i < RESULT_FIGURE_COUNT; i++)
        if (isfinite(figures[i]))
            junit_add_property(suite, result_figure_key(i), format_number(figures[i]).text);
}

/* Unlike a run's name, a file's is unique. CI servers would show ".json" as a class of its own. */
static char *suite_name(const char *path)
{
    const char *extension = file_extension(path);
    size_t length = strlen(path) - (strcasecmp(extension, ".json") == 0 ? strlen(extension) : 0);
    return memory_format("%.*s", (int)length, path);
}

void junit_report(JunitDocument *document, const SavedResult *saved)
{
    const Result *result = &saved->result;
    char *name = suite_name(saved->path);
    JunitSuite suite = {.name = name, .seconds = clock_seconds(result->duration_ns)};
    add_properties(&suite, saved);
    add_run(&suite, result);
    add_thresholds(&suite, result);
    add_search(&suite, result);
    add_invariant(&suite, result);
    add_verification(&suite, result);
    Buffer tables = {0};
    terminal_report(&tables, (Terminal){0}, result, true);
    junit_add_suite(document, &suite, buffer_bytes(&tables));
    buffer_free(&tables);
    free(name);
}
