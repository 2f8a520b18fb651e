#include "report/html/report.h"

#include <inttypes.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include "base/memory.h"
#include "report/html/assets.h"
#include "report/html/curves.h"
#include "report/html/headline.h"
#include "report/html/replay.h"
#include "report/html/servers.h"
#include "report/html/settings.h"
#include "report/html/subject.h"
#include "report/html/timeline.h"
#include "report/html/verdict.h"
#include "report/html/verification.h"
#include "report/html/wall_clock.h"
#include "report/scenario_report.h"
#include "report/summary.h"

_Static_assert((int)MAX_PAGE_RESULTS <= (int)LINE_STYLE_COUNT, "each result needs a line style");

/* ---- Sections of tables ---- */

static Table used_endpoints(const Result *result)
{
    return result->duration_ns ? summary_endpoints(result) : table_start("Endpoint");
}

static void add_requests(Buffer *out, const HtmlPage *page)
{
    html_page_add_tables(out, page, "By operation", "wide", summary_operations);
    html_page_add_tables(out, page, "By endpoint", "wide", used_endpoints);
}

static void add_scenario(Buffer *out, const HtmlPage *page)
{
    html_page_add_tables(out, page, "Violations", "wide", scenario_report_violations);
    html_page_add_tables(out, page, "Timings", "wide", scenario_report_timings);
    html_add_timing_curves(out, page);
    html_page_add_tables(out, page, "Counters", "", scenario_report_counters);
}

/* ---- The page ---- */

static const struct {
    const char *id, *title;
    void (*add)(Buffer *, const HtmlPage *);
} SECTIONS[] = {{"verification", "Verification", html_add_verification},
                {"search", "Rate search", html_add_search},
                {"scenario", "Scenario", add_scenario},
                {"replay", "Replay", html_add_replay},
                {"time", "Over time", html_add_timeline},
                {"percentiles", "Percentiles", html_add_percentiles},
                {"requests", "Requests", add_requests},
                {"servers", "Servers", html_add_servers},
                {"settings", "Settings", html_add_settings}};

static void add_sections(Buffer *out, Buffer *links, const HtmlPage *page)
{
    for (size_t i = 0; i < COUNT_OF(SECTIONS); i++) {
        size_t start = out->size;
        buffer_printf(out, "<section id=\"%s\"><h2>%s</h2><div class=\"cards\">\n", SECTIONS[i].id,
                      SECTIONS[i].title);
        size_t content_start = out->size;
        SECTIONS[i].add(out, page);
        if (out->size == content_start) {
            out->size = start;
            continue;
        }
        buffer_printf(out, "</div></section>\n");
        buffer_printf(links, "<a href=\"#%s\">%s</a>", SECTIONS[i].id, SECTIONS[i].title);
    }
}

static void add_title(Buffer *out, const HtmlPage *page)
{
    Buffer title = {0};
    if (page->title)
        buffer_printf(&title, "%s", page->title);
    else if (page->count > 1)
        buffer_printf(&title, "%zu results", page->count);
    else
        html_describe_title(&title, html_page_result(page, 0));
    html_text(out, buffer_bytes(&title));
    buffer_free(&title);
}

/* The policy admits our own style and script by their hashes, and nothing else. */
static void add_permission(Buffer *out, const char *directive, const char *source)
{
    unsigned char digest[SHA256_DIGEST_LENGTH], base64[2 * SHA256_DIGEST_LENGTH];
    memory_require(SHA256((const unsigned char *)source, strlen(source), digest));
    EVP_EncodeBlock(base64, digest, sizeof digest);
    buffer_printf(out, "; %s 'sha256-%s'", directive, (const char *)base64);
}

static void add_head(Buffer *out, const HtmlPage *page)
{
    buffer_printf(out, "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                       "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                       "base-uri 'none'; form-action 'none'");
    add_permission(out, "style-src", HTML_STYLE);
    add_permission(out, "script-src", HTML_SCRIPT);
    buffer_printf(out, "\">\n<meta name=\"viewport\" content=\"width=device-width, "
                       "initial-scale=1\">\n<title>");
    add_title(out, page);
    buffer_printf(out, " · keeper-bench</title>\n<style>%s</style></head>\n", HTML_STYLE);
}

static void add_masthead(Buffer *out, const HtmlPage *page, const char *links)
{
    buffer_printf(out, "<header><div><p class=\"brand\">keeper-bench</p><h1>");
    add_title(out, page);
    buffer_printf(out, "</h1></div><nav aria-label=\"Sections\">%s</nav>", links);
    if (page->count == 1)
        html_add_subject(out, page->saved);
    buffer_printf(out, "</header>\n");
}

static void add_first_section(Buffer *out, const HtmlPage *page, const PageOpening *opening)
{
    buffer_printf(out, "<section id=\"verdict\"><div class=\"cards\">\n");
    if (opening)
        buffer_append(out, opening->markup);
    if (page->count == 1)
        html_add_tiles(out, html_page_result(page, 0));
    if (page->count > 1) {
        html_add_side_by_side(out, page);
        html_add_subjects(out, page);
    }
    html_add_verdict(out, page);
    buffer_printf(out, "</div></section>\n");
}

/* Several results share no time of day. */
static void open_main(Buffer *out, const HtmlPage *page)
{
    if (page->count == 1 && html_has_clock(html_page_result(page, 0)))
        buffer_printf(out, "<main data-start-ms=\"%" PRId64 "\">",
                      html_page_result(page, 0)->timestamp_ms);
    else
        buffer_printf(out, "<main>");
}

void html_report_write(Buffer *out, const SavedResult *saved, size_t count,
                       const PageOpening *opening)
{
    HtmlPage page;
    html_page_init(&page, saved, count);
    page.title = opening ? opening->title : NULL;
    Buffer sections = {0}, links = {0};
    if (count)
        add_sections(&sections, &links, &page);
    add_head(out, &page);
    buffer_printf(out, "<body>");
    add_masthead(out, &page, buffer_text(&links));
    open_main(out, &page);
    add_first_section(out, &page, opening);
    buffer_append(out, buffer_bytes(&sections));
    buffer_printf(out, "</main>\n<script>%s</script></body></html>\n", HTML_SCRIPT);
    buffer_free(&sections);
    buffer_free(&links);
    html_page_free(&page);
}
