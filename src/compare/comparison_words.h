/* What all formats say about a comparison, beside its table. No text here is safe to print. */
#pragma once

#include "compare/comparison_table.h"
#include "compare/regression.h"

/* "Base, 2 runs against keeper1:2181 (ZooKeeper 3.8.0): a.json b.json" */
void comparison_describe_side(Buffer *out, const char *title, Side side);

/* The rows that are left out because they equal others; or nothing. */
void comparison_describe_repeats(Buffer *out, const Comparison *comparison);

/* How far the verdicts can be trusted. */
TonedText comparison_certainty(const Comparison *comparison);

/* "pass", "fail" or "undecided", with its tone. */
TonedText gate_verdict(const Gate *gate);

/* "Gate at 5%: passed." and what limits that. gate_sentences has the reasons. */
void gate_describe(Buffer *out, const Gate *gate);

typedef struct {
    char text[128];
    Tone tone;
} Headline;

/* The verdict in a few words: the gate's, or without one (NULL), that of the main figures. */
Headline comparison_headline(const Comparison *comparison, const Gate *gate);

/* The main figures that are beyond noise, such as "Worse: Reads p99 +12.0%."; or nothing. */
void comparison_describe_changes(Buffer *out, const Comparison *comparison);

/* Of ROWS_OF_CLASSES, all but p99.9, which scatters too much. */
bool comparison_is_main_figure(const ComparedFigure *row);
