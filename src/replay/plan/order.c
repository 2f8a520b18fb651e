#include "replay/plan/order.h"

#include <assert.h>
#include <stdlib.h>

#include "base/clock.h"
#include "replay/plan/repair.h"

enum {
    WINDOW_REQUESTS = 16384,
    WINDOW_BYTES = 64 << 20,
    /* These bound the work for one request, whatever the log holds. */
    MAX_CONCURRENT = 32,     /* accesses to one node that are looked at */
    MAX_MOVED_REQUESTS = 64, /* of one session at once */
    MAX_NESTING = 8,
    MAX_CONFLICTS = 256,
    PROGRESS_REQUESTS = 8192,
};

/* Two hosts' clocks, and their followers' views, differ by this much at most as a rule. */
#define HOST_SLACK_US INT64_C(100000)

/* What an upcoming request needs of one node to get its recorded result, and how it leaves it. */
typedef struct NodeAccess {
    Node *node;
    Recorded *request;
    struct NodeAccess *previous, *next; /* the upcoming accesses to the node, in spool order */
    uint8_t before, after;              /* Existence; unknown means any, and unchanged */
} NodeAccess;

typedef struct {
    NodeAccess *first_access, *last_access;
    uint32_t upcoming_changes;         /* those of the accesses that create or remove it */
    uint32_t needing[NODE_ABSENT + 1]; /* how many of them have each `before` */
    uint8_t trial_existence;           /* in the trial with that number; see can_run_now */
    uint64_t trial_number;
} OrderNode;

typedef struct {
    Emitter *emitter;
    Model *model;
    Counters *counters;
    NodeArray order_nodes;
    uint64_t trial_number;
    unsigned nesting; /* of moves that other moves have caused */
} Order;

static inline OrderNode *order_node(Order *order, const Node *node)
{
    return node_array_at(&order->order_nodes, node, sizeof(OrderNode));
}

/* ---- What the upcoming requests need of each node ---- */

static bool is_change(const NodeAccess *access)
{
    return access->after != access->before;
}

/* By its address, because the access itself has seldom stayed in the cache. */
static bool is_access_of(const Recorded *request, const NodeAccess *access)
{
    return (uintptr_t)access - (uintptr_t)request->accesses <
           request->access_count * sizeof *access;
}

/* A request has one access to a node: others see only what it needs first and leaves last. */
static void add_access(Order *order, Recorded *request, Node *node, Existence before,
                       Existence after)
{
    if (before == NODE_UNKNOWN && after == NODE_UNKNOWN)
        return;
    OrderNode *queue = order_node(order, node);
    NodeAccess *own = queue->last_access;
    if (is_access_of(request, own)) {
        queue->upcoming_changes -= is_change(own);
        own->after = (uint8_t)(after == before ? own->after : after);
    } else {
        assert(request->access_count < request->access_capacity);
        own = &request->accesses[request->access_count++];
        *own =
            (NodeAccess){node, request, queue->last_access, NULL, (uint8_t)before, (uint8_t)after};
        *(own->previous ? &own->previous->next : &queue->first_access) = own;
        queue->last_access = own;
        queue->needing[before]++;
    }
    queue->upcoming_changes += is_change(own);
}

static void add_upcoming(Order *order, Recorded *request)
{
    /* The nodes' lists point into this array, so it gets its full size first. */
    request->accesses = memory_grow(request->accesses, &request->access_capacity,
                                    2 * request->op_count, sizeof(NodeAccess));
    for (const RecordedOp *op = request->ops; op < request->ops + request->op_count; op++) {
        Precondition needs = recorded_op_precondition(op, op->result);
        Existence after = needs.node;
        if (request->result == ZOK && (op->effect == EFFECT_CREATE || op->effect == EFFECT_REMOVE))
            after = op->effect == EFFECT_CREATE ? NODE_PRESENT : NODE_ABSENT;
        add_access(order, request, op->node->parent, needs.parent, needs.parent);
        add_access(order, request, op->node, needs.node, after);
    }
    RecordedSession *session = request->session;
    *(session->first_upcoming ? &session->last_upcoming->next_of_session
                              : &session->first_upcoming) = request;
    session->last_upcoming = request;
}

static void remove_upcoming(Order *order, Recorded *request)
{
    for (NodeAccess *access = request->accesses; access < request->accesses + request->access_count;
         access++) {
        OrderNode *queue = order_node(order, access->node);
        *(access->previous ? &access->previous->next : &queue->first_access) = access->next;
        *(access->next ? &access->next->previous : &queue->last_access) = access->previous;
        queue->upcoming_changes -= is_change(access);
        queue->needing[access->before]--;
        assert(queue->first_access || queue->upcoming_changes == 0);
    }
    request->session->first_upcoming = request->next_of_session;
    request->is_emitted = true;
}

/* ---- Moving a concurrent request forward ---- */

static bool is_compatible(Existence existence, Existence needed)
{
    return existence == NODE_UNKNOWN || needed == NODE_UNKNOWN || existence == needed;
}

/* Whether `other` was sent before `request` was answered, so the server may have seen it first. */
static bool may_precede(const Recorded *other, const Recorded *request)
{
    int64_t end_us = request->response_us ? request->response_us : request->request_us;
    return !other->session->is_being_ordered && other->request_us &&
           other->request_us <= end_us + (other->host == request->host ? 0 : HOST_SLACK_US);
}

/* Makes the access in the current trial. False if it does not find the node as it needs it. */
static bool try_access(Order *order, const NodeAccess *access)
{
    OrderNode *queue = order_node(order, access->node);
    Existence existence = queue->trial_number == order->trial_number
                              ? queue->trial_existence
                              : model_existence(order->model, access->node);
    /* If another session is about to create an unknown node, it is not there yet; and vice versa.
     */
    const NodeAccess *first = queue->first_access;
    if (existence == NODE_UNKNOWN && is_change(first) &&
        first->request->session != access->request->session)
        existence = first->before;
    queue->trial_number = order->trial_number;
    queue->trial_existence = access->after;
    return is_compatible(existence, access->before);
}

/*
 * Whether it, and all that its session sent before it, would get their results if they ran now.
 * The trial leaves the model alone, and each new number discards what the last trial wrote.
 */
static bool can_run_now(Order *order, const Recorded *last)
{
    order->trial_number++;
    const Recorded *request = last->session->first_upcoming;
    for (int count = 0; count < MAX_MOVED_REQUESTS; count++, request = request->next_of_session) {
        for (size_t i = 0; i < request->access_count; i++)
            if (!try_access(order, &request->accesses[i]))
                return false;
        if (request == last)
            return true;
    }
    return false;
}

static void emit_in_order(Order *order, Recorded *request);

/* Emits `other`, with all that its session sent before it, if it may come before `request`. */
static bool move_ahead_of(Order *order, Recorded *other, const Recorded *request)
{
    if (order->nesting == MAX_NESTING || !may_precede(other, request) || !can_run_now(order, other))
        return false;
    order->nesting++;
    while (!other->is_emitted)
        emit_in_order(order, other->session->first_upcoming);
    order->nesting--;
    return true;
}

/*
 * Moves one concurrent request ahead of this access: one that leaves the node as the access needs
 * it, or one that would no longer get its own result afterwards. False if it moved none.
 */
static bool resolve_race(Order *order, const NodeAccess *own)
{
    const OrderNode *queue = order_node(order, own->node);
    if (!is_change(own) && queue->upcoming_changes == 0)
        return false;
    Existence existence = model_existence(order->model, own->node);
    if (!is_change(own) && existence == own->before)
        return false;
    bool is_blocked = !is_compatible(existence, own->before);
    Existence undone = own->after == NODE_PRESENT ? NODE_ABSENT : NODE_PRESENT;
    if (!is_blocked && queue->needing[undone] == (own->before == undone))
        return false; /* every other access fits after it */
    const NodeAccess *other = queue->first_access;
    for (int seen = 0; other && seen < MAX_CONCURRENT; seen++, other = other->next) {
        if (other->request == own->request)
            continue;
        bool fits_after = is_compatible(own->after, other->before);
        bool fits_before =
            is_compatible(existence, other->before) && is_compatible(other->after, own->before);
        if (fits_before && (is_blocked || !fits_after) &&
            move_ahead_of(order, other->request, own->request))
            return true;
        if (fits_after && is_change(other) && !is_blocked)
            break; /* this change can explain the results of the accesses that follow it */
    }
    return false;
}

/*
 * For the conflicts that the request's own accesses do not show: a child that a concurrent request
 * removes, or an ephemeral node that goes with a concurrent Close.
 */
static bool resolve_by_moving(Order *order, const Recorded *request, Conflict conflict)
{
    const NodeAccess *other = order_node(order, conflict.node)->first_access;
    for (int seen = 0; other && seen < MAX_CONCURRENT; seen++, other = other->next)
        if (other->after == conflict.needed && is_change(other) &&
            move_ahead_of(order, other->request, request))
            return true;
    const RecordedSession *owner = model_node(order->model, conflict.node)->owner;
    return owner && owner->first_upcoming && owner->last_upcoming->opcode == OP_CLOSE &&
           move_ahead_of(order, owner->last_upcoming, request);
}

static bool is_still_seen(Order *order, const Node *node)
{
    const NodeAccess *next = order_node(order, node)->first_access;
    return next && next->before == NODE_PRESENT;
}

/* ClickHouse logs a Close even on a dead connection, and then its ephemerals stay until expiry. */
static bool are_ephemerals_still_seen(Order *order, const RecordedSession *session)
{
    for (size_t i = 0; i < session->ephemeral_count; i++) {
        const Node *node = session->ephemerals[i];
        if (model_node(order->model, node)->owner == session && is_still_seen(order, node))
            return true;
    }
    return false;
}

/* Emits the request, after the concurrent requests and the repairs that its result needs. */
static void emit_in_order(Order *order, Recorded *request)
{
    RecordedSession *session = request->session;
    assert(request == session->first_upcoming && !session->is_being_ordered);
    session->is_being_ordered = true;
    for (size_t i = 0; i < request->access_count; i++)
        for (int moves = 0; moves < MAX_CONCURRENT && resolve_race(order, &request->accesses[i]);)
            moves++;
    for (int resolved = 0; resolved < MAX_CONFLICTS; resolved++) {
        Conflict conflict = model_simulate(order->model, request);
        if (!conflict.node ||
            !(resolve_by_moving(order, request, conflict) ||
              repair_conflict(order->emitter, order->counters, request, conflict)))
            break;
    }
    for (const InheritedNode *each = request->opcode == OP_CLOSE ? session->inherited : NULL; each;
         each = each->next)
        if (!is_still_seen(order, each->node))
            repair_inherited_node(order->emitter, request, each->node);
    if (request->opcode == OP_CLOSE && !session->deferred_close &&
        are_ephemerals_still_seen(order, session))
        emitter_defer_close(order->emitter, request);
    else
        emitter_write_request(order->emitter, request);
    remove_upcoming(order, request);
    session->is_being_ordered = false;
}

/* The window is larger than the cache. Each stage loads what the next needs for its addresses. */
static void prefetch_upcoming(Order *order, const Recorded *window, uint64_t oldest, uint64_t end)
{
    enum { STAGE_REQUESTS = 4 };
    if (end - oldest <= (uint64_t)3 * STAGE_REQUESTS)
        return;
    const Recorded *near = &window[(oldest + STAGE_REQUESTS) % WINDOW_REQUESTS],
                   *middle = &window[(oldest + (uint64_t)2 * STAGE_REQUESTS) % WINDOW_REQUESTS],
                   *far = &window[(oldest + (uint64_t)3 * STAGE_REQUESTS) % WINDOW_REQUESTS];
    memory_prefetch(&window[(oldest + (uint64_t)4 * STAGE_REQUESTS) % WINDOW_REQUESTS],
                    sizeof *window);
    memory_prefetch(far->ops, 2 * sizeof *far->ops);
    memory_prefetch(far->accesses, 2 * sizeof *far->accesses);
    __builtin_prefetch(far->storage.data);
    if (middle->op_count)
        __builtin_prefetch(middle->ops->node);
    if (near->op_count) {
        const Node *node = near->ops->node;
        __builtin_prefetch(node->path);
        __builtin_prefetch(order_node(order, node));
        __builtin_prefetch(model_node(order->model, node));
    }
}

bool order_requests(Spool *spool, Counters *counters, Emitter *emitter,
                    void (*on_progress)(void *context, double fraction), void *context,
                    Error *error)
{
    Order order = {.emitter = emitter, .model = emitter->model, .counters = counters};
    Recorded *window = memory_zeroed(WINDOW_REQUESTS, sizeof *window);
    uint64_t oldest = 0, end = 0;
    size_t bytes = 0;
    ReadStatus status = spool_rewind(spool, error) ? READ_OK : READ_FAILED;
    while (status != READ_FAILED && (status == READ_OK || oldest < end)) {
        if (status == READ_OK && end - oldest < WINDOW_REQUESTS && bytes < WINDOW_BYTES) {
            Recorded *request = &window[end % WINDOW_REQUESTS];
            if ((status = spool_next(spool, request, error)) == READ_OK) {
                counters_name_creates(counters, request);
                add_upcoming(&order, request);
                bytes += request->record_bytes;
                end++;
            }
            continue;
        }
        prefetch_upcoming(&order, window, oldest, end);
        Recorded *request = &window[oldest++ % WINDOW_REQUESTS];
        if (!request->is_emitted)
            emit_in_order(&order, request);
        bytes -= request->record_bytes;
        recorded_shrink(request);
        if (oldest % PROGRESS_REQUESTS == 0)
            on_progress(context, (double)oldest / (double)spool->request_count);
    }
    assert(status == READ_FAILED || oldest == spool->request_count);
    for (size_t i = 0; i < WINDOW_REQUESTS; i++)
        recorded_free(&window[i]);
    free(window);
    node_array_free(&order.order_nodes);
    return status == READ_END;
}
