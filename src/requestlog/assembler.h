/* Rows to requests: gathers each multi's rows, and counts in the log's skips what is left out. */
#pragma once

#include "requestlog/log_rows.h"

enum { MAX_MULTI_ROWS = 200000, MAX_MULTI_BYTES = 256 << 20 };

/* Valid until the next one is read. A multi's `op_num` agrees with its parts. */
typedef struct {
    const LogRow *head;
    const LogRow *parts;
    size_t part_count;
    uint64_t row_number; /* of the head, from 1, as `inspect --rows` prints the log */
    SessionKey session;
} LogRequest;

/* Start with `log` set and the rest zeroed. */
typedef struct {
    LogRows *log;
    LogRow ahead; /* read, but not yet part of a request */
    ReadStatus ahead_status;
    uint64_t rows_taken;
    bool has_started;
    LogRow *group;
    size_t group_size, group_capacity;
    SessionKey session; /* of the group's first row */
    Buffer texts;       /* of the group */
} Assembler;

/* Besides requests it yields the rows of OP_OPEN_SESSION, which mark when a session began. */
ReadStatus assembler_next(Assembler *assembler, LogRequest *request, Error *error);

/* Also yields what a replay would skip, and leaves the rows as they are. */
ReadStatus assembler_next_unexamined(Assembler *assembler, LogRequest *request, Error *error);

void assembler_free(Assembler *assembler);

/* Whether the row has both times, in order, so that their difference is a latency. */
static inline bool row_has_latency(const LogRow *row)
{
    return row->request_time_us > 0 && row->response_time_us >= row->request_time_us;
}
