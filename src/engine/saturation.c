#include "engine/saturation.h"

#include <math.h>
#include <stdlib.h>

#include "base/file.h"
#include "client/io_loop.h"
#include "stats/availability.h"

#define MIN_WINDOW_NS (200 * NS_PER_MS)

/* A loop whose tick is later than this was not running, or not getting round. */
#define STALL_NS (IO_LOOP_TICK_MS * NS_PER_MS * 3)

enum { MAX_SCHEDSTAT_BYTES = 4096 };

/* The time on a core, plus the wait for one, which is the second figure in schedstat. */
static int64_t busy_ns(void)
{
    Buffer text = {0};
    int64_t waited_ns = 0;
    if (file_read("/proc/thread-self/schedstat", MAX_SCHEDSTAT_BYTES, &text, &(Error){""}))
        waited_ns = strtoll(strchrnul(buffer_text(&text), ' '), NULL, 10);
    buffer_free(&text);
    return clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + waited_ns;
}

void saturation_gauge_tick(SaturationGauge *gauge, int64_t now_ns)
{
    int64_t gap_ns = now_ns - gauge->last_tick_ns;
    if (gauge->start_ns == 0) {
        gauge->start_ns = now_ns;
        gauge->busy_at_start_ns = busy_ns();
    } else if (gap_ns > STALL_NS && gap_ns < MIN_PAUSE_NS) { /* a pause is reported by itself */
        gauge->stalled_ns += gap_ns - IO_LOOP_TICK_MS * NS_PER_MS;
    }
    gauge->last_tick_ns = now_ns;
}

void saturation_gauge_finish(const SaturationGauge *gauge, Saturation *worst)
{
    double window_ns = (double)(clock_now_ns() - gauge->start_ns);
    if (gauge->start_ns == 0 || window_ns < MIN_WINDOW_NS)
        return;
    double busy_share = fmin(1, (double)(busy_ns() - gauge->busy_at_start_ns) / window_ns);
    worst->busy_share = fmax(worst->busy_share, busy_share);
    worst->stalled_share = fmax(worst->stalled_share, (double)gauge->stalled_ns / window_ns);
}
