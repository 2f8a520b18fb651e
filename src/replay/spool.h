/*
 * A whole log, checked and put in the order in which the server most likely saw it: by zxid for
 * raw exports, else by response time. A session is never reversed.
 */
#pragma once

#include "base/sorter.h"
#include "replay/recorded.h"
#include "requestlog/assembler.h"

enum { NAME_SHAPES = 1 << 16 };

/* The requests that pass USUAL_MAX_REQUEST_BYTES. */
typedef struct {
    uint64_t count, first_row;
    size_t largest_bytes;
} Oversized;

/* Start zeroed but for `prefix_bytes`. Memory follows paths and sessions, not requests. */
typedef struct {
    size_t prefix_bytes; /* that playing puts before each path */
    NodeTable nodes;
    RecordedSession *sessions;
    uint64_t request_count;
    Oversized oversized;
    int64_t first_request_us, last_request_us; /* 0 if the log has no times */
    uint32_t *bytes_by_shape; /* the size last written to a name like this, digits aside */

    Sorter *sorter;
    uint64_t position;
    int64_t highest_zxid;
    bool orders_by_zxid;
} Spool;

/* Skipped requests are counted in the log's skips. */
bool spool_read(Spool *spool, LogRows *log, Error *error);
void spool_free(Spool *spool);

bool spool_rewind(Spool *spool, Error *error);
ReadStatus spool_next(Spool *spool, Recorded *request, Error *error);

/* The index of the path in `bytes_by_shape`. */
size_t spool_name_shape(Bytes path);
