/* A comparison's rows as people read them, in every format. */
#pragma once

#include "compare/comparison.h"
#include "console/table.h"

/* A smaller change is only the rounding of the logarithms. */
#define NO_CHANGE_BELOW 1e-10

typedef struct {
    const char *text;
    Tone tone;
} TonedText;

/* Not yet safe to print. */
typedef struct {
    char text[128];
} RowText;

/* An interval that rests on few samples is not shown, and neither is a change from none to none. */
bool comparison_shows_change(const ComparedFigure *row);
bool comparison_shows_interval(const ComparedFigure *row);

/* "Reads p99"; "+4.2%"; "+1.0 to +7.5%". The last two are empty unless they are shown. */
RowText comparison_row_name(const Comparison *comparison, const ComparedFigure *row);
RowText comparison_row_change(const ComparedFigure *row);
RowText comparison_row_interval(const ComparedFigure *row);

TonedText comparison_row_verdict(const ComparedFigure *row);

typedef enum {
    ROWS_OF_CLASSES = 1, /* all requests, reads, writes and a scenario's timings */
    ROWS_OF_OPERATIONS = 2,
    ROWS_ALL = ROWS_OF_CLASSES | ROWS_OF_OPERATIONS
} RowChoice;

bool comparison_row_is_among(const ComparedFigure *row, RowChoice choice);
Table comparison_table(const Comparison *comparison, RowChoice choice);
