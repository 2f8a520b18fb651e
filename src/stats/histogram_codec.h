/* HdrHistogram's compressed V2 encoding in base64, which all its ports can read. */
#pragma once

#include "base/error.h"
#include "stats/histogram.h"

/* The caller frees the text. */
char *histogram_encode(const Histogram *histogram);

/*
 * Adds the encoded counts to `histogram`. The encoding holds only buckets, so the minimum, maximum
 * and mean that result are as exact as those. After a failure, discard the histogram.
 */
bool histogram_decode(Bytes base64, Histogram *histogram, Error *error);
