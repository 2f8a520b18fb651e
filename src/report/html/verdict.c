#include "report/html/verdict.h"

#include <stdio.h>

#include "report/html/cautions.h"
#include "report/html/thresholds.h"
#include "report/run_verdict.h"
#include "report/scenario_report.h"
#include "report/verification_report.h"

static void describe_ending(Buffer *out, const Result *result)
{
    size_t missed = result_missed_thresholds(result), count = result->threshold_count;
    if (result->status == RUN_FAILED)
        buffer_printf(out, "%s", result->failure);
    else if (result->status == RUN_INTERRUPTED)
        buffer_printf(out, "A signal stopped the run before its limit.");
    else if (result->search)
        findings_describe_search(out, result);
    else if (count)
        buffer_printf(out, "The run completed, and %s %zu of %zu threshold%s.",
                      missed ? "missed" : "met", missed ? missed : count, count,
                      count == 1 ? "" : "s");
    else if (result->shard.threshold_count)
        buffer_printf(out, "One shard alone has no pass or fail.");
    else if (!result->verification.is_present && !result->scenario.violations)
        buffer_printf(out, "No threshold was set, so there is no pass or fail.");
}

static void describe_step_shown(Buffer *out, const Result *result)
{
    if (!result->search)
        return;
    if (result->status != RUN_COMPLETED) {
        findings_describe_search(out, result);
        buffer_put_u8(out, ' ');
    }
    buffer_printf(out, "Outside the section on the search, the figures are of its %s step.",
                  search_best(result->search) ? "best" : "last");
}

/* ---- A search ---- */

static void describe_search_goal(Buffer *out, const Result *result)
{
    if (!result->search)
        return;
    size_t count = 0;
    buffer_printf(out, "To pass, a step had to keep up with its rate");
    for (size_t i = 0; i < result->threshold_count; i++)
        if (threshold_judges_steps(&result->thresholds[i]))
            buffer_printf(out, "%s%s", count++ ? ", " : " and meet ",
                          result->thresholds[i].expression);
    buffer_printf(out, count ? "." : "; no threshold limited its latency.");
    const SearchStep *ceiling = search_ceiling(result->search);
    if (ceiling && ceiling->verdict == SEARCH_STEP_MISSED_THRESHOLD && count > 1)
        buffer_printf(out, " The next step missed %s.", ceiling->missed);
}

/* ---- The banner ---- */

/* Only for a run that has no caution. */
static void describe_soundness(Buffer *out, const Result *result)
{
    if (result->status != RUN_COMPLETED || result->verification.is_alone)
        return;
    buffer_printf(out, "No request failed%s, and there was no outage.",
                  result->search ? " in the step that is shown" : "");
    if (result->search)
        buffer_printf(out, " The client was saturated in none of the steps.");
    else if (result->saturation.busy_share > 0)
        buffer_printf(out, " The client kept up: its busiest thread was %.0f%% busy.",
                      100 * result->saturation.busy_share);
}

static void add_banner(Buffer *out, const HtmlPage *page, size_t index)
{
    const Result *result = html_page_result(page, index);
    RunVerdict verdict = run_verdict_of(result);
    char classes[32];
    snprintf(classes, sizeof classes, "verdict %s", html_tone_class(verdict.tone));
    buffer_printf(out, "<div class=\"cards wide\">");
    html_page_open_card(out, page, index, verdict.word, classes);
    html_add_finding(out, result, "", verification_report_verdict);
    html_add_finding(out, result, "", scenario_report_verdict);
    html_add_finding(out, result, "", describe_ending);
    html_add_finding(out, result, "", describe_search_goal);
    if (html_has_cautions(result))
        html_add_cautions(out, result);
    else if (!verification_is_missed(&result->verification) && !result->scenario.violations)
        html_add_finding(out, result, "sound", describe_soundness);
    html_add_finding(out, result, "note", describe_step_shown);
    html_add_finding(out, result, "note", findings_describe_shards);
    buffer_printf(out, "</div>\n");
    html_page_add_table(out, page, index, "Thresholds", "", html_threshold_table(result));
    buffer_printf(out, "</div>\n");
}

/* Beside other results, one needs a banner only if the table does not say it all. */
static bool has_news(const Result *result)
{
    return result->status != RUN_COMPLETED || result->threshold_count || result->search ||
           result->verification.is_present || result->scenario.violations || result->shard.count ||
           html_has_cautions(result);
}

void html_add_verdict(Buffer *out, const HtmlPage *page)
{
    for (size_t i = 0; i < page->count; i++)
        if (page->count == 1 || has_news(html_page_result(page, i)))
            add_banner(out, page, i);
}
