/* The pieces that a page is made of. Text from users and servers enters only through html_text. */
#pragma once

#include "report/table.h"

/* Any bytes, as text that is safe between tags and within a quoted attribute. */
void html_text(Buffer *out, Bytes text);

/* `classes` may be empty. Empty text gives no element. */
void html_element(Buffer *out, const char *tag, const char *classes, const char *text);

/* Empty for TONE_PLAIN. */
const char *html_tone_class(Tone tone);

/* A short stretch of line in the style of those classes, as a legend has it. */
void html_swatch(Buffer *out, const char *pen);

/* The classes that draw the nth of several things, for n below PEN_COUNT. */
enum { PEN_COUNT = 12 };
const char *html_pen(size_t index);

/* With `has_pens`, each row starts with the swatch of its own pen. */
void html_table(Buffer *out, const Table *table, size_t max_rows, bool has_pens);

/* A name that fits a legend. It is not yet safe to print. */
typedef struct {
    char text[64];
} Label;

/* Sets `labels[index]` so that it differs from those before it. */
void html_set_label(Label *labels, size_t index, const char *name);
