#include "report/formats/junit.h"

#include "base/text.h"
#include "report/html/markup.h"

/* html_text serves XML too: it uses no named entity, and lets no control character through. */
static void append_attribute(Buffer *out, const char *name, Bytes value)
{
    buffer_printf(out, " %s=\"", name);
    html_text(out, value);
    buffer_put_u8(out, '"');
}

static void append_lines(Buffer *out, Bytes text)
{
    while (text.size) {
        html_text(out, text_split(&text, '\n'));
        if (text.size)
            buffer_put_u8(out, '\n');
    }
}

static void append_counts(Buffer *out, const size_t counts[CASE_OUTCOME_COUNT])
{
    size_t total = 0;
    for (CaseOutcome outcome = 0; outcome < CASE_OUTCOME_COUNT; outcome++)
        total += counts[outcome];
    buffer_printf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\"", total,
                  counts[CASE_FAILED], counts[CASE_ERROR], counts[CASE_SKIPPED]);
}

void junit_add_property(JunitSuite *suite, const char *name, const char *value)
{
    buffer_printf(&suite->properties, "      <property");
    append_attribute(&suite->properties, "name", bytes_of(name));
    append_attribute(&suite->properties, "value", bytes_of(value));
    buffer_printf(&suite->properties, "/>\n");
}

void junit_add_case(JunitSuite *suite, const char *name, CaseOutcome outcome, const char *text)
{
    static const char *const TAGS[CASE_OUTCOME_COUNT] = {[CASE_PASSED] = "system-out",
                                                         [CASE_FAILED] = "failure",
                                                         [CASE_ERROR] = "error",
                                                         [CASE_SKIPPED] = "skipped"};
    Buffer *out = &suite->cases;
    suite->counts[outcome]++;
    buffer_printf(out, "    <testcase");
    append_attribute(out, "classname", bytes_of(suite->name));
    append_attribute(out, "name", bytes_of(name));
    if (outcome == CASE_PASSED && text[0] == '\0') {
        buffer_printf(out, "/>\n");
        return;
    }
    buffer_printf(out, ">\n      <%s", TAGS[outcome]);
    Bytes lines = bytes_of(text);
    if (outcome != CASE_PASSED)
        append_attribute(out, "message", text_split(&lines, '\n'));
    buffer_put_u8(out, '>');
    append_lines(out, bytes_of(text));
    buffer_printf(out, "</%s>\n    </testcase>\n", TAGS[outcome]);
}

void junit_add_suite(JunitDocument *document, JunitSuite *suite, Bytes output)
{
    Buffer *out = &document->suites;
    buffer_printf(out, "  <testsuite");
    append_attribute(out, "name", bytes_of(suite->name));
    append_counts(out, suite->counts);
    buffer_printf(out, " time=\"%.3f\">\n", suite->seconds);
    if (suite->properties.size)
        buffer_printf(out, "    <properties>\n%s    </properties>\n",
                      buffer_text(&suite->properties));
    buffer_append(out, buffer_bytes(&suite->cases));
    buffer_printf(out, "    <system-out>");
    append_lines(out, output);
    buffer_printf(out, "</system-out>\n  </testsuite>\n");
    for (CaseOutcome outcome = 0; outcome < CASE_OUTCOME_COUNT; outcome++)
        document->counts[outcome] += suite->counts[outcome];
    buffer_free(&suite->properties);
    buffer_free(&suite->cases);
}

void junit_finish(JunitDocument *document, Buffer *out)
{
    buffer_printf(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                       "<testsuites name=\"keeper-bench\"");
    append_counts(out, document->counts);
    buffer_printf(out, ">\n");
    buffer_append(out, buffer_bytes(&document->suites));
    buffer_printf(out, "</testsuites>\n");
    buffer_free(&document->suites);
}
