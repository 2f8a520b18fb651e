#include "run/periodic_report.h"

#include "client/io_loop.h"
#include "console/log.h"
#include "report/text_report.h"

/* Collecting takes up to a tick of the loops, so shorter periods could not be measured. */
#define MIN_DELAY_NS (IO_LOOP_TICK_MS * NS_PER_MS)

static void schedule_next(PeriodicReport *report, const LoadStatus *status)
{
    int64_t *due_ns = &report->observer.collect_at_ns;
    /* None falls on the end of the warm-up, and the final report stands in at the time limit. */
    while (*due_ns <= status->offset_ns || *due_ns == 0 ||
           *due_ns == status->settings->time_limit_ns)
        *due_ns += report->delay_ns;
}

static void on_start(Observer *self, const LoadStatus *status)
{
    PeriodicReport *report = (PeriodicReport *)self;
    tally_init(&report->period, status->result->tally.endpoint_count);
    report->period_start_ns = 0;
    report->is_measuring = status->offset_ns >= 0;
    self->collect_at_ns = status->offset_ns;
    schedule_next(report, status);
}

static void on_counts(Observer *self, const Tally *counts)
{
    tally_add(&((PeriodicReport *)self)->period, counts);
}

static void print_report(PeriodicReport *report, const LoadStatus *status)
{
    Buffer text = {0};
    if (report->is_measuring) {
        Result so_far = *status->result;
        so_far.duration_ns = status->offset_ns;
        text_report_periodic(&text, &so_far, &report->period,
                             status->offset_ns - report->period_start_ns);
        tally_clear(&report->period);
        report->period_start_ns = status->offset_ns;
    } else {
        text_report_warmup(&text, status->result->tally.warmup_requests);
    }
    log_block(&text);
}

static void on_poll(Observer *self, const LoadStatus *status)
{
    PeriodicReport *report = (PeriodicReport *)self;
    if (!report->is_measuring && status->offset_ns >= 0) {
        report->is_measuring = true;
        self->collect_at_ns = 0;
    } else if (status->offset_ns >= self->collect_at_ns) {
        print_report(report, status);
    }
    schedule_next(report, status);
}

static void on_end(Observer *self)
{
    tally_free(&((PeriodicReport *)self)->period);
}

PeriodicReport periodic_report_make(int64_t delay_ns)
{
    return (PeriodicReport){.observer = {.on_start = on_start,
                                         .on_counts = on_counts,
                                         .on_poll = on_poll,
                                         .on_end = on_end},
                            .delay_ns = clock_later(delay_ns, MIN_DELAY_NS)};
}
