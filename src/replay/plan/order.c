#include "replay/plan/order.h"

#include <assert.h>
#include <stdlib.h>

#include "base/clock.h"
#include "replay/plan/repair.h"
#include "replay/plan/upcoming.h"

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

typedef struct {
    Emitter *emitter;
    Model *model;
    Counters *counters;
    Upcoming upcoming;
    uint64_t trial_number;
    unsigned nesting; /* of moves that other moves have caused */
} Order;

static inline AccessQueue *queue_of(Order *order, const Node *node)
{
    return upcoming_queue(&order->upcoming, node);
}

/* How long after the answer to `request` the other was sent. At 0, either may have run first. */
static int64_t gap_us(const Recorded *other, const Recorded *request)
{
    int64_t end_us = request->response_us ? request->response_us : request->request_us;
    return clock_later(0, other->request_us - end_us);
}

/* Whether the server may have seen `other` first, if two hosts' clocks differ by the slack. */
static bool may_precede(const Recorded *other, const Recorded *request, int64_t slack_us)
{
    return other->request_us &&
           gap_us(other, request) <= (other->host == request->host ? 0 : slack_us);
}

/* Makes the access in the current trial. False if it does not find the node as it needs it. */
static bool try_access(Order *order, const NodeAccess *access)
{
    AccessQueue *queue = queue_of(order, access->node);
    Existence existence = queue->trial_number == order->trial_number
                              ? queue->trial_existence
                              : model_existence(order->model, access->node);
    /* If another session is about to create an unknown node, it is not there yet; and vice versa.
     */
    const NodeAccess *first = queue->first_access;
    if (existence == NODE_UNKNOWN && node_access_is_change(first) &&
        first->request->session != access->request->session)
        existence = first->before;
    queue->trial_number = order->trial_number;
    queue->trial_existence = access->after;
    return existence_is_compatible(existence, access->before);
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
    if (order->nesting == MAX_NESTING || other->session->is_being_ordered ||
        !may_precede(other, request, HOST_SLACK_US) || !can_run_now(order, other))
        return false;
    order->nesting++;
    while (!other->is_emitted)
        emit_in_order(order, other->session->first_upcoming);
    order->nesting--;
    return true;
}

static NodeOutline outline_of(Order *order, const Node *node)
{
    const ModelNode *state = model_node(order->model, node);
    Existence existence = model_existence(order->model, node);
    return (NodeOutline){existence, state->known_initial_children + state->children_added,
                         state->is_original || existence == NODE_UNKNOWN};
}

/* Whether `other` may have come just before the access, and brings the node nearer to its need. */
static bool is_cause(const NodeAccess *other, const NodeAccess *access, NodeOutline node,
                     int64_t slack_us)
{
    return other->request->session != access->request->session &&
           existence_is_compatible(node.existence, other->before) &&
           node_access_distance(access, node_access_apply(other, node)) <
               node_access_distance(access, node) &&
           may_precede(other->request, access->request, slack_us);
}

static bool has_later_cause(const NodeAccess *access, NodeOutline node, int64_t slack_us)
{
    const NodeAccess *later = access->next;
    for (int seen = 0; later && seen < MAX_CONCURRENT; seen++, later = later->next)
        if (is_cause(later, access, node, slack_us))
            return true;
    return false;
}

static bool move_cause_ahead(Order *order, const NodeAccess *own, NodeOutline now, int64_t slack_us)
{
    const NodeAccess *other = queue_of(order, own->node)->first_access;
    for (int seen = 0; other && seen < MAX_CONCURRENT; seen++, other = other->next)
        if (is_cause(other, own, now, slack_us) &&
            move_ahead_of(order, other->request, own->request))
            return true;
    return false;
}

/* A Close has no accesses, but it is a cause too if the node may be its session's. */
static bool is_closed_before(const NodeAccess *create, const NodeAccess *other, int64_t slack_us)
{
    const Recorded *close = upcoming_close(create->request->session);
    return create->after == NODE_PRESENT && create->node->parent->has_ephemeral_children && close &&
           may_precede(close, other->request, slack_us);
}

/* For an access that would miss its result in the `future`: whether running first explains it. */
static bool belongs_ahead(const NodeAccess *other, const NodeAccess *own, NodeOutline now,
                          NodeOutline future)
{
    NodeOutline after = node_access_apply(own, now), between = node_access_apply(other, now);
    if (!existence_is_compatible(now.existence, other->before) ||
        node_access_distance(other, now) >= node_access_distance(other, after))
        return false;
    int64_t gap = gap_us(other->request, own->request);
    /* If it would spoil the own result, a third request must undo that. */
    if (node_access_distance(own, between) > node_access_distance(own, now))
        return gap == 0 && !has_later_cause(other, future, 0) && has_later_cause(own, between, 0);
    /* Across a gap, only if no cause lies across a smaller one. */
    return gap == 0 ||
           (!existence_is_compatible(after.existence, other->before) &&
            !has_later_cause(other, future, gap - 1) && !is_closed_before(own, other, gap - 1));
}

/* Moves one request ahead that gets its result now, and would no longer get it afterwards. */
static bool move_dependent_ahead(Order *order, const NodeAccess *own, NodeOutline now)
{
    NodeOutline future = node_access_apply(own, now);
    const NodeAccess *other = queue_of(order, own->node)->first_access;
    for (int seen = 0; other && seen < MAX_CONCURRENT; seen++, other = other->next) {
        if (other == own)
            continue;
        if (node_access_fits(other, future)) {
            /* A change explains what follows it, except that no removal explains ZNOTEMPTY. */
            if (node_access_is_change(other) &&
                (node_access_is_change(own) || !own->children_added ||
                 other->after == NODE_PRESENT))
                break;
            future = node_access_apply(other, future);
        } else if (belongs_ahead(other, own, now, future) &&
                   move_ahead_of(order, other->request, own->request)) {
            return true;
        }
    }
    return false;
}

/* Whether another upcoming access needs something that this one takes away. */
static bool may_have_dependents(const AccessQueue *queue, const NodeAccess *own)
{
    Existence undone = own->after == NODE_PRESENT ? NODE_ABSENT : NODE_PRESENT;
    return queue->needing[undone] > (own->before == undone) ||
           (own->children_added &&
            queue->needing_emptiness > (own->emptiness != EMPTINESS_UNKNOWN));
}

/*
 * Moves one concurrent request ahead of this access, and is false if it moved none. A true overlap
 * is tried first. Only a node's existence may need slack between the clocks: the count of its
 * children misses writes such as TryRemove, whose results do not tell what they did.
 */
static bool resolve_race(Order *order, const NodeAccess *own)
{
    const AccessQueue *queue = queue_of(order, own->node);
    if (queue->upcoming_changes == 0 && queue->needing_emptiness == 0)
        return false;
    NodeOutline now = outline_of(order, own->node);
    if (!node_access_fits(own, now) && move_cause_ahead(order, own, now, 0))
        return true;
    if (!existence_is_compatible(now.existence, own->before))
        return move_cause_ahead(order, own, now, HOST_SLACK_US);
    bool has_effect =
        node_access_is_change(own) || own->children_added || now.existence == NODE_UNKNOWN;
    return has_effect && may_have_dependents(queue, own) && move_dependent_ahead(order, own, now);
}

/*
 * For the conflicts that the request's own accesses do not show: a child that a concurrent request
 * removes, or an ephemeral node that goes with a concurrent Close.
 */
static bool resolve_by_moving(Order *order, const Recorded *request, Conflict conflict)
{
    const NodeAccess *other = queue_of(order, conflict.node)->first_access;
    for (int seen = 0; other && seen < MAX_CONCURRENT; seen++, other = other->next)
        if (other->after == conflict.needed && node_access_is_change(other) &&
            move_ahead_of(order, other->request, request))
            return true;
    const RecordedSession *owner = model_node(order->model, conflict.node)->owner;
    Recorded *close = owner ? upcoming_close(owner) : NULL;
    return close && move_ahead_of(order, close, request);
}

/* The removal is in no queue, so nothing counts as its later cause. */
static bool move_ahead_of_removal(Order *order, Recorded *request, Node *node)
{
    NodeAccess removal = {
        .node = node, .request = request, .before = NODE_PRESENT, .after = NODE_ABSENT};
    return move_dependent_ahead(order, &removal, outline_of(order, node));
}

/* A repair removes the node, or all of its owner's. Requests that still found one go first. */
static bool move_last_users_ahead(Order *order, Recorded *request, Conflict conflict)
{
    if (conflict.needed != NODE_ABSENT)
        return false;
    const RecordedSession *owner = model_node(order->model, conflict.node)->owner;
    if (!owner || owner->requests_left)
        return move_ahead_of_removal(order, request, conflict.node);
    for (size_t i = 0; i < owner->ephemeral_count; i++)
        if (model_node(order->model, owner->ephemerals[i])->owner == owner &&
            move_ahead_of_removal(order, request, owner->ephemerals[i]))
            return true;
    return false;
}

static bool is_still_seen(Order *order, const Node *node)
{
    const NodeAccess *next = queue_of(order, node)->first_access;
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
    for (int resolved = 0, moves = 0; resolved < MAX_CONFLICTS; resolved++) {
        Conflict conflict = model_simulate(order->model, request);
        if (!conflict.node)
            break;
        if (resolve_by_moving(order, request, conflict))
            continue;
        if (moves < MAX_CONCURRENT && move_last_users_ahead(order, request, conflict))
            moves++;
        else if (!repair_conflict(order->emitter, order->counters, request, conflict))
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
    upcoming_remove(&order->upcoming, request);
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
        __builtin_prefetch(queue_of(order, node));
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
                upcoming_add(&order.upcoming, request);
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
    node_array_free(&order.upcoming.queues);
    return status == READ_END;
}
