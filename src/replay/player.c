#include "replay/player.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/integer.h"
#include "base/memory.h"
#include "engine/dispatch.h"
#include "replay/step.h"

enum {
    MAX_WINDOW_BYTES = 256 << 20,
    KEPT_BODY_BYTES = 1024,
    STEPS_READ_AT_ONCE = 4096, /* so that reading does not hold replies up for long */
    MAX_SYNCS_IN_A_ROW = 200,  /* endpoints of different clusters would never catch up */
};

#define UNKNOWN_ZXID INT64_MAX

typedef struct Slot Slot;

struct Slot {
    Step sync; /* only its flight and slot are used */
    Player *player;
    Session *session;
    Step *first, *last; /* not yet sent */
    size_t in_flight;
    uint32_t dependencies_met; /* of `first` */
    int64_t needed_zxid;       /* by `first` */
    uint32_t syncs_sent;       /* for `first` */
    bool is_queued;            /* as ready, or as a step's waiter */
    bool is_syncing, is_closed;
    Slot *next_queued;
    struct event timer;
};

struct Player {
    ReplaySettings settings;
    Scheduler scheduler;
    ReplayResult *result;
    Pool *pool;
    Dispatcher *dispatcher;
    Encoder encoder;
    Stream script;
    uint64_t step_count;

    Step *window; /* the steps numbered [oldest, end) */
    size_t window_steps, window_bytes;
    uint64_t oldest, end;

    Slot *slots;
    size_t slot_count;
    Slot *first_ready, *last_ready;
    int64_t *zxid_by_endpoint; /* how far each is known to have come */
    int64_t highest_zxid, start_ns;
};

static Step *step_at(const Player *player, uint64_t number)
{
    return &player->window[number % player->window_steps];
}

static void wake(Slot *slot)
{
    if (slot->is_queued)
        return;
    Player *player = slot->player;
    slot->is_queued = true;
    slot->next_queued = NULL;
    *(player->first_ready ? &player->last_ready->next_queued : &player->first_ready) = slot;
    player->last_ready = slot;
}

/* ---- Reading ahead ---- */

static bool take_from_script(Player *player, size_t count, Bytes *taken, Error *error)
{
    if (!stream_fill(&player->script, count, error) ||
        stream_window(&player->script).size < count) {
        error_set(error, "cannot read the plan back from its temporary file");
        return false;
    }
    *taken = (Bytes){stream_window(&player->script).data, count};
    stream_consume(&player->script, count);
    return true;
}

static bool read_step(Player *player, Error *error)
{
    Step *step = step_at(player, player->end);
    Bytes bytes = {0};
    if (!take_from_script(player, sizeof step->header, &bytes, error))
        return false;
    memcpy(&step->header, bytes.data, sizeof step->header);
    if (!take_from_script(player, step->header.bytes - sizeof step->header, &bytes, error))
        return false;
    step->body.size = 0;
    buffer_append(&step->body, bytes);
    step->number = player->end++;
    step->next_of_slot = NULL;
    step->is_done = false;
    player->window_bytes += bytes.size;

    Slot *slot = &player->slots[step->header.slot];
    if (!slot->first)
        wake(slot);
    *(slot->first ? &slot->last->next_of_slot : &slot->first) = step;
    slot->last = step;
    return true;
}

static bool read_ahead(Player *player, size_t most, Error *error)
{
    for (Step *step;
         player->oldest < player->end && (step = step_at(player, player->oldest))->is_done;
         player->oldest++) {
        player->window_bytes -= step->body.size;
        if (step->body.capacity > KEPT_BODY_BYTES)
            buffer_free(&step->body);
    }
    for (; most && player->end < player->step_count &&
           player->end - player->oldest < player->window_steps &&
           player->window_bytes < MAX_WINDOW_BYTES;
         most--)
        if (!read_step(player, error))
            return false;
    return true;
}

/* ---- Sending ---- */

static bool are_dependencies_met(Player *player, Slot *slot)
{
    const Step *step = slot->first;
    for (; slot->dependencies_met < step->header.dependency_count; slot->dependencies_met++) {
        uint64_t number =
            step->number - load_le32(step->body.data + sizeof(uint32_t) * slot->dependencies_met);
        Step *awaited = step_at(player, number);
        if (awaited->number != number) /* long done; any server that has come so far will do */
            slot->needed_zxid = player->highest_zxid;
        else if (awaited->is_done)
            slot->needed_zxid = integer_max(slot->needed_zxid, awaited->flight.zxid);
        else {
            slot->is_queued = true;
            slot->next_queued = awaited->first_waiter;
            awaited->first_waiter = slot;
            return false;
        }
    }
    return true;
}

/* Reads are served by the member itself, which may not yet have another member's write. */
static bool has_caught_up(Player *player, Slot *slot)
{
    bool is_read = READ_KINDS >> encode_kind(slot->first->header.opcode) & 1;
    if (player->pool->endpoints->count == 1 || !is_read ||
        slot->needed_zxid <= player->zxid_by_endpoint[slot->session->endpoint_index])
        return true;
    if (dispatch_begin_unmeasured(player->dispatcher, &slot->sync.flight)) {
        slot->is_syncing = true;
        slot->syncs_sent++;
        slot->sync.flight.kind = KIND_SYNC;
        slot->in_flight++;
        session_send_sync(slot->session, &slot->sync.flight);
    }
    return false;
}

static int64_t planned_ns_of(const Player *player, const Step *step)
{
    double offset_ns = (double)step->header.offset_us * (double)NS_PER_US / player->settings.speed;
    return player->start_ns +
           (offset_ns < 1e18 ? (int64_t)offset_ns : INT64_C(1000000000000000000));
}

static bool is_due(Slot *slot, int64_t planned_ns, int64_t now_ns)
{
    if (planned_ns <= now_ns)
        return true;
    io_loop_arm_precisely(&slot->timer, planned_ns - now_ns);
    return false;
}

static bool send_first(Player *player, Slot *slot, int64_t now_ns)
{
    Step *step = slot->first;
    bool is_close = step->header.opcode == OP_CLOSE;
    int64_t planned_ns = player->settings.speed > 0 ? planned_ns_of(player, step) : 0;
    if (slot->is_syncing || slot->in_flight >= (is_close ? 1 : player->settings.max_in_flight) ||
        !is_due(slot, planned_ns, now_ns) || !are_dependencies_met(player, slot) ||
        !has_caught_up(player, slot))
        return false;
    if (!(step->header.role == STEP_REQUEST
              ? dispatch_begin(player->dispatcher, &step->flight, now_ns)
              : dispatch_begin_unmeasured(player->dispatcher, &step->flight)))
        return false;
    step->flight.kind = encode_kind(step->header.opcode);
    step->flight.planned_ns = planned_ns;
    step->encoding = (Encoding){step->header.opcode, false};
    if (player->settings.spares_nodes && step->header.role == STEP_REPAIR &&
        step->header.opcode == OP_REMOVE) {
        step->header.role = STEP_HOUSEKEEPING;
        session_send_sync(slot->session, &step->flight); /* harmless, and releases its waiters */
    } else if (is_close) {
        dispatch_close(slot->session, &step->flight);
    } else {
        step->encoding = encode_step(&player->encoder, slot->session, &step->header, step_ops(step),
                                     &step->flight);
    }
    session_send(slot->session);
    slot->in_flight++;
    slot->first = step->next_of_slot;
    slot->dependencies_met = slot->syncs_sent = 0;
    slot->needed_zxid = 0;
    return true;
}

static void advance(void *self)
{
    Player *player = self;
    Error error;
    if (!read_ahead(player, STEPS_READ_AT_ONCE, &error))
        dispatch_finish(player->dispatcher, &error);
    if (player->oldest == player->step_count)
        dispatch_finish(player->dispatcher, NULL);
    int64_t now_ns = clock_now_ns();
    while (player->first_ready) {
        Slot *slot = player->first_ready;
        player->first_ready = slot->next_queued;
        slot->is_queued = false;
        if (slot->first && slot->is_closed) {
            slot->is_closed = false;
            dispatch_reopen(slot->session);
        }
        while (slot->first && slot->session->state == SESSION_READY &&
               send_first(player, slot, now_ns))
            continue;
    }
}

/* ---- Results ---- */

static Verdict settle(void *self, Flight *flight, Error *error)
{
    (void)error;
    Player *player = self;
    Step *step = (Step *)flight;
    Slot *slot = &player->slots[step->header.slot];
    int64_t *endpoint_zxid = &player->zxid_by_endpoint[slot->session->endpoint_index];
    *endpoint_zxid = integer_max(*endpoint_zxid, flight->zxid);
    player->highest_zxid = integer_max(player->highest_zxid, flight->zxid);
    slot->in_flight--;
    wake(slot);
    if (step == &slot->sync) {
        slot->is_syncing = false;
        /* ZooKeeper's leader answers a Sync without first applying what it has committed. */
        if (flight->zxid <= 0 || slot->needed_zxid == UNKNOWN_ZXID ||
            slot->syncs_sent >= MAX_SYNCS_IN_A_ROW)
            slot->needed_zxid = 0;
        player->result->syncs++;
        return VERDICT_SUCCESS;
    }
    if (step->header.opcode == OP_CLOSE) {
        slot->is_closed = true;
        if (flight->zxid <= 0) /* Keeper does not tell, so whoever depends on it must sync */
            flight->zxid = UNKNOWN_ZXID;
    }
    step->is_done = true; /* whatever its result: a failure releases the waiters too */
    while (step->first_waiter) {
        Slot *waiter = step->first_waiter;
        step->first_waiter = waiter->next_queued;
        waiter->is_queued = false;
        wake(waiter);
    }
    return step_judge(player->result, step);
}

/* ---- Life cycle ---- */

static void on_timer(evutil_socket_t fd, short what, void *slot)
{
    (void)fd, (void)what;
    wake(slot);
}

/* Slot i is on endpoint i modulo their number. */
static void on_session_ready(void *self, const Session *session)
{
    Player *player = self;
    size_t endpoint = session->endpoint_index,
           rank = (size_t)(session - pool_first_session(player->pool, endpoint));
    size_t index = rank * player->pool->endpoints->count + endpoint;
    if (index < player->slot_count)
        wake(&player->slots[index]);
}

static void start(void *self, Dispatcher *dispatcher)
{
    Player *player = self;
    player->dispatcher = dispatcher;
    for (size_t i = 0; i < player->slot_count; i++)
        evtimer_assign(&player->slots[i].timer, dispatch_loop(dispatcher)->base, on_timer,
                       &player->slots[i]);
    player->start_ns = clock_now_ns();
}

static void stop(void *self)
{
    Player *player = self;
    for (size_t i = 0; i < player->slot_count; i++)
        event_del(&player->slots[i].timer);
}

void player_size_endpoints(const Script *script, EndpointList *endpoints)
{
    endpoints->total_sessions =
        script->slot_count > endpoints->count ? script->slot_count : endpoints->count;
    for (size_t i = 0; i < endpoints->count; i++)
        endpoints->items[i].sessions =
            (endpoints->total_sessions + endpoints->count - 1 - i) / endpoints->count;
}

Player *player_create(Script *script, const ReplaySettings *settings, Pool *pool,
                      ReplayResult *result, Error *error)
{
    size_t endpoint_count = pool->endpoints->count;
    size_t window_steps =
        script->step_count < script->window_steps ? script->step_count + 1 : script->window_steps;
    Player *player = memory_zeroed(1, sizeof *player);
    *player = (Player){.settings = *settings,
                       .scheduler = {settings->speed > 0, start, advance, on_session_ready, stop},
                       .result = result,
                       .pool = pool,
                       .encoder = {.prefix = settings->prefix},
                       .step_count = script->step_count,
                       .window = memory_zeroed(window_steps, sizeof(Step)),
                       .window_steps = window_steps,
                       .slots = memory_zeroed(script->slot_count, sizeof(Slot)),
                       .slot_count = script->slot_count,
                       .zxid_by_endpoint = memory_zeroed(endpoint_count, sizeof(int64_t))};
    for (size_t i = 0; i < script->slot_count; i++) {
        player->slots[i].player = player;
        player->slots[i].session =
            pool_first_session(pool, i % endpoint_count) + i / endpoint_count;
        player->slots[i].sync.header.slot = (uint32_t)i;
    }
    int fd = script->fd;
    script->fd = -1;
    lseek(fd, 0, SEEK_SET);
    if (stream_open_fd(&player->script, fd, "", error) &&
        take_from_script(player, strlen(SCRIPT_MAGIC), &(Bytes){0}, error) &&
        read_ahead(player, SIZE_MAX, error))
        return player;
    player_destroy(player);
    return NULL;
}

void player_destroy(Player *player)
{
    for (size_t i = 0; i < player->window_steps; i++)
        buffer_free(&player->window[i].body);
    free(player->window);
    free(player->slots);
    free(player->zxid_by_endpoint);
    buffer_free(&player->encoder.path);
    stream_close(&player->script);
    free(player);
}

RequestSource player_source(Player *player)
{
    return (RequestSource){.self = player,
                           .scheduler = &player->scheduler,
                           .settle = settle,
                           .describe = step_describe};
}
