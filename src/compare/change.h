/* How much a figure changed between two sets of runs, and how sure that is. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* One run's figure. */
typedef struct {
    double value;
    /* What rounding or counting alone scatters it by. Runs that agree exactly prove no more. */
    double least_deviation;
} Observation;

typedef struct {
    const Observation *items;
    size_t count;
} Observations;

typedef struct {
    double base, changed; /* each side's mean; NAN without a run */
    double estimate;
    double low, high; /* its 95% confidence interval; NAN if there is none */
} FigureChange;

/* The t that Student's distribution exceeds, in either direction, with a chance of 5%. */
double change_critical_t(double degrees_of_freedom);

/* Of the arithmetic means, in the figure's unit. An interval takes two runs a side. */
FigureChange change_as_difference(Observations base, Observations changed);

/*
 * Of the geometric means, in percent. A 0 has no logarithm: with one, the means are arithmetic and
 * there is no interval.
 */
FigureChange change_as_percent(Observations base, Observations changed);

/* From one mean to the other; infinite if it rose from 0. */
double change_percent_of_base(FigureChange change);

bool change_has_interval(FigureChange change);

/* Whether it has an interval, and that holds 0. */
bool change_is_noise(FigureChange change);
