#include "console/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/memory.h"

static const Figure NONE = {"-"};

Figure units_count(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    Figure figure = {""};
    char *end = figure.text;
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return figure;
}

static Figure with_digits(int digits, double value, const char *unit)
{
    if (isnan(value))
        return NONE;
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*g%.16s", digits, value, unit);
    return figure;
}

Figure units_rate(double per_second)
{
    return per_second >= 999.95 && per_second < 1e19 ? units_count((uint64_t)round(per_second))
                                                     : with_digits(4, per_second, "");
}

Figure units_time(double milliseconds)
{
    if (milliseconds == 0)
        return (Figure){"0"};
    if (milliseconds < 0.9995)
        return with_digits(3, milliseconds * 1000, " µs");
    if (milliseconds < 999.5)
        return with_digits(3, milliseconds, " ms");
    return with_digits(milliseconds < 999500 ? 3 : 7, milliseconds / 1000, " s");
}

Figure units_exact(double value, const char *unit)
{
    Figure suffix;
    snprintf(suffix.text, sizeof suffix.text, "%s%s", unit[0] == 'm' ? " " : "", unit);
    return with_digits(value < 1e7 ? 7 : 12, value, suffix.text);
}

Figure units_seconds(int64_t duration_ns)
{
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "%.3f s", clock_seconds(duration_ns));
    return figure;
}

Figure units_clock(double seconds)
{
    int whole = (int)fmin(seconds, INT32_MAX);
    Figure figure;
    if (whole < 3600)
        snprintf(figure.text, sizeof figure.text, "%d:%02d", whole / 60, whole % 60);
    else
        snprintf(figure.text, sizeof figure.text, "%d:%02d:%02d", whole / 3600, whole / 60 % 60,
                 whole % 60);
    return figure;
}

Figure units_bytes(double bytes)
{
    static const char *const UNITS[] = {" B", " KiB", " MiB", " GiB", " TiB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < COUNT_OF(UNITS); unit++)
        bytes /= 1024;
    return with_digits(3, bytes, UNITS[unit]);
}
