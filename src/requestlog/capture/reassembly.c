#include "requestlog/capture/reassembly.h"

#include <stdlib.h>

#include "base/memory.h"

/* No TCP window is larger, so a segment that lies further off belongs to another connection. */
#define MAX_DISTANCE_BYTES (INT32_C(1) << 30)

typedef struct HeldSegment {
    struct HeldSegment *next;
    uint32_t sequence, acknowledged;
    bool has_acknowledgement;
    size_t cut_bytes;
    int64_t time_us;
    Bytes payload; /* while it is held, a copy that follows this struct */
} HeldSegment;

/* Sequence numbers wrap around. */
static int32_t distance(uint32_t from, uint32_t to)
{
    return (int32_t)(to - from);
}

static bool follows_hole(const Flow *flow, const HeldSegment *segment)
{
    return distance(flow->next_sequence, segment->sequence) > 0;
}

static bool awaits_other_side(const Flow *other, const HeldSegment *segment)
{
    int32_t unseen_bytes = distance(other->next_sequence, segment->acknowledged);
    return segment->has_acknowledgement && other->has_started && unseen_bytes > 0 &&
           unseen_bytes <= MAX_HELD_BYTES;
}

static bool is_ready(const Flow flows[2], int side, const HeldSegment *segment)
{
    return !follows_hole(&flows[side], segment) && !awaits_other_side(&flows[!side], segment);
}

static void deliver(Flow *flow, int side, const HeldSegment *segment, FlowReceiver receiver)
{
    int64_t ahead = distance(flow->next_sequence, segment->sequence);
    size_t repeated = ahead < 0 ? (size_t)-ahead : 0, whole = segment->payload.size;
    if (repeated >= whole + segment->cut_bytes)
        return;
    flow->next_sequence = segment->sequence + (uint32_t)(whole + segment->cut_bytes);
    if (repeated < whole || ahead > 0)
        receiver.deliver(receiver.context, side, ahead > 0 ? (size_t)ahead : 0,
                         bytes_after(segment->payload, repeated), segment->time_us);
    if (segment->cut_bytes)
        receiver.deliver(receiver.context, side, segment->cut_bytes, bytes_of(""),
                         segment->time_us);
}

static void hold(Flow *flow, const HeldSegment *segment)
{
    HeldSegment *copy = memory_require(malloc(sizeof *copy + segment->payload.size));
    *copy = *segment;
    copy->payload.data = memcpy(copy + 1, segment->payload.data, segment->payload.size);
    bool is_last = flow->first_held && distance(flow->last_held->sequence, copy->sequence) >= 0;
    HeldSegment **link = is_last ? &flow->last_held->next : &flow->first_held;
    while (*link && distance((*link)->sequence, copy->sequence) >= 0)
        link = &(*link)->next;
    copy->next = *link;
    *link = copy;
    if (!copy->next)
        flow->last_held = copy;
    flow->held_bytes += (uint32_t)copy->payload.size;
    flow->held_count++;
}

static HeldSegment *take_first_held(Flow *flow)
{
    HeldSegment *segment = flow->first_held;
    flow->first_held = segment->next;
    flow->held_bytes -= (uint32_t)segment->payload.size;
    flow->held_count--;
    return segment;
}

static void release_first(Flow *flow, int side, FlowReceiver receiver)
{
    HeldSegment *segment = take_first_held(flow);
    deliver(flow, side, segment, receiver);
    free(segment);
}

static void release_ready(Flow flows[2], FlowReceiver receiver)
{
    for (int side = 0, idle_turns = 0; idle_turns < 2; side = !side) {
        Flow *flow = &flows[side];
        for (idle_turns++; flow->first_held && is_ready(flows, side, flow->first_held);
             idle_turns = 1)
            release_first(flow, side, receiver);
    }
}

/* Gives up the wait that comes first in the exchange. */
static void give_up_one_wait(Flow flows[2], int preferred_side, FlowReceiver receiver)
{
    const HeldSegment *own = flows[preferred_side].first_held,
                      *other = flows[!preferred_side].first_held;
    bool is_other_earlier =
        other &&
        (!own || (own->has_acknowledgement && distance(other->sequence, own->acknowledged) > 0));
    int side = is_other_earlier ? !preferred_side : preferred_side;
    Flow *flow = &flows[side];
    if (flow->first_held)
        release_first(flow, side, receiver);
    release_ready(flows, receiver);
}

static bool is_overdue(const Flow *flow, int64_t now_us)
{
    return flow->first_held &&
           (now_us - flow->first_held->time_us > MAX_HOLD_US || flow->held_bytes > MAX_HELD_BYTES ||
            flow->held_count > MAX_HELD_SEGMENTS);
}

void reassembly_flush(Flow flows[2], int first_side, FlowReceiver receiver)
{
    while (flows[0].first_held || flows[1].first_held)
        give_up_one_wait(flows, first_side, receiver);
}

void reassembly_add(Flow flows[2], int side, const Segment *segment, FlowReceiver receiver)
{
    Flow *flow = &flows[side];
    HeldSegment added = {.sequence = segment->sequence + (segment->flags & SEGMENT_SYN ? 1 : 0),
                         .acknowledged = segment->acknowledged,
                         .has_acknowledgement = segment->flags & SEGMENT_ACK,
                         .cut_bytes = segment->cut_bytes,
                         .time_us = segment->time_us,
                         .payload = segment->payload};
    int32_t ahead = distance(flow->next_sequence, added.sequence);
    if (!flow->has_started || ahead > MAX_DISTANCE_BYTES || ahead < -MAX_DISTANCE_BYTES) {
        reassembly_flush(flows, side, receiver);
        flow->has_started = true;
        flow->next_sequence = added.sequence;
    }
    if (added.payload.size + added.cut_bytes == 0)
        return;
    if (!flow->first_held && is_ready(flows, side, &added))
        deliver(flow, side, &added, receiver);
    else
        hold(flow, &added);
    if (!flows[0].first_held && !flows[1].first_held)
        return;
    release_ready(flows, receiver);
    while (is_overdue(&flows[0], segment->time_us) || is_overdue(&flows[1], segment->time_us))
        give_up_one_wait(flows, side, receiver);
}

void reassembly_free(Flow flows[2])
{
    for (Flow *flow = flows; flow < flows + 2; flow++)
        while (flow->first_held)
            free(take_first_held(flow));
}
