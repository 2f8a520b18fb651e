/* The reports that go to a log or a pipe every `report_delay` seconds. */
#pragma once

#include "run/observer.h"

typedef struct {
    Observer observer;
    int64_t delay_ns;
    Tally period;
    int64_t period_start_ns;
    bool is_measuring;
} PeriodicReport;

/* `delay_ns` must be positive. It holds memory only during a load. */
PeriodicReport periodic_report_make(int64_t delay_ns);
