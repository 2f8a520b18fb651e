#include "replay/plan/emitter.h"

#include <assert.h>
#include <stdlib.h>

#include "base/clock.h"

/* No session times out sooner. */
#define MIN_EXPIRY_US INT64_C(500000)

/* Commits what the step has done to the model, and orders it against other users of those nodes. */
static void end_step(Emitter *emitter, RecordedSession *session)
{
    for (size_t i = 0; i < emitter->model->undo_count; i++) {
        const UndoEntry *before = &emitter->model->undo[i];
        script_writer_change(&emitter->writer, before->node);
        if (before->owner && before->owner != session) /* whose Close would remove it first */
            script_writer_precede_close(&emitter->writer, before->owner);
    }
    model_commit(emitter->model);
    script_writer_end(&emitter->writer, session);
}

/* ---- Sessions ---- */

static void write_close(Emitter *emitter, RecordedSession *session, const Recorded *cause,
                        StepRole role)
{
    script_writer_begin(&emitter->writer, session, cause, role, OP_CLOSE);
    model_remove_ephemerals(emitter->model, session);
    end_step(emitter, session);
}

/* A finished session stays open, for its watches and ephemerals, until its slot is needed. */
static void free_slot_for(Emitter *emitter, const Recorded *request)
{
    while (!request->session->has_slot && emitter->first_finished &&
           script_writer_needs_free_slot(&emitter->writer)) {
        RecordedSession *finished = emitter->first_finished;
        emitter->first_finished = finished->next_finished;
        if (finished->has_slot && finished->live_ephemerals == 0 && !finished->deferred_close)
            write_close(emitter, finished, request, STEP_HOUSEKEEPING);
    }
}

static void count_emitted(Emitter *emitter, const Recorded *request)
{
    RecordedSession *session = request->session;
    assert(session->requests_left > 0);
    if (--session->requests_left)
        return;
    *(emitter->first_finished ? &emitter->last_finished->next_finished : &emitter->first_finished) =
        session;
    emitter->last_finished = session;
    int64_t end_us = request->request_us + (session->ended_abruptly ? 1 : MIN_EXPIRY_US);
    emitter->last_end_us = clock_later(emitter->last_end_us, end_us);
    emitter->first_end_us =
        emitter->first_end_us ? clock_earlier(emitter->first_end_us, end_us) : end_us;
}

void emitter_defer_close(Emitter *emitter, const Recorded *close)
{
    assert(close->opcode == OP_CLOSE && !close->session->deferred_close);
    Recorded *kept = close->session->deferred_close = memory_zeroed(1, sizeof *kept);
    *kept = (Recorded){
        .row_number = close->row_number, .request_us = close->request_us, .result = NO_RESULT};
    count_emitted(emitter, close);
}

void emitter_write_deferred_close(Emitter *emitter, RecordedSession *session, int64_t time_us)
{
    Recorded *close = session->deferred_close;
    session->deferred_close = NULL;
    close->request_us = clock_later(close->request_us, time_us);
    write_close(emitter, session, close, STEP_REQUEST);
    free(close);
}

/* ---- Requests ---- */

/*
 * A server without CheckNotExists gets a create and a remove of the topmost absent node on the
 * path, which fail just as the check would. Below an ephemeral node the check cannot fail.
 */
static void add_probe_path(Emitter *emitter, const Node *node)
{
    if (node->is_system)
        return;
    while (node->parent && !model_is_present(emitter->model, node->parent))
        node = node->parent;
    if (node->parent && model_node(emitter->model, node->parent)->owner)
        return;
    buffer_put_sized(&emitter->substitute_paths, node_path(node));
    script_writer_change(&emitter->writer, node);
}

/* A server without RemoveRecursive gets a remove of each. The last undo entry is the top node's. */
static void add_descendant_paths(Emitter *emitter, size_t first_undo)
{
    const Model *model = emitter->model;
    for (size_t i = first_undo; i + 1 < model->undo_count; i++) {
        buffer_put_sized(&emitter->substitute_paths, node_path(model->undo[i].node));
        script_writer_change(&emitter->writer, model->undo[i].node); /* even if rolled back */
    }
}

static bool fails_by_design(const RecordedOp *op)
{
    return op->result == ZBADVERSION ||
           (op->opcode == OP_REMOVE_RECURSIVE && op->result == ZNOTEMPTY);
}

/* `is_no_op`: on the model it succeeded, and neither created nor removed a node. */
static uint8_t flags_of(const RecordedOp *op, bool is_no_op)
{
    /* With a version, CheckNotExists also passes on a node that has another. */
    bool changes_nothing =
        op->opcode == OP_CHECK_NOT_EXISTS ? op->has_version && op->result == ZOK : is_no_op;
    return (uint8_t)(op->has_watch * SCRIPT_FLAG_WATCH | op->is_ephemeral * SCRIPT_FLAG_EPHEMERAL |
                     op->is_sequential * SCRIPT_FLAG_SEQUENTIAL |
                     fails_by_design(op) * SCRIPT_FLAG_FAILS_BY_DESIGN |
                     op->node->is_system * SCRIPT_FLAG_SYSTEM_PATH |
                     (op->result == ZOK) * SCRIPT_FLAG_FINDS_NODE |
                     changes_nothing * SCRIPT_FLAG_CHANGES_NOTHING);
}

static void mark_target(Emitter *emitter, const RecordedOp *op)
{
    if (op->effect == EFFECT_CREATE)
        write_targets_mark(emitter->targets, op->node,
                           TARGET_CREATED | (op->node->may_vanish ? TARGET_REMOVED : 0));
    else if (op->effect == EFFECT_SET && !fails_by_design(op))
        write_targets_mark(emitter->targets, op->node, TARGET_CHANGED);
    else if (op->effect == EFFECT_REMOVE && !fails_by_design(op))
        write_targets_mark(emitter->targets, op->node, TARGET_CHANGED | TARGET_REMOVED);
}

static void add_dependencies(Emitter *emitter, const RecordedOp *op)
{
    ScriptWriter *writer = &emitter->writer;
    /* Even a failed remove depends on the node's children. */
    if (op->effect == EFFECT_REMOVE || (op->effect == EFFECT_SET && emitter->orders_sets))
        script_writer_change(writer, op->node);
    else if (op->effect != EFFECT_SYNC)
        script_writer_read(writer, op->node);
    if (op->effect == EFFECT_CREATE && op->node->parent)
        script_writer_read(writer, op->node->parent);
}

/* Returns its result on the model. An entry after the one that fails a multi is not reached. */
static int32_t write_op(Emitter *emitter, const Recorded *request, const RecordedOp *op,
                        bool is_reached)
{
    Model *model = emitter->model;
    size_t first_undo = model->undo_count;
    int32_t result = is_reached ? model_apply(model, request, op) : ZRUNTIMEINCONSISTENCY;
    emitter->substitute_paths.size = 0;
    if (op->opcode == OP_CHECK_NOT_EXISTS)
        add_probe_path(emitter, op->node);
    else if (op->opcode == OP_REMOVE_RECURSIVE)
        add_descendant_paths(emitter, first_undo);

    Bytes path = node_path(op->node);
    path.size -= op->is_sequential ? SEQUENCE_DIGITS : 0;
    uint8_t flags = flags_of(op, result == ZOK && model->undo_count == first_undo);
    script_writer_add_op(&emitter->writer,
                         &(ScriptOp){op->opcode, flags, path, op->data,
                                     buffer_bytes(&emitter->substitute_paths), op->argument});
    add_dependencies(emitter, op);
    mark_target(emitter, op);
    return result;
}

/* Those that the replay has created as containers, and that the server may therefore remove. */
static uint8_t count_containers(Emitter *emitter, const Recorded *request)
{
    if (request->op_count == 0 || request->ops->effect == EFFECT_REMOVE)
        return 0;
    const Node *node = request->ops->node;
    uint8_t count = 0;
    for (node = request->ops->effect == EFFECT_CREATE ? node->parent : node;
         node && node->is_container && count < UINT8_MAX &&
         model_is_present(emitter->model, node) && !model_node(emitter->model, node)->is_original;
         node = node->parent)
        count++;
    return count;
}

void emitter_write_request(Emitter *emitter, const Recorded *request)
{
    RecordedSession *session = request->session;
    if (session->deferred_close) /* the session's id is in use again */
        emitter_write_deferred_close(emitter, session, request->request_us);
    free_slot_for(emitter, request);
    if (request->opcode == OP_CLOSE) {
        write_close(emitter, session, request, STEP_REQUEST);
    } else if (request->opcode == OP_OPEN_SESSION) {
        script_writer_begin(&emitter->writer, session, request, STEP_HOUSEKEEPING, request->opcode);
        end_step(emitter, session);
    } else {
        script_writer_begin(&emitter->writer, session, request, STEP_REQUEST, request->opcode);
        emitter->writer.header.container_levels = count_containers(emitter, request);
        bool goes_on = true;
        for (const RecordedOp *op = request->ops; op < request->ops + request->op_count; op++)
            goes_on = write_op(emitter, request, op, goes_on) == ZOK || request->opcode != OP_MULTI;
        if (!goes_on)
            model_roll_back(emitter->model);
        end_step(emitter, session);
    }
    count_emitted(emitter, request);
}

/* ---- Repairs ---- */

void emitter_repair_node(Emitter *emitter, const Recorded *cause, Node *node, Opcode opcode)
{
    assert(opcode == OP_CREATE || opcode == OP_REMOVE);
    free_slot_for(emitter, cause);
    script_writer_begin(&emitter->writer, cause->session, cause, STEP_REPAIR, opcode);
    script_writer_add_op(&emitter->writer,
                         &(ScriptOp){opcode, 0, node_path(node), bytes_of(""), bytes_of(""), 0});
    write_targets_mark(emitter->targets, node,
                       opcode == OP_CREATE ? TARGET_CREATED : TARGET_REMOVED);
    if (opcode == OP_CREATE)
        model_create(emitter->model, node, NULL);
    else
        model_remove(emitter->model, node);
    end_step(emitter, cause->session);
}

void emitter_expire_session(Emitter *emitter, const Recorded *cause, RecordedSession *session)
{
    assert(session->requests_left == 0 && session->has_slot);
    write_close(emitter, session, cause, STEP_REPAIR);
}

bool emitter_finish(Emitter *emitter, RecordedSession *sessions, int64_t end_us, Error *error)
{
    for (RecordedSession *session = sessions; session; session = session->hh.next)
        if (session->deferred_close)
            emitter_write_deferred_close(emitter, session, end_us);
    buffer_free(&emitter->substitute_paths);
    return script_writer_finish(&emitter->writer, error);
}
