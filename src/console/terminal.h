/* What the stream that people read can show. */
#pragma once

#include "base/buffer.h"

/* A zeroed one stands for a pipe or a file. */
typedef struct {
    bool is_interactive;
    bool has_colour;
    int columns; /* 0 for no limit */
} Terminal;

typedef enum { TONE_PLAIN, TONE_STRONG, TONE_GOOD, TONE_WARNING, TONE_BAD } Tone;

/* Asks anew each time, as windows are resized. NO_COLOR and TERM=dumb are respected. */
Terminal terminal_of(int fd);

/* All text here must be safe to print. */
int terminal_width(Bytes text);

/* The start of the text that fits into the columns. */
Bytes terminal_cut(Bytes text, int columns);

void terminal_append(Buffer *out, Terminal terminal, Tone tone, Bytes text);

/* Breaks it into lines at blanks, and ends it with a newline. It may be any bytes. */
void terminal_paragraph(Buffer *out, Terminal terminal, Tone tone, const char *text);
