#include "compare/change.h"

#include <math.h>

#define CONFIDENCE 0.95

enum { SIMPSON_STEPS = 512, BISECTIONS = 48 };

/* The chance of |T| <= t. With t = sqrt(freedom) tan(angle), the density is a power of a cosine. */
static double central_chance(double t, double freedom)
{
    double step = atan(t / sqrt(freedom)) / SIMPSON_STEPS, sum = 0;
    for (int i = 0; i <= SIMPSON_STEPS; i++) {
        int weight = i == 0 || i == SIMPSON_STEPS ? 1 : 2 + 2 * (i % 2);
        sum += weight * pow(cos(i * step), freedom - 1);
    }
    double scale = exp(lgamma((freedom + 1) / 2) - lgamma(freedom / 2)) / sqrt(M_PI);
    return 2 * scale * sum * step / 3;
}

double change_critical_t(double degrees_of_freedom)
{
    double low = 1.9, high = 13; /* around the normal distribution's, and that of one degree */
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        *(central_chance(middle, degrees_of_freedom) < CONFIDENCE ? &low : &high) = middle;
    }
    return high;
}

typedef struct {
    double count, mean, variance_of_mean;
} Moments;

static Observation on_scale(Observation run, bool is_logarithmic)
{
    return is_logarithmic ? (Observation){log(run.value), run.least_deviation / run.value} : run;
}

static Moments moments_of(Observations runs, bool is_logarithmic)
{
    if (runs.count == 0)
        return (Moments){0, NAN, NAN};
    double count = (double)runs.count, sum = 0, squares = 0, least_squares = 0;
    for (size_t i = 0; i < runs.count; i++)
        sum += on_scale(runs.items[i], is_logarithmic).value;
    for (size_t i = 0; i < runs.count; i++) {
        Observation run = on_scale(runs.items[i], is_logarithmic);
        squares += pow(run.value - sum / count, 2);
        least_squares += pow(run.least_deviation, 2);
    }
    return (Moments){count, sum / count,
                     count > 1 ? fmax(squares / (count - 1), least_squares / count) / count : NAN};
}

/*
 * Welch's, but no more than two sides of the smaller size would have. Without that cap, 2 runs
 * against 8 of the same setup stand out 9% of the time.
 */
static double degrees_of_freedom(Moments a, Moments b)
{
    double share = a.variance_of_mean / (a.variance_of_mean + b.variance_of_mean);
    double welch = 1 / (pow(share, 2) / (a.count - 1) + pow(1 - share, 2) / (b.count - 1));
    return fmin(welch, 2 * (fmin(a.count, b.count) - 1));
}

static FigureChange difference_of(Moments base, Moments changed)
{
    double estimate = changed.mean - base.mean;
    double margin = sqrt(base.variance_of_mean + changed.variance_of_mean);
    if (margin > 0)
        margin *= change_critical_t(degrees_of_freedom(base, changed));
    return (FigureChange){base.mean, changed.mean, estimate, estimate - margin, estimate + margin};
}

FigureChange change_as_difference(Observations base, Observations changed)
{
    return difference_of(moments_of(base, false), moments_of(changed, false));
}

static bool are_positive(Observations runs)
{
    for (size_t i = 0; i < runs.count; i++)
        if (runs.items[i].value <= 0)
            return false;
    return true;
}

FigureChange change_as_percent(Observations base, Observations changed)
{
    if (!are_positive(base) || !are_positive(changed)) {
        FigureChange bare = {moments_of(base, false).mean, moments_of(changed, false).mean, 0, NAN,
                             NAN};
        bare.estimate = change_percent_of_base(bare);
        return bare;
    }
    FigureChange logs = difference_of(moments_of(base, true), moments_of(changed, true));
    return (FigureChange){exp(logs.base), exp(logs.changed), 100 * expm1(logs.estimate),
                          100 * expm1(logs.low), 100 * expm1(logs.high)};
}

double change_percent_of_base(FigureChange change)
{
    if (change.base == 0 && !isnan(change.changed))
        return change.changed > 0 ? INFINITY : 0;
    return 100 * (change.changed - change.base) / change.base;
}

bool change_has_interval(FigureChange change)
{
    return !isnan(change.low);
}

bool change_is_noise(FigureChange change)
{
    return change.low <= 0 && change.high >= 0;
}
