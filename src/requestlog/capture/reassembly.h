/*
 * Puts the segments of a TCP connection in order and drops what is repeated. A segment is held
 * while one before it is missing, and while it acknowledges bytes that have not been seen, so that
 * no reply comes before its request. What stays missing for too long is a gap.
 */
#pragma once

#include "requestlog/capture/segment.h"

enum { MAX_HELD_BYTES = 4 << 20, MAX_HELD_SEGMENTS = 4096 };
#define MAX_HOLD_US INT64_C(3000000)

/* What one side has sent. A zeroed one has sent nothing. */
typedef struct {
    bool has_started;
    uint32_t next_sequence;
    struct HeldSegment *first_held, *last_held; /* by sequence number */
    uint32_t held_bytes, held_count;
} Flow;

typedef struct {
    void *context;
    /* `missing_bytes` is the size of the gap before `bytes`, as a rule 0. Either may be empty. */
    void (*deliver)(void *context, int side, size_t missing_bytes, Bytes bytes, int64_t time_us);
} FlowReceiver;

/* `side` is the index of the sender's flow. */
void reassembly_add(Flow flows[2], int side, const Segment *segment, FlowReceiver receiver);

/* Delivers and frees all that is held, beginning with what `first_side` has sent. */
void reassembly_flush(Flow flows[2], int first_side, FlowReceiver receiver);

void reassembly_free(Flow flows[2]);
