/* --metrics-listen: an observer that sums what the load counts, and serves it for Prometheus. */
#pragma once

#include "run/job.h"
#include "run/observer.h"

typedef struct MetricsEndpoint MetricsEndpoint;

/* Whether the flag's value, if there is one, is an address. */
bool metrics_endpoint_check(const RunFlags *flags, Error *error);

/* The most file descriptors that it will hold; 0 without the flag. */
size_t metrics_endpoint_descriptors(const RunFlags *flags);

/*
 * For a job with the flag. Serves from now on, with all counters at 0, and sums over all loads that
 * it observes. The job must outlive it. NULL on failure.
 */
MetricsEndpoint *metrics_endpoint_open(const Job *job, Error *error);

/* Waits for no scraper. Takes NULL. */
void metrics_endpoint_close(MetricsEndpoint *metrics);

Observer *metrics_endpoint_observer(MetricsEndpoint *metrics);
