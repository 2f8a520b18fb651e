#include "report/html_report.h"

#include <inttypes.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <time.h>

#include "base/memory.h"
#include "base/text.h"
#include "report/html_assets.h"
#include "report/html_curves.h"
#include "report/html_servers.h"
#include "report/html_timeline.h"
#include "report/html_verdict.h"
#include "report/summary.h"

_Static_assert((int)MAX_PAGE_RESULTS <= (int)PEN_COUNT, "each result needs a pen");

/* For all results together. A config may hold megabytes of node data. */
enum { MAX_SETTINGS_BYTES = 240000 };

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

static void add_replay(Buffer *out, const HtmlPage *page)
{
    html_page_add_tables(out, page, "Unexpected results", "wide", summary_mismatches);
    html_page_add_tables(out, page, "The first of them", "wide", summary_mismatch_examples);
    html_page_add_tables(out, page, "Recorded and replayed latency", "wide",
                         summary_recorded_latency);
}

/* ---- Settings ---- */

static void add_start_time(Buffer *out, const Result *result)
{
    time_t seconds = result->timestamp_ms / 1000;
    struct tm parts;
    char text[48];
    if (gmtime_r(&seconds, &parts) && strftime(text, sizeof text, "%F %T UTC", &parts))
        html_element(out, "li", "", text);
}

static void add_facts(Buffer *out, const Result *result)
{
    size_t sessions = 0;
    for (size_t i = 0; i < result->endpoint_count; i++)
        sessions += result->endpoints[i].sessions;
    add_start_time(out, result);
    if (result->duration_ns)
        buffer_printf(out, "<li>measured for %s</li>",
                      axis_figure(AXIS_SECONDS, clock_seconds(result->duration_ns)).text);
    buffer_printf(out, "<li>%s session%s on %s endpoint%s</li>", units_count(sessions).text,
                  sessions == 1 ? "" : "s", units_count(result->endpoint_count).text,
                  result->endpoint_count == 1 ? "" : "s");
}

static void add_provenance(Buffer *out, const HtmlPage *page, size_t index)
{
    const Result *result = html_page_result(page, index);
    buffer_printf(out, "<ul class=\"facts\">");
    if (page->count > 1) {
        html_element(out, "li", "", page->saved[index].path);
        add_facts(out, result);
    }
    buffer_printf(out, "<li>keeper-bench ");
    html_text(out, bytes_of(result->client_version));
    buffer_printf(out, "</li><li>%zu load thread%s</li><li>seed %" PRIu64 "</li></ul>",
                  result->threads, result->threads == 1 ? "" : "s", result->seed);
}

static void add_config(Buffer *out, json_object *settings, size_t max_bytes)
{
    const char *json =
        json_object_to_json_string_ext(settings, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
                                                     JSON_C_TO_STRING_NOSLASHESCAPE);
    Bytes rest = bytes_of(memory_require((void *)json));
    bool is_cut = rest.size > max_bytes;
    rest.size = is_cut ? max_bytes : rest.size;
    buffer_printf(out, "<pre class=\"scroll\">");
    while (rest.size) {
        html_text(out, text_split(&rest, '\n'));
        buffer_put_u8(out, '\n');
    }
    buffer_printf(out, "</pre>%s",
                  is_cut ? "<p class=\"note\">It is cut off here; the JSON has it all.</p>" : "");
}

static void add_settings(Buffer *out, const HtmlPage *page)
{
    for (size_t i = 0; i < page->count; i++) {
        html_page_open_card(out, page, i, "Config as used", page->count > 1 ? "" : "wide");
        add_provenance(out, page, i);
        add_config(out, page->saved[i].settings, MAX_SETTINGS_BYTES / page->count);
        buffer_printf(out, "</div>\n");
    }
}

/* ---- The page ---- */

static const struct {
    const char *id, *title;
    void (*add)(Buffer *, const HtmlPage *);
} SECTIONS[] = {{"time", "Over time", html_add_timeline},
                {"percentiles", "Percentiles", html_add_percentiles},
                {"requests", "Requests", add_requests},
                {"servers", "Servers", html_add_servers},
                {"search", "Rate search", html_add_search},
                {"replay", "Replay", add_replay},
                {"settings", "Settings", add_settings}};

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
    const Result *result = html_page_result(page, 0);
    if (page->count > 1)
        buffer_printf(out, "%zu results", page->count);
    else if (result->name && result->name[0])
        html_text(out, bytes_of(result->name));
    else
        buffer_printf(out, result->replay ? "Replay" : "Generated load");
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
    buffer_printf(out, "</h1>");
    if (page->count == 1) {
        buffer_printf(out, "<ul class=\"facts\">");
        add_facts(out, html_page_result(page, 0));
        buffer_printf(out, "</ul>");
    }
    buffer_printf(out, "</div><nav>%s</nav></header>\n", links);
}

void html_report_write(Buffer *out, const SavedResult *saved, size_t count)
{
    HtmlPage page;
    html_page_init(&page, saved, count);
    Buffer sections = {0}, links = {0};
    add_sections(&sections, &links, &page);
    add_head(out, &page);
    buffer_printf(out, "<body>");
    add_masthead(out, &page, buffer_text(&links));
    buffer_printf(out, "<main><section id=\"verdict\"><div class=\"cards\">\n");
    html_add_verdict(out, &page);
    buffer_printf(out, "</div></section>\n");
    buffer_append(out, buffer_bytes(&sections));
    buffer_printf(out, "</main>\n<script>%s</script></body></html>\n", HTML_SCRIPT);
    buffer_free(&sections);
    buffer_free(&links);
    html_page_free(&page);
}
