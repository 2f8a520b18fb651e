#pragma once

#include "base/random.h"
#include "stats/histogram.h"
#include "support/unit.h"

/* An empty histogram that lasts until the test ends. */
Histogram *new_histogram(void);

/* From 0 to about an hour, with each power of two as likely as any other. */
uint64_t draw_latency_us(Random *random);

void assert_same_counts(const Histogram *actual, const Histogram *expected);
