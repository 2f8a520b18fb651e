#include "report/html/wall_clock.h"

#include <stdio.h>
#include <time.h>

#define END_OF_YEAR_9999_MS 253402300799000

enum { SECONDS_PER_DAY = 86400 };

Figure html_date_and_time(int64_t timestamp_ms)
{
    time_t seconds = timestamp_ms / 1000;
    struct tm parts;
    Figure figure;
    if (gmtime_r(&seconds, &parts) &&
        strftime(figure.text, sizeof figure.text, "%F %T UTC", &parts))
        return figure;
    return (Figure){"-"};
}

/* Between two loops of a replay, the measurement's clock stands still. */
bool html_has_clock(const Result *result)
{
    return result->timestamp_ms > 0 && result->timestamp_ms < END_OF_YEAR_9999_MS &&
           !(result->replay && result->replay->loops > 1);
}

Figure html_time_of_day(const Result *result, int64_t offset_ns)
{
    Figure figure = {""};
    if (!html_has_clock(result))
        return figure;
    int64_t timestamp_ms = result->timestamp_ms + offset_ns / NS_PER_MS;
    int second = (int)(timestamp_ms / 1000 % SECONDS_PER_DAY);
    snprintf(figure.text, sizeof figure.text, "%02d:%02d:%02d.%03d", second / 3600,
             second / 60 % 60, second % 60, (int)(timestamp_ms % 1000));
    return figure;
}
