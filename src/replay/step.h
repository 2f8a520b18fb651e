/* A step of the script while it is played, and what its result means. */
#pragma once

#include "replay/encode.h"
#include "result/replay_result.h"

typedef struct Step {
    Request request;
    StepHeader header;
    Buffer body; /* dependencies, then operations */
    uint64_t number;
    uint64_t requests_before; /* among the earlier steps */
    struct Step *next_of_slot;
    const void *upcoming, *upcoming_body; /* of a later step of the slot; only for prefetching */
    struct SlotWorker *first_waiter;
    EncodedStep encoding;
    int64_t position;  /* once it is done: how far a member must have come to show its effect */
    uint16_t endpoint; /* and the index of the one that it was sent to */
    bool is_done;
} Step;

static inline Bytes step_ops(const Step *step)
{
    return bytes_after(buffer_bytes(&step->body), sizeof(uint32_t) * step->header.dependency_count);
}

/* Compares the request's result with the recorded one, and counts it. */
RequestOutcome step_judge(ReplayResult *result, Step *step);

void step_describe(const Request *request, Buffer *out);
