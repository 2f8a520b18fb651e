/* A step of the script while it is played, and what its result means. */
#pragma once

#include "replay/encode.h"
#include "stats/replay_result.h"

typedef struct Step {
    Flight flight;
    StepHeader header;
    Buffer body; /* dependencies, then operations */
    uint64_t number;
    struct Step *next_of_slot;
    struct Slot *first_waiter;
    Encoding encoding;
    bool is_done;
} Step;

static inline Bytes step_ops(const Step *step)
{
    return bytes_after(buffer_bytes(&step->body), sizeof(uint32_t) * step->header.dependency_count);
}

/* Compares the flight's result with the recorded one, and counts it. */
Verdict step_judge(ReplayResult *result, Step *step);

void step_describe(const Flight *flight, Buffer *out);
