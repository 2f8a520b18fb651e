/*
 * When an open loop's requests are due. Arrivals are numbered by position: position n is due when
 * the integral of the rate reaches n. Position 0 is the start of the measurement, and the warm-up
 * has the negative ones.
 */
#pragma once

#include "base/clock.h"
#include "base/random.h"
#include "config/tree.h"

#define DEFAULT_ARRIVAL "uniform"
#define MIN_RATE 1e-3
#define MAX_RATE 1e9

enum { MAX_RATE_STAGES = 100000 };

typedef struct {
    double start_seconds, seconds;
    double from_rate, to_rate;
    double start_position;
} RateStage;

typedef struct {
    double rate;       /* 0 for a closed loop; with stages, that of the warm-up */
    RateStage *stages; /* in the config's arena */
    size_t stage_count;
    bool is_poisson;
} Schedule;

/* Reads `rate`, `rate_stage` and `arrival`. Faults go to the config. */
Schedule schedule_read(Config *config);

/* Leaves one shard's equal part of each rate. */
void schedule_divide(Schedule *schedule, size_t shard_count);

/* 0 if it has no end. */
int64_t schedule_length_ns(const Schedule *schedule);

/* From the start of the measurement; NEVER_NS past the last stage. */
int64_t schedule_offset_ns(const Schedule *schedule, double position);

/* The inverse: how many arrivals are due by then. */
double schedule_position(const Schedule *schedule, int64_t offset_ns);

/* The time that so many even arrivals take up, with the gap after the last but no pause. */
int64_t schedule_span_ns(const Schedule *schedule, uint64_t arrivals);

/* Every `stride`th arrival. Streams interleave to an even flow, or add up to a Poisson one. */
typedef struct {
    double position; /* of its next arrival */
    double index, stride;
    Random gaps;
} ArrivalStream;

/* Puts the stream on its first arrival from `position` on. */
void arrival_stream_restart(ArrivalStream *stream, const Schedule *schedule, double position);
void arrival_stream_advance(ArrivalStream *stream, const Schedule *schedule);

/* Its measured arrivals before that offset. Of Poisson ones, the expected number. */
uint64_t arrival_stream_backlog(const ArrivalStream *stream, const Schedule *schedule,
                                int64_t end_ns);
