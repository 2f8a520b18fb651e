/*
 * A whole log, checked and put in the order in which the server most likely saw it: by zxid if it
 * has those of one service, else by response time. Each session keeps its own order.
 */
#pragma once

#include "base/sorter.h"
#include "replay/plan/recorded.h"
#include "requestlog/assembler.h"

enum { NAME_SHAPES = 1 << 16 };

/* The requests that are larger than USUAL_MAX_REQUEST_BYTES. */
typedef struct {
    uint64_t count, first_row;
    size_t largest_bytes;
} Oversized;

/* Start zeroed but for `prefix_bytes`. Memory grows with paths and sessions, not requests. */
typedef struct {
    size_t prefix_bytes; /* that playing puts before each path */
    NodeTable nodes;
    RecordedSession *sessions;
    uint64_t request_count; /* with the openings of sessions */
    uint64_t opening_count;
    Oversized oversized;
    int64_t first_request_us, last_request_us; /* 0 if the log has no times */
    uint32_t *bytes_by_shape;                  /* the size last written to a name of each shape */

    Sorter *sorter;
    uint64_t position;
    int64_t highest_zxid;
    bool orders_by_zxid;
    bool has_latencies;
    struct {
        int64_t zxid, time_us;         /* of an answered request, some seconds back */
        uint64_t writes, stale_writes; /* the latter came later, and yet have no higher zxid */
        bool is_any_missing;
    } zxid_check;
} Spool;

/* Skipped requests are counted in the log's skips. */
bool spool_read(Spool *spool, LogRows *log, Error *error);
void spool_free(Spool *spool);

/* Whether it is the server's own record of its writes, and so tells each node's last value. */
static inline bool spool_has_exact_order(const Spool *spool)
{
    return spool->orders_by_zxid && spool->highest_zxid && !spool->has_latencies;
}

bool spool_rewind(Spool *spool, Error *error);
ReadStatus spool_next(Spool *spool, Recorded *request, Error *error);

/* The index in `bytes_by_shape`: a hash of the path's last name, without its digits. */
size_t spool_name_shape(Bytes path);
