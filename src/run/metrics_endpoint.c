#include "run/metrics_endpoint.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "console/log.h"
#include "metrics/exposition.h"
#include "metrics/http_server.h"
#include "metrics/listen_address.h"

#define FLAG_NAME "--metrics-listen"
#define RATE_WINDOW_NS (10 * NS_PER_MS)

struct MetricsEndpoint {
    Observer observer;
    HttpServer *server;
    pthread_mutex_t lock; /* guards the rest; only the supervising thread changes the figures */
    Figures figures;
    bool is_page_stale;
};

/* On the server's thread. It writes from a copy, so that the supervisor never waits for that. */
static bool render(void *context, Buffer *page)
{
    MetricsEndpoint *metrics = context;
    pthread_mutex_lock(&metrics->lock);
    bool is_stale = metrics->is_page_stale;
    metrics->is_page_stale = false;
    Figures copy = is_stale ? figures_copy(&metrics->figures) : (Figures){0};
    pthread_mutex_unlock(&metrics->lock);
    if (is_stale)
        exposition_write(page, &copy);
    figures_free(&copy);
    return is_stale;
}

/* ---- Observing ---- */

static void on_counts(Observer *self, const Tally *counts)
{
    MetricsEndpoint *metrics = (MetricsEndpoint *)self;
    pthread_mutex_lock(&metrics->lock);
    figures_add(&metrics->figures, counts);
    metrics->is_page_stale = true;
    pthread_mutex_unlock(&metrics->lock);
}

static void set_state(MetricsEndpoint *metrics, LoadState state, double offered_rate)
{
    pthread_mutex_lock(&metrics->lock);
    metrics->figures.state = state;
    metrics->figures.offered_rate = offered_rate;
    metrics->is_page_stale = true;
    pthread_mutex_unlock(&metrics->lock);
}

static LoadState state_of(const LoadStatus *status)
{
    return status->offset_ns < 0 ? LOAD_WARMING_UP : LOAD_MEASURING;
}

static double offered_rate_of(const LoadStatus *status)
{
    const Schedule *schedule = &status->settings->schedule;
    if (!engine_is_open_loop(status->settings))
        return NAN;
    if (status->is_stopping)
        return 0;
    if (schedule->stage_count == 0 || status->offset_ns < 0)
        return schedule->rate;
    double due = schedule_position(schedule, status->offset_ns + RATE_WINDOW_NS) -
                 schedule_position(schedule, status->offset_ns);
    return round(due / clock_seconds(RATE_WINDOW_NS) / MIN_RATE) * MIN_RATE;
}

static void note_status(Observer *self, const LoadStatus *status)
{
    set_state((MetricsEndpoint *)self, state_of(status), offered_rate_of(status));
}

static void on_second(Observer *self, const LoadStatus *status, const Tally *second,
                      int64_t length_ns)
{
    (void)second, (void)length_ns;
    note_status(self, status);
}

static void on_poll(Observer *self, const LoadStatus *status)
{
    if (state_of(status) != ((MetricsEndpoint *)self)->figures.state)
        note_status(self, status);
}

static void on_end(Observer *self)
{
    MetricsEndpoint *metrics = (MetricsEndpoint *)self;
    set_state(metrics, LOAD_ENDED, isnan(metrics->figures.offered_rate) ? NAN : 0);
}

Observer *metrics_endpoint_observer(MetricsEndpoint *metrics)
{
    return &metrics->observer;
}

/* ---- Opening and closing ---- */

bool metrics_endpoint_check(const RunFlags *flags, Error *error)
{
    ListenAddress address;
    return !flags->metrics_address ||
           listen_address_parse(flags->metrics_address, &address, error) ||
           error_prefix(error, FLAG_NAME);
}

size_t metrics_endpoint_descriptors(const RunFlags *flags)
{
    return flags->metrics_address ? HTTP_SERVER_DESCRIPTORS : 0;
}

/* The caller frees `endpoint_labels`. */
static RunDescription describe_run(const Job *job)
{
    const Launch *launch = &job->flags.launch;
    RunDescription run = {.version = KEEPER_BENCH_VERSION,
                          .name = job->name,
                          .scenario = job->scenario.settings.name,
                          .is_replay = job_is_replay(job),
                          .shard_index = launch->is_shard ? launch->shard.index : 0,
                          .shard_count = launch->is_shard ? launch->shard.count : 0,
                          .start_epoch_ms = clock_read_ns(CLOCK_REALTIME) / NS_PER_MS,
                          .endpoint_labels = memory_zeroed(job->endpoints.count, sizeof(char *)),
                          .endpoint_count = job->endpoints.count};
    for (size_t i = 0; i < run.endpoint_count; i++)
        run.endpoint_labels[i] = job->endpoints.items[i].label;
    return run;
}

static bool start_serving(MetricsEndpoint *metrics, const RunFlags *flags, Error *error)
{
    ListenAddress address;
    if (!listen_address_parse(flags->metrics_address, &address, error))
        return false;
    /* A launcher gives all shards one command line, and may put any number on this machine. */
    size_t port_count = flags->launch.is_shard ? flags->launch.shard.count : 1;
    int fd = listen_address_open(&address, port_count, error);
    if (fd < 0)
        return false;
    metrics->server =
        http_server_start(fd, (PageSource){EXPOSITION_CONTENT_TYPE, render, metrics}, error);
    if (metrics->server)
        log_line("Serving metrics at http://%s/metrics", listen_address_text(&address).text);
    return metrics->server != NULL;
}

MetricsEndpoint *metrics_endpoint_open(const Job *job, Error *error)
{
    MetricsEndpoint *metrics = memory_zeroed(1, sizeof *metrics);
    metrics->observer = (Observer){.on_start = note_status,
                                   .on_counts = on_counts,
                                   .on_second = on_second,
                                   .on_poll = on_poll,
                                   .on_end = on_end};
    pthread_mutex_init(&metrics->lock, NULL);
    metrics->figures = figures_make(describe_run(job));
    metrics->is_page_stale = true;
    if (start_serving(metrics, &job->flags, error))
        return metrics;
    error_prefix(error, FLAG_NAME);
    metrics_endpoint_close(metrics);
    return NULL;
}

void metrics_endpoint_close(MetricsEndpoint *metrics)
{
    if (!metrics)
        return;
    http_server_stop(metrics->server);
    free(metrics->figures.run.endpoint_labels);
    figures_free(&metrics->figures);
    pthread_mutex_destroy(&metrics->lock);
    free(metrics);
}
