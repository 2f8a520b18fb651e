#include "replay/stage.h"

#include <stdlib.h>

#include "base/clock.h"

/* No session times out sooner, and by default none later. */
#define MIN_EXPIRY_US INT64_C(500000)
#define MAX_EXPIRY_US INT64_C(120000000)

/* ---- Rehearsing ---- */

static Node *first_present_child(Stage *stage, Node *parent)
{
    if (!parent->first_present)
        model_invent_child(&stage->model, parent);
    return parent->first_present;
}

static Obstacle find_obstacle(Stage *stage, const RecordedOp *op, int32_t wanted, int32_t got)
{
    Needs needs = recorded_op_needs(op, wanted);
    if (needs.parent != STATE_UNKNOWN && model_state(op->node->parent) != needs.parent)
        return (Obstacle){op->node->parent, needs.parent};
    if (needs.node != STATE_UNKNOWN && model_state(op->node) != needs.node)
        return (Obstacle){op->node, needs.node};
    if (got == ZNOTEMPTY)
        return (Obstacle){first_present_child(stage, op->node), STATE_ABSENT};
    return (Obstacle){0};
}

Obstacle stage_rehearse(Stage *stage, const Recorded *request)
{
    Obstacle obstacle = {0};
    for (const RecordedOp *op = request->ops;
         op < request->ops + request->op_count && !obstacle.node; op++) {
        int32_t wanted = recorded_op_assumed_result(request, op);
        model_learn(op, wanted);
        int32_t got = model_apply(&stage->model, request, op);
        if (got != wanted && op->result != NO_RESULT)
            obstacle = find_obstacle(stage, op, wanted, got);
        if (got != ZOK && request->opcode == OP_MULTI)
            break;
    }
    model_roll_back(&stage->model);
    return obstacle;
}

/* ---- Writing steps ---- */

static void end_step(Stage *stage, RecordedSession *session)
{
    for (size_t i = 0; i < stage->model.change_count; i++) {
        const Change *change = &stage->model.changes[i];
        script_writer_change(&stage->writer, change->node);
        if (!change->owner || change->owner == session)
            continue;
        /* The owner's Close would take the node away too, so it must come after this. */
        if (!change->owner->anchor)
            change->owner->anchor = arena_alloc(&stage->model.nodes->arena, sizeof(Node));
        script_writer_read(&stage->writer, change->owner->anchor);
    }
    model_commit(&stage->model);
    script_writer_end(&stage->writer, session);
}

static void write_close(Stage *stage, RecordedSession *session, const Recorded *cause,
                        StepRole role)
{
    script_writer_begin(&stage->writer, session, cause, role, OP_CLOSE);
    for (size_t i = 0; i < session->ephemeral_count; i++)
        if (session->ephemerals[i]->owner == session)
            model_remove(&stage->model, session->ephemerals[i]);
    session->ephemeral_count = 0;
    if (session->anchor)
        script_writer_change(&stage->writer, session->anchor);
    end_step(stage, session);
}

static void write_deferred_close(Stage *stage, RecordedSession *session, int64_t moment_us)
{
    Recorded *close = session->deferred_close;
    session->deferred_close = NULL;
    close->request_us = clock_later(close->request_us, moment_us);
    write_close(stage, session, close, STEP_REQUEST);
    free(close);
}

/* A finished session stays open, for its watches and ephemerals, unless its slot is wanted. */
static void find_slot(Stage *stage, const RecordedSession *session, const Recorded *cause)
{
    while (!session->has_slot && stage->first_finished &&
           script_writer_wants_slot(&stage->writer)) {
        RecordedSession *finished = stage->first_finished;
        stage->first_finished = finished->next_finished;
        if (finished->has_slot && finished->live_ephemerals == 0 && !finished->deferred_close)
            write_close(stage, finished, cause, STEP_HOUSEKEEPING);
    }
}

static void note_planned(Stage *stage, const Recorded *request)
{
    RecordedSession *session = request->session;
    if (--session->unplanned)
        return;
    *(stage->first_finished ? &stage->last_finished->next_finished : &stage->first_finished) =
        session;
    stage->last_finished = session;
    int64_t end_us = request->request_us + (session->ended_abruptly ? 1 : MIN_EXPIRY_US);
    stage->last_end_us = clock_later(stage->last_end_us, end_us);
    stage->first_end_us = stage->first_end_us ? clock_earlier(stage->first_end_us, end_us) : end_us;
}

static Node *topmost_absent(Node *node)
{
    while (node->parent && node->parent->state != STATE_PRESENT)
        node = node->parent;
    return node;
}

/* Nothing can be created below an ephemeral node, and so nothing can be there. */
static bool can_be_probed(Node *node)
{
    const Node *parent = topmost_absent(node)->parent;
    return !node->is_system && !(parent && parent->owner);
}

/* Applies the op to the model, and tells a server that lacks its opcode what that came to. */
static int32_t write_op(Stage *stage, const Recorded *request, const RecordedOp *op,
                        bool is_reached)
{
    Model *model = &stage->model;
    Node *node = op->node;
    size_t changes_before = model->change_count;
    int32_t result = is_reached ? model_apply(model, request, op) : ZRUNTIMEINCONSISTENCY;
    bool passes_anyway = op->opcode == OP_CHECK_NOT_EXISTS && op->has_version && op->result == ZOK;
    bool fails_by_design =
        op->result == ZBADVERSION || (op->opcode == OP_REMOVE_RECURSIVE && op->result == ZNOTEMPTY);
    bool changes_nothing = op->opcode == OP_CHECK_NOT_EXISTS
                               ? passes_anyway
                               : result == ZOK && model->change_count == changes_before;

    stage->helpers.size = 0;
    if (op->opcode == OP_CHECK_NOT_EXISTS && can_be_probed(node)) {
        buffer_put_sized(&stage->helpers, node_path(topmost_absent(node)));
        /* Its substitute makes that node for a moment. */
        script_writer_change(&stage->writer, topmost_absent(node));
    }
    for (size_t i = changes_before;
         op->opcode == OP_REMOVE_RECURSIVE && i + 1 < model->change_count; i++) {
        buffer_put_sized(&stage->helpers, node_path(model->changes[i].node));
        script_writer_change(&stage->writer, model->changes[i].node); /* even if rolled back */
    }
    int flags = op->has_watch * OP_WATCHES | op->is_ephemeral * OP_EPHEMERAL |
                op->is_sequential * OP_SEQUENTIAL | fails_by_design * OP_FAILS_BY_DESIGN |
                node->is_system * OP_IS_SYSTEM | (op->result == ZOK) * OP_FINDS_NODE |
                changes_nothing * OP_CHANGES_NOTHING;
    Bytes path = node_path(node);
    path.size -= op->is_sequential ? SEQUENCE_DIGITS : 0;
    script_writer_add_op(&stage->writer, &(ScriptOp){op->opcode, (uint8_t)flags, path, op->data,
                                                     buffer_bytes(&stage->helpers)});

    if (op->effect == EFFECT_REMOVE) /* even a failed one depends on the node's children */
        script_writer_change(&stage->writer, node);
    else if (op->effect != EFFECT_SYNC)
        script_writer_read(&stage->writer, node);
    if (op->effect == EFFECT_CREATE && node->parent)
        script_writer_read(&stage->writer, node->parent);
    return result;
}

void stage_request(Stage *stage, const Recorded *request)
{
    RecordedSession *session = request->session;
    if (session->deferred_close) /* the id is in use again */
        write_deferred_close(stage, session, request->request_us);
    find_slot(stage, session, request);
    if (request->opcode == OP_CLOSE) {
        write_close(stage, session, request, STEP_REQUEST);
    } else {
        script_writer_begin(&stage->writer, session, request, STEP_REQUEST, request->opcode);
        bool goes_on = true;
        for (const RecordedOp *op = request->ops; op < request->ops + request->op_count; op++)
            goes_on = write_op(stage, request, op, goes_on) == ZOK || request->opcode != OP_MULTI;
        if (!goes_on)
            model_roll_back(&stage->model);
        end_step(stage, session);
    }
    note_planned(stage, request);
}

void stage_defer_close(Stage *stage, const Recorded *close)
{
    Recorded *kept = close->session->deferred_close = memory_zeroed(1, sizeof *kept);
    *kept = (Recorded){
        .row_number = close->row_number, .request_us = close->request_us, .result = NO_RESULT};
    note_planned(stage, close);
}

/* ---- Repairs ---- */

static void write_repair(Stage *stage, const Recorded *cause, Node *node, Opcode opcode)
{
    find_slot(stage, cause->session, cause);
    script_writer_begin(&stage->writer, cause->session, cause, STEP_REPAIR, opcode);
    script_writer_add_op(&stage->writer,
                         &(ScriptOp){opcode, 0, node_path(node), bytes_of(""), bytes_of("")});
    if (opcode == OP_CREATE)
        model_create(&stage->model, node, NULL);
    else
        model_remove(&stage->model, node);
    end_step(stage, cause->session);
}

/*
 * An ephemeral node from before the recording looks like any other until it vanishes for good.
 * That is believed if its siblings are ephemeral, or if some session has just ended.
 */
static bool may_be_expired_ephemeral(const Stage *stage, const Recorded *request, const Node *node)
{
    int64_t now_us = clock_later(request->request_us, request->response_us);
    bool has_a_session_ended = stage->first_end_us && stage->first_end_us <= now_us &&
                               now_us - stage->last_end_us <= MAX_EXPIRY_US;
    return node->is_original && !node->had_children &&
           node->last_seen_at_start <= request->position &&
           (node->parent->holds_ephemerals || has_a_session_ended);
}

bool stage_repair(Stage *stage, const Recorded *request, Obstacle obstacle)
{
    Node *node = obstacle.node;
    if (obstacle.needed == STATE_PRESENT) {
        if (!node->is_in_doubt || node->parent->state != STATE_PRESENT || node->parent->owner)
            return false;
        write_repair(stage, request, node, OP_CREATE);
        return true;
    }
    RecordedSession *owner = node->owner;
    if (owner && owner->deferred_close) {
        write_deferred_close(stage, owner, request->request_us);
    } else if (owner && owner->unplanned == 0) { /* it has expired */
        write_close(stage, owner, request, STEP_REPAIR);
    } else if (node->state == STATE_PRESENT && !node->first_present &&
               (node->is_in_doubt || node->is_invented ||
                may_be_expired_ephemeral(stage, request, node))) {
        write_repair(stage, request, node, OP_REMOVE);
    } else {
        return false;
    }
    return true;
}

bool stage_finish(Stage *stage, RecordedSession *sessions, int64_t end_us, Error *error)
{
    for (RecordedSession *session = sessions; session; session = session->hh.next)
        if (session->deferred_close)
            write_deferred_close(stage, session, end_us);
    model_free(&stage->model);
    buffer_free(&stage->helpers);
    return script_writer_finish(&stage->writer, error);
}
