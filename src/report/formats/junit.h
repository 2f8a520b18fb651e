/* JUnit's XML, as CI servers read it. All text may be any bytes. */
#pragma once

#include "base/buffer.h"

typedef enum { CASE_PASSED, CASE_FAILED, CASE_ERROR, CASE_SKIPPED, CASE_OUTCOME_COUNT } CaseOutcome;

/* Start with `name`, which is borrowed, and `seconds`. It is also the class of its cases. */
typedef struct {
    const char *name;
    double seconds;
    Buffer properties, cases;
    size_t counts[CASE_OUTCOME_COUNT];
} JunitSuite;

/* A zeroed one is empty. */
typedef struct {
    Buffer suites;
    size_t counts[CASE_OUTCOME_COUNT];
} JunitDocument;

void junit_add_property(JunitSuite *suite, const char *name, const char *value);

/* `text` may be empty, or have several lines, of which the first is the message. */
void junit_add_case(JunitSuite *suite, const char *name, CaseOutcome outcome, const char *text);

/* Frees the suite. `output` is lines of text that go with it. */
void junit_add_suite(JunitDocument *document, JunitSuite *suite, Bytes output);

/* Appends the document, and frees it. */
void junit_finish(JunitDocument *document, Buffer *out);
