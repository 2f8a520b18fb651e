#include "replay/order.h"

#include <stdlib.h>

#include "base/clock.h"
#include "replay/counters.h"

enum {
    WINDOW_REQUESTS = 16384,
    WINDOW_BYTES = 64 << 20,
    /* These bound the work for one request, whatever the log holds. */
    MAX_RIVALS = 32,
    MAX_CHAIN = 64,
    MAX_NESTING = 8,
    MAX_OBSTACLES = 256,
    PROGRESS_REQUESTS = 8192,
};

/* Two hosts' clocks, and their followers' views, differ by this much at most as a rule. */
#define HOST_SLACK_US INT64_C(100000)

typedef struct {
    Stage *stage;
    uint64_t stamp; /* marks the nodes whose `trial_state` is in use */
    unsigned nesting;
} Order;

/* ---- What the upcoming requests need of each node ---- */

static bool is_change(const Touch *touch)
{
    return touch->after != touch->before;
}

/* Within one request, the first need and the last effect on a node are what others can see. */
static void add_touch(Recorded *request, Node *node, NodeState before, NodeState after)
{
    if (before == STATE_UNKNOWN && after == STATE_UNKNOWN)
        return;
    Touch *own = node->last_touch;
    if (own && own->request == request) {
        node->upcoming_changes -= is_change(own);
        own->after = (uint8_t)(after == before ? own->after : after);
    } else {
        own = &request->touches[request->touch_count++];
        *own = (Touch){node, request, node->last_touch, NULL, (uint8_t)before, (uint8_t)after};
        *(own->previous ? &own->previous->next : &node->first_touch) = own;
        node->last_touch = own;
    }
    node->upcoming_changes += is_change(own);
}

static void enter(Recorded *request)
{
    request->touches = memory_grow(request->touches, &request->touch_capacity,
                                   2 * request->op_count, sizeof(Touch));
    for (const RecordedOp *op = request->ops; op < request->ops + request->op_count; op++) {
        Needs needs = recorded_op_needs(op, op->result);
        NodeState after = needs.node;
        if (request->result == ZOK && (op->effect == EFFECT_CREATE || op->effect == EFFECT_REMOVE))
            after = op->effect == EFFECT_CREATE ? STATE_PRESENT : STATE_ABSENT;
        add_touch(request, op->node->parent, needs.parent, needs.parent);
        add_touch(request, op->node, needs.node, after);
    }
    RecordedSession *session = request->session;
    *(session->first_upcoming ? &session->last_upcoming->next_of_session
                              : &session->first_upcoming) = request;
    session->last_upcoming = request;
}

static void leave(Recorded *request)
{
    for (Touch *touch = request->touches; touch < request->touches + request->touch_count;
         touch++) {
        Node *node = touch->node;
        *(touch->previous ? &touch->previous->next : &node->first_touch) = touch->next;
        *(touch->next ? &touch->next->previous : &node->last_touch) = touch->previous;
        node->upcoming_changes -= is_change(touch);
    }
    request->session->first_upcoming = request->next_of_session;
    request->is_planned = true;
}

/* ---- Moving a request forward ---- */

static bool is_compatible(NodeState state, NodeState needed)
{
    return state == STATE_UNKNOWN || needed == STATE_UNKNOWN || state == needed;
}

/* Whether `rival` had begun before `request` was answered, so the server may have seen it first. */
static bool may_precede(const Recorded *rival, const Recorded *request)
{
    int64_t end_us = request->response_us ? request->response_us : request->request_us;
    return !rival->session->is_being_planned && rival->request_us &&
           rival->request_us <= end_us + (rival->host == request->host ? 0 : HOST_SLACK_US);
}

/* An unknown node must not be taken to exist while another session's earlier create is waiting. */
static bool fits_trial(const Order *order, const Touch *touch)
{
    Node *node = touch->node;
    NodeState state = node->trial_stamp == order->stamp ? node->trial_state : model_state(node);
    const Touch *first = node->first_touch;
    if (state == STATE_UNKNOWN && is_change(first) &&
        first->request->session != touch->request->session)
        state = first->before;
    node->trial_stamp = order->stamp;
    node->trial_state = touch->after;
    return is_compatible(state, touch->before);
}

/* Whether it, and all that its session sent before it, would get their results if they ran now. */
static bool can_run_now(Order *order, const Recorded *last)
{
    order->stamp++;
    const Recorded *request = last->session->first_upcoming;
    for (int length = 0; length < MAX_CHAIN; length++, request = request->next_of_session) {
        for (size_t i = 0; i < request->touch_count; i++)
            if (!fits_trial(order, &request->touches[i]))
                return false;
        if (request == last)
            return true;
    }
    return false;
}

static void plan(Order *order, Recorded *request);

static bool move_ahead_of(Order *order, Recorded *rival, const Recorded *request)
{
    if (order->nesting == MAX_NESTING || !may_precede(rival, request) || !can_run_now(order, rival))
        return false;
    order->nesting++;
    while (!rival->is_planned)
        plan(order, rival->session->first_upcoming);
    order->nesting--;
    return true;
}

/* Finds a request that works before this touch, and that cannot wait or is waited for. */
static bool settle_race(Order *order, const Recorded *request, const Touch *own)
{
    Node *node = own->node;
    NodeState state = model_state(node);
    bool is_blocked = !is_compatible(state, own->before);
    if (!is_change(own) && (node->upcoming_changes == 0 || state == own->before))
        return false;
    const Touch *rival = node->first_touch;
    for (int seen = 0; rival && seen < MAX_RIVALS; seen++, rival = rival->next) {
        if (rival->request == request)
            continue;
        bool fits_after = is_compatible(own->after, rival->before);
        bool fits_before =
            is_compatible(state, rival->before) && is_compatible(rival->after, own->before);
        if (fits_before && (is_blocked || !fits_after) &&
            move_ahead_of(order, rival->request, request))
            return true;
        if (fits_after && is_change(rival) && !is_blocked)
            break; /* what follows may be explained by this one */
    }
    return false;
}

/* For what no touch shows: a child in the way of a remove, or an ephemeral before its Close. */
static bool clear_by_moving(Order *order, const Recorded *request, Obstacle obstacle)
{
    const Touch *rival = obstacle.node->first_touch;
    for (int seen = 0; rival && seen < MAX_RIVALS; seen++, rival = rival->next)
        if (rival->after == obstacle.needed && is_change(rival) &&
            move_ahead_of(order, rival->request, request))
            return true;
    const RecordedSession *owner = obstacle.node->owner;
    return owner && owner->first_upcoming && owner->last_upcoming->opcode == OP_CLOSE &&
           move_ahead_of(order, owner->last_upcoming, request);
}

/* ClickHouse logs a Close even on a dead connection, and then its ephemerals stay until expiry. */
static bool are_ephemerals_still_seen(const RecordedSession *session)
{
    for (size_t i = 0; i < session->ephemeral_count; i++) {
        const Node *node = session->ephemerals[i];
        if (node->owner == session && node->first_touch &&
            node->first_touch->before == STATE_PRESENT)
            return true;
    }
    return false;
}

static void plan(Order *order, Recorded *request)
{
    RecordedSession *session = request->session;
    session->is_being_planned = true;
    for (size_t i = 0; i < request->touch_count; i++)
        for (int moves = 0;
             moves < MAX_RIVALS && settle_race(order, request, &request->touches[i]);)
            moves++;
    for (int cleared = 0; cleared < MAX_OBSTACLES; cleared++) {
        Obstacle obstacle = stage_rehearse(order->stage, request);
        if (!obstacle.node || !(clear_by_moving(order, request, obstacle) ||
                                stage_repair(order->stage, request, obstacle)))
            break;
    }
    if (request->opcode == OP_CLOSE && !session->deferred_close &&
        are_ephemerals_still_seen(session))
        stage_defer_close(order->stage, request);
    else
        stage_request(order->stage, request);
    leave(request);
    session->is_being_planned = false;
}

bool order_requests(Spool *spool, Stage *stage, void (*on_progress)(void *context, double fraction),
                    void *context, Error *error)
{
    Order order = {.stage = stage};
    Recorded *window = memory_zeroed(WINDOW_REQUESTS, sizeof *window);
    uint64_t oldest = 0, end = 0;
    size_t bytes = 0;
    ReadStatus status = spool_rewind(spool, error) ? READ_OK : READ_FAILED;
    while (status != READ_FAILED && (status == READ_OK || oldest < end)) {
        if (status == READ_OK && end - oldest < WINDOW_REQUESTS && bytes < WINDOW_BYTES) {
            Recorded *request = &window[end % WINDOW_REQUESTS];
            if ((status = spool_next(spool, request, error)) == READ_OK) {
                counters_name_creates(&spool->nodes, request);
                enter(request);
                bytes += request->storage.size;
                end++;
            }
            continue;
        }
        Recorded *request = &window[oldest++ % WINDOW_REQUESTS];
        if (!request->is_planned)
            plan(&order, request);
        bytes -= request->storage.size;
        recorded_shrink(request);
        if (oldest % PROGRESS_REQUESTS == 0)
            on_progress(context, (double)oldest / (double)spool->request_count);
    }
    for (size_t i = 0; i < WINDOW_REQUESTS; i++)
        recorded_free(&window[i]);
    free(window);
    return status == READ_END;
}
