#include "run/live_line.h"

#include "console/log.h"

static void on_start(Observer *self, const LoadStatus *status)
{
    LiveLine *line = (LiveLine *)self;
    const EngineSettings *settings = status->settings;
    const ReplayResult *replay = status->result->replay;
    LoadLimits limits = {settings->warmup_ns, settings->time_limit_ns, settings->iterations,
                         result_is_scenario(status->result)};
    if (replay && (limits.requests == 0 || replay->log_requests < limits.requests))
        limits.requests = replay->log_requests;
    line->view = (LiveView){.limits = limits};
    line->progress = (Progress){0};
}

static void on_second(Observer *self, const LoadStatus *status, const Tally *second,
                      int64_t length_ns)
{
    live_view_update(&((LiveLine *)self)->view, second, length_ns, status->offset_ns);
}

static void on_poll(Observer *self, const LoadStatus *status)
{
    LiveLine *line = (LiveLine *)self;
    if (progress_is_due(&line->progress))
        live_view_draw(&line->view, status->result, status->offset_ns, status->is_stopping);
}

static void on_end(Observer *self)
{
    (void)self;
    log_wipe_status();
}

LiveLine live_line_make(void)
{
    return (LiveLine){
        .observer = {
            .on_start = on_start, .on_second = on_second, .on_poll = on_poll, .on_end = on_end}};
}
