/*
 * Joins the Request rows of raw exports with their Response or Finalize rows. A plain SELECT
 * returns rows in no particular order, so they are sorted, on disk if need be.
 */
#pragma once

#include "base/sorter.h"
#include "requestlog/services.h"
#include "requestlog/skips.h"

/* A zeroed RawJoin is empty. */
typedef struct {
    Sorter *by_request, *by_time;
    Buffer packed;
    Services services;
    bool has_requests;
    int64_t first_event_us;
} RawJoin;

bool raw_join_add(RawJoin *join, const LogRow *row, Error *error);

/*
 * Call once after all rows are added. A response without a Request row stands for its request,
 * unless the log has such rows and began after this one was sent: then it counts as cut.
 */
bool raw_join_finish(RawJoin *join, Skips *skips, Error *error);

/* Rows of the 15-column form with the response's extra columns, in the order of their times. */
ReadStatus raw_join_next(RawJoin *join, LogRow *row, Error *error);

void raw_join_free(RawJoin *join);
