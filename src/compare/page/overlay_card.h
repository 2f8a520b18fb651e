/* The card with which a page of overlaid results opens, as the markup of a PageOpening. */
#pragma once

#include "config/defaults.h"
#include "result/saved_result.h"

/*
 * How each result differs from the first, in its figures and in its workload. There must be at
 * least two, and none may be from ClickHouse's tool.
 */
void overlay_card(Buffer *out, const SavedResults *all, DefaultFinder *find_default);
