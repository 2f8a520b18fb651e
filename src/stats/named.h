/* The timings and counters that a scenario names. A zeroed list is empty. */
#pragma once

#include "stats/histogram.h"

enum { MAX_FIGURE_NAME_BYTES = 64 };

/* A list uses either `timing` or `count`. */
typedef struct {
    char name[MAX_FIGURE_NAME_BYTES + 1];
    Histogram timing;
    uint64_t count;
} NamedFigure;

/* In the order of their names. */
typedef struct {
    NamedFigure *items;
    size_t count, capacity;
} NamedFigures;

/* Both results last until the next name is added. The first gives NULL for an unknown one. */
NamedFigure *named_find(const NamedFigures *figures, const char *name);
NamedFigure *named_find_or_add(NamedFigures *figures, const char *name);

/* Leaves out the figures of `part` that are empty. */
void named_add(NamedFigures *sum, const NamedFigures *part);

/* Empties each figure, and keeps its name and memory. */
void named_clear(NamedFigures *figures);
void named_free(NamedFigures *figures);

/* Whether they are equal but for letter case and spaces, which a threshold does not keep. */
bool named_are_alike(const char *name, const char *other);
