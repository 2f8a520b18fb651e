/* The pieces that a page is made of. Text from users and servers enters only through html_text. */
#pragma once

#include "console/table.h"

/* Any bytes, as text that is safe between tags and within a quoted attribute. */
void html_text(Buffer *out, Bytes text);

/* `classes` may be empty. Empty text gives no element. */
void html_element(Buffer *out, const char *tag, const char *classes, const char *text);

/* Empty for TONE_PLAIN. */
const char *html_tone_class(Tone tone);

/* A short line in the style of those classes, as a legend has it. */
void html_swatch(Buffer *out, const char *style);

/* The classes that draw the nth of several things, for n below LINE_STYLE_COUNT. */
enum { LINE_STYLE_COUNT = 12 };
const char *html_line_style(size_t index);

/* With `has_swatches`, each row starts with the swatch of its own line style. */
void html_table(Buffer *out, const Table *table, size_t max_rows, bool has_swatches);

/* A part of the time axis. */
typedef struct {
    double from_seconds, to_seconds;
} TimeSpan;

/* Within a tag: tells the page's script which time the element is about. */
void html_span_attributes(Buffer *out, TimeSpan span);

/* A table with a span for each row, to which the page's script can zoom. */
void html_table_of_spans(Buffer *out, const Table *table, size_t max_rows, const TimeSpan *spans);
