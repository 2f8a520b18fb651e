#include "replay/copy_player.h"

#include <assert.h>
#include <stdlib.h>

#include "base/integer.h"
#include "base/memory.h"
#include "engine/scheduler.h"
#include "replay/missing_containers.h"
#include "replay/step_window.h"

enum {
    STEPS_READ_AT_ONCE = 4096, /* so that reading does not hold replies up for long */
    MAX_SYNCS_IN_A_ROW = 200,  /* endpoints of different clusters would never catch up */
    PREFETCH_STEPS = 6,        /* the window is far larger than the cache */
};

/*
 * A position tells how far a member has come. It is a zxid where all members share them. Elsewhere
 * it is the number of steps done: a Sync brings its member up to all that were done before it.
 */
#define UNKNOWN_POSITION INT64_MAX

/* Plays the steps of one slot of the script, on one session after another. */
typedef struct SlotWorker {
    PinnedWorker pinned;
    CopyPlayer *copy;
    Step *first, *last;        /* not yet sent */
    uint32_t dependencies_met; /* of `first` */
    int64_t needed_position;   /* by `first` */
    uint32_t syncs_sent;       /* for `first` */
    bool awaits_step, awaits_aside, is_closed;
    struct SlotWorker *next_waiter; /* for the same step */
    Step aside;                     /* a Sync or a repair that is not in the script */
    MissingContainers missing;
    Step *last_read[PREFETCH_STEPS]; /* a ring; some may be other slots' by now */
    size_t read_count;
} SlotWorker;

struct CopyPlayer {
    const Playback *playback;
    ReplayResult *counts;
    int64_t delay_us;
    Buffer prefix;
    Encoder encoder;
    StepWindow window;
    uint64_t requests_read, warmup_requests; /* in all loops */
    uint64_t requests_sent;

    SlotWorker *slots;
    size_t slot_count;
    int64_t *position_by_endpoint; /* how far each is known to have come */
    int64_t highest_position;

    PlayedRoots played_roots;
};

/* Following `next_of_slot` would find each step only once the one before it has been loaded. */
static void note_as_upcoming(SlotWorker *slot, Step *step)
{
    Step **earlier = &slot->last_read[slot->read_count++ % PREFETCH_STEPS];
    if (*earlier) {
        (*earlier)->upcoming = step;
        (*earlier)->upcoming_body = step->body.data;
    }
    *earlier = step;
}

static bool read_ahead(CopyPlayer *copy, size_t most, Error *error)
{
    step_window_drop_done(&copy->window);
    for (; most && step_window_can_read(&copy->window); most--) {
        Step *step = step_window_read(&copy->window, error);
        if (!step)
            return false;
        step->requests_before = copy->requests_read;
        copy->requests_read += step->header.role == STEP_REQUEST;
        SlotWorker *slot = &copy->slots[step->header.slot];
        if (!slot->first)
            pinned_worker_wake(&slot->pinned);
        *(slot->first ? &slot->last->next_of_slot : &slot->first) = step;
        slot->last = step;
        note_as_upcoming(slot, step);
    }
    return true;
}

/* ---- Sending ---- */

static int64_t position_needed_after(const CopyPlayer *copy, const SlotWorker *slot,
                                     const Step *awaited)
{
    bool is_same_member = awaited->endpoint == slot->pinned.session->endpoint_index;
    /* A server may hang up on a Close before it has removed the session's nodes. */
    return !copy->playback->has_global_zxids && is_same_member && awaited->header.opcode != OP_CLOSE
               ? 0
               : awaited->position;
}

static bool are_dependencies_met(CopyPlayer *copy, SlotWorker *slot)
{
    const Step *step = slot->first;
    for (; slot->dependencies_met < step->header.dependency_count; slot->dependencies_met++) {
        uint64_t number =
            step->number - load_le32(step->body.data + sizeof(uint32_t) * slot->dependencies_met);
        Step *awaited = step_window_at(&copy->window, number);
        if (awaited->number != number) /* long done; any server that has come so far will do */
            slot->needed_position = copy->highest_position;
        else if (awaited->is_done)
            slot->needed_position =
                integer_max(slot->needed_position, position_needed_after(copy, slot, awaited));
        else {
            slot->awaits_step = true;
            slot->next_waiter = awaited->first_waiter;
            awaited->first_waiter = slot;
            return false;
        }
    }
    return true;
}

/* Reads are served by the member itself, which may not yet have another member's write. */
static bool has_caught_up(CopyPlayer *copy, SlotWorker *slot, int64_t planned_ns, int64_t now_ns)
{
    bool is_read = READ_KINDS >> operation_kind(slot->first->header.opcode) & 1;
    if (copy->playback->endpoint_count == 1 || !is_read ||
        slot->needed_position <= copy->position_by_endpoint[slot->pinned.session->endpoint_index])
        return true;
    if (scheduler_begin_housekeeping(&slot->pinned, &slot->aside.request, planned_ns, now_ns)) {
        slot->awaits_aside = true;
        slot->syncs_sent++;
        slot->aside.position = copy->highest_position;
        slot->aside.request.kind = KIND_SYNC;
        session_send_sync(slot->pinned.session, &slot->aside.request);
    }
    return false;
}

int64_t played_offset_ns(int64_t recorded_offset_us, double speed)
{
    double offset_ns = (double)recorded_offset_us * (double)NS_PER_US / speed;
    return offset_ns < 1e18 ? (int64_t)offset_ns : INT64_C(1000000000000000000);
}

static int64_t planned_ns_of(const CopyPlayer *copy, const StepHeader *header)
{
    return copy->playback->start_ns +
           played_offset_ns(header->offset_us + copy->delay_us, copy->playback->settings->speed);
}

/* 0 if it is played flat out. */
static int64_t moment_of(const CopyPlayer *copy, const StepHeader *header)
{
    return copy->playback->settings->speed > 0 ? planned_ns_of(copy, header) : 0;
}

static bool is_due(SlotWorker *slot, int64_t planned_ns, int64_t now_ns)
{
    if (planned_ns <= now_ns)
        return true;
    scheduler_wake_at(&slot->pinned, planned_ns, now_ns);
    return false;
}

/* Otherwise live sessions would run ahead, and use up the iterations of a lost one. */
static bool is_past_iterations(const CopyPlayer *copy, const Step *step, int64_t now_ns)
{
    const Playback *playback = copy->playback;
    return playback->iterations && now_ns >= playback->measure_from_ns &&
           step->requests_before >= copy->warmup_requests + playback->iterations;
}

static void mark_done(Step *step)
{
    assert(!step->is_done);
    step->is_done = true;
    while (step->first_waiter) {
        SlotWorker *waiter = step->first_waiter;
        step->first_waiter = waiter->next_waiter;
        waiter->awaits_step = false;
        pinned_worker_wake(&waiter->pinned);
    }
}

static bool send_first(CopyPlayer *copy, SlotWorker *slot, int64_t now_ns)
{
    Step *step = slot->first;
    memory_prefetch(step->upcoming, sizeof *step);
    memory_prefetch(step->upcoming_body, (size_t)2 * CACHE_LINE_BYTES);
    if (step->header.opcode == OP_OPEN_SESSION && slot->pinned.in_flight == 0) {
        mark_done(step); /* the session is ready */
        slot->first = step->next_of_slot;
        pinned_worker_wake(&slot->pinned); /* to drop the step, as no reply will come */
        return true;
    }
    bool is_close = step->header.opcode == OP_CLOSE;
    bool must_be_alone = is_close || step->header.opcode == OP_OPEN_SESSION;
    int64_t planned_ns = moment_of(copy, &step->header);
    if (slot->awaits_aside || is_past_iterations(copy, step, now_ns) ||
        slot->pinned.in_flight >= (must_be_alone ? 1 : copy->playback->settings->max_in_flight) ||
        !is_due(slot, planned_ns, now_ns) || !are_dependencies_met(copy, slot) ||
        !has_caught_up(copy, slot, planned_ns, now_ns))
        return false;
    if (!(step->header.role == STEP_REQUEST
              ? scheduler_begin_request(&slot->pinned, &step->request, planned_ns, now_ns)
              : scheduler_begin_housekeeping(&slot->pinned, &step->request, planned_ns, now_ns)))
        return false;
    step->request.kind = operation_kind(step->header.opcode);
    copy->requests_sent += step->header.role == STEP_REQUEST;
    copy->warmup_requests += step->header.role == STEP_REQUEST && !step->request.measured;
    step->encoding = (EncodedStep){.sent = step->header.opcode};
    if (copy->playback->settings->spares_nodes && step->header.role == STEP_REPAIR &&
        step->header.opcode == OP_REMOVE) {
        step->header.role = STEP_HOUSEKEEPING;
        session_send_sync(slot->pinned.session,
                          &step->request); /* harmless, and releases its waiters */
    } else if (is_close) {
        scheduler_close_session(&slot->pinned, &step->request);
    } else {
        step->encoding = encode_step(&copy->encoder, slot->pinned.session, &step->header,
                                     step_ops(step), &step->request);
    }
    session_send(slot->pinned.session);
    slot->first = step->next_of_slot;
    slot->dependencies_met = slot->syncs_sent = 0;
    slot->needed_position = 0;
    return true;
}

static void create_missing_container(CopyPlayer *copy, SlotWorker *slot, int64_t now_ns)
{
    Step *repair = &slot->aside;
    if (!scheduler_begin_housekeeping(&slot->pinned, &repair->request, 0, now_ns))
        return;
    missing_containers_take(&slot->missing, repair);
    slot->awaits_aside = true;
    repair->request.kind = KIND_CREATE;
    repair->encoding = encode_step(&copy->encoder, slot->pinned.session, &repair->header,
                                   step_ops(repair), &repair->request);
    session_send(slot->pinned.session);
}

/* A session whose opening is not recorded is opened as soon as its slot is free. */
static void reopen_if_due(SlotWorker *slot, int64_t now_ns)
{
    const StepHeader *header = &slot->first->header;
    if (header->opcode == OP_OPEN_SESSION && !is_due(slot, moment_of(slot->copy, header), now_ns))
        return;
    slot->is_closed = false;
    scheduler_reopen_session(&slot->pinned);
}

void copy_player_resume(PinnedWorker *worker, int64_t now_ns)
{
    SlotWorker *slot = (SlotWorker *)worker;
    CopyPlayer *copy = slot->copy;
    Error error;
    if (!read_ahead(copy, STEPS_READ_AT_ONCE, &error))
        scheduler_fail(worker, &error);
    if (step_window_is_finished(&copy->window))
        for (size_t i = 0; i < copy->slot_count; i++)
            scheduler_finish_worker(&copy->slots[i].pinned);
    if (slot->first && slot->is_closed)
        reopen_if_due(slot, now_ns);
    if (slot->missing.levels_left && !slot->awaits_aside && !worker->is_finished &&
        worker->session->state == SESSION_READY)
        create_missing_container(copy, slot, now_ns);
    while (slot->first && !slot->awaits_step && worker->session->state == SESSION_READY &&
           send_first(copy, slot, now_ns))
        continue;
}

/* ---- Results ---- */

static bool is_own_sync(const SlotWorker *slot, const Step *step)
{
    return step == &slot->aside && step->request.kind == KIND_SYNC;
}

static void note_position(CopyPlayer *copy, const SlotWorker *slot, Step *step)
{
    int64_t *reached = &copy->position_by_endpoint[slot->pinned.session->endpoint_index];
    int64_t zxid = step->request.zxid;
    step->endpoint = (uint16_t)slot->pinned.session->endpoint_index;
    if (copy->playback->has_global_zxids) {
        *reached = integer_max(*reached, zxid);
        copy->highest_position = integer_max(copy->highest_position, zxid);
        /* Keeper does not tell that of a Close, so whoever depends on it must sync. */
        step->position = step->header.opcode == OP_CLOSE && zxid <= 0 ? UNKNOWN_POSITION : zxid;
    } else if (!is_own_sync(slot, step)) {
        step->position = ++copy->highest_position;
    } else if (!error_code_is_session_fault(step->request.error)) {
        *reached = integer_max(*reached, step->position);
    }
}

static void complete_sync(SlotWorker *slot)
{
    /* ZooKeeper's leader answers a Sync without first applying what it has committed. */
    if (slot->aside.request.zxid <= 0 || slot->needed_position == UNKNOWN_POSITION ||
        slot->syncs_sent >= MAX_SYNCS_IN_A_ROW)
        slot->needed_position = 0;
    slot->copy->counts->syncs++;
}

RequestOutcome copy_player_complete(void *worker, Request *request, Error *error)
{
    (void)error;
    SlotWorker *slot = worker;
    CopyPlayer *copy = slot->copy;
    Step *step = (Step *)request;
    memory_prefetch(step->upcoming, sizeof *step);
    note_position(copy, slot, step);
    slot->awaits_aside &= step != &slot->aside;
    if (is_own_sync(slot, step)) {
        complete_sync(slot);
        return REQUEST_SUCCEEDED;
    }
    if (step->header.opcode == OP_CLOSE)
        slot->is_closed = true;
    if (step->header.changes_root)
        played_roots_note(&copy->played_roots, step);
    if (step->header.container_levels)
        missing_containers_note(&slot->missing, step);
    if (step != &slot->aside)
        mark_done(step); /* whatever its result: a failure releases the waiters too */
    return step_judge(copy->counts, step);
}

/* ---- What is left at the end ---- */

int64_t copy_player_next_planned_ns(const PinnedWorker *worker)
{
    const SlotWorker *slot = (const SlotWorker *)worker;
    return slot->first ? planned_ns_of(slot->copy, &slot->first->header) : NEVER_NS;
}

/* The script is in order of time but for overlaps, so a window that is all later ends the count. */
uint64_t copy_player_count_overdue(CopyPlayer *copy, int64_t moment_ns)
{
    uint64_t count = 0;
    for (const SlotWorker *slot = copy->slots; slot < copy->slots + copy->slot_count; slot++)
        for (const Step *step = slot->first; step; step = step->next_of_slot)
            count +=
                step->header.role == STEP_REQUEST && planned_ns_of(copy, &step->header) < moment_ns;
    StepHeader header;
    for (size_t later_in_a_row = 0;
         later_in_a_row < copy->window.capacity && step_window_skim(&copy->window, &header);) {
        bool is_overdue = planned_ns_of(copy, &header) < moment_ns;
        count += is_overdue && header.role == STEP_REQUEST;
        later_in_a_row = is_overdue ? 0 : later_in_a_row + 1;
    }
    return count;
}

bool copy_player_waits_for_lost_session(const CopyPlayer *copy)
{
    for (const SlotWorker *slot = copy->slots; slot < copy->slots + copy->slot_count; slot++)
        if (slot->first && scheduler_is_session_lost(&slot->pinned))
            return true;
    return false;
}

const PlayedRoots *copy_player_played_roots(const CopyPlayer *copy)
{
    return &copy->played_roots;
}

uint64_t copy_player_sent_count(const CopyPlayer *copy)
{
    return copy->requests_sent;
}

/* ---- Life cycle ---- */

CopyPlayer *copy_player_create(const Playback *playback, size_t copy_index, int64_t delay_us,
                               ReplayResult *counts)
{
    const ReplaySettings *settings = playback->settings;
    size_t slot_count = playback->script->slot_count;
    CopyPlayer *copy = memory_isolated(1, sizeof *copy);
    *copy = (CopyPlayer){.playback = playback,
                         .counts = counts,
                         .delay_us = delay_us,
                         .window = step_window_open(playback->script, settings->copies.count),
                         .slots = memory_isolated(slot_count, sizeof(SlotWorker)),
                         .slot_count = slot_count,
                         .position_by_endpoint =
                             memory_isolated(playback->endpoint_count, sizeof(int64_t))};
    copy->encoder.prefix = copies_place(&settings->copies, copy_index, bytes_of(""), &copy->prefix);
    copy->encoder.has_server_ttl = settings->has_server_ttl;
    return copy;
}

PinnedWorker *copy_player_worker(CopyPlayer *copy, size_t slot)
{
    return &copy->slots[slot].pinned;
}

static void clear_slots(CopyPlayer *copy)
{
    for (SlotWorker *slot = copy->slots; slot < copy->slots + copy->slot_count; slot++) {
        buffer_free(&slot->aside.body);
        buffer_free(&slot->missing.deepest);
        *slot = (SlotWorker){.pinned = {.session = slot->pinned.session}, .copy = copy};
    }
    played_roots_free(&copy->played_roots);
}

bool copy_player_rewind(CopyPlayer *copy, Error *error)
{
    clear_slots(copy);
    copy->requests_sent = 0;
    step_window_rewind(&copy->window);
    return read_ahead(copy, SIZE_MAX, error);
}

void copy_player_destroy(CopyPlayer *copy)
{
    clear_slots(copy);
    step_window_close(&copy->window);
    free(copy->slots);
    free(copy->position_by_endpoint);
    buffer_free(&copy->prefix);
    buffer_free(&copy->encoder.path);
    free(copy);
}
