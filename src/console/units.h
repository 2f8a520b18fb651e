/* Figures for people to read. NAN, for a figure that does not exist, gives "-". */
#pragma once

#include <stdint.h>

/* Returned by value, so that `units_rate(x).text` can stand among printf's arguments. */
typedef struct {
    char text[40];
} Figure;

/* "1,234,567" */
Figure units_count(uint64_t count);

/* "0.25", "12.5", "7,950" */
Figure units_rate(double per_second);

/* Three digits: "412 µs", "4.12 ms", "41.2 s". */
Figure units_time(double milliseconds);

/* For a figure that is held against a limit, where rounding could make a miss look like a pass. */
Figure units_exact(double value, const char *unit);

/* To the millisecond: "12.345 s". */
Figure units_seconds(int64_t duration_ns);

/* "0:07", "1:02:03" */
Figure units_clock(double seconds);

/* "412 B", "4.12 MiB" */
Figure units_bytes(double bytes);
