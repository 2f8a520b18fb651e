#include "workload/generator.h"

#include <stdlib.h>

#include "workload/planner.h"
#include "workload/watch/delay.h"

/* Fills all the fields that generators can give. The operation's layout picks among them. */
ALWAYS_INLINE void put_op_as(Opcode opcode, Planner *planner, Session *session, Plan *plan,
                             const PlannedOp *op, bool inside_multi)
{
    Buffer *out = &session->channel.out;
    if (inside_multi)
        request_put_multi_entry(out, opcode);
    else
        channel_begin(&session->channel, opcode);
    BodyLayout layout = operation_of(opcode)->request;
    RequestBody body = {.path = plan_path(plan, op),
                        .create_flags = op->spec->create_flags,
                        .version = ANY_VERSION,
                        .watch = op->watch};
    if (layout & ARG_ACL)
        body.acl = session_acl(session);
    if (layout & ARG_DATA)
        body.data.size = integer_getter_draw(op->spec->data.length, &planner->random);
    uint8_t *data = request_put(out, opcode, &body);
    if (layout & ARG_DATA)
        string_getter_fill_value(&op->spec->data, &planner->random, data, body.data.size);
    if (!inside_multi)
        channel_end(&session->channel, &plan->request);
}

OFF_PATH static void put_other_op(Planner *planner, Session *session, Plan *plan,
                                  const PlannedOp *op, bool inside_multi)
{
    Opcode opcode = dialect_substitute(session->dialect, operation_of_kind(op->kind)->opcode);
    put_op_as(opcode, planner, session, plan, op, inside_multi);
}

/* Any kind works without a branch of its own. A branch only lets the compiler fold its layout. */
ALWAYS_INLINE void put_op(Planner *planner, Session *session, Plan *plan, const PlannedOp *op,
                          bool inside_multi)
{
#define PUT_AS(opcode) put_op_as(opcode, planner, session, plan, op, inside_multi)
    Opcode list = dialect_list_opcode(session->dialect, inside_multi);
    if (op->kind == KIND_GET)
        PUT_AS(OP_GET);
    else if (op->kind == KIND_SET)
        PUT_AS(OP_SET);
    else if (op->kind == KIND_LIST && list == OP_LIST)
        PUT_AS(OP_LIST);
    else if (op->kind == KIND_LIST && list == OP_FILTERED_LIST)
        PUT_AS(OP_FILTERED_LIST);
    else if (op->kind == KIND_LIST)
        PUT_AS(OP_SIMPLE_LIST);
    else if (op->kind == KIND_CREATE)
        PUT_AS(OP_CREATE);
    else if (op->kind == KIND_REMOVE)
        PUT_AS(OP_REMOVE);
    else if (op->kind == KIND_EXISTS)
        PUT_AS(OP_EXISTS);
    else if (op->kind == KIND_SYNC)
        PUT_AS(OP_SYNC);
    else
        put_other_op(planner, session, plan, op, inside_multi);
#undef PUT_AS
}

static bool goes_as_multi(const Plan *plan, Dialect dialect)
{
    if (plan->request.kind != KIND_MULTI_READ)
        return plan->request.kind == KIND_MULTI;
    bool has_watch = false;
    for (size_t i = 0; i < plan->op_count; i++) {
        if (plan->ops[i].kind == KIND_EXISTS && !dialect_can_multi_exists(dialect))
            return false;
        has_watch |= plan->ops[i].watch;
    }
    return dialect_can_multi_read(dialect, has_watch);
}

OFF_PATH static void put_multi(Planner *planner, Session *session, Plan *plan)
{
    Buffer *out = channel_begin(&session->channel,
                                plan->request.kind == KIND_MULTI ? OP_MULTI : OP_MULTI_READ);
    for (size_t i = 0; i < plan->op_count; i++)
        put_op(planner, session, plan, &plan->ops[i], true);
    multi_put_end(out);
    channel_end(&session->channel, &plan->request);
}

HOT_PATH static bool issue(void *planner, Session *session, Request *request, Error *error)
{
    Plan *plan = (Plan *)request;
    if (!planner_next(planner, plan, error))
        return false;
    if (goes_as_multi(plan, session->dialect)) {
        put_multi(planner, session, plan);
        return true;
    }
    request->packets = (uint32_t)plan->op_count;
    for (size_t i = 0; i < plan->op_count; i++)
        put_op(planner, session, plan, &plan->ops[i], false);
    return true;
}

/* Returns what the server's answer to one op counts as. */
static int32_t examine_op(Plan *plan, PlannedOp *op, int32_t error, Bytes body)
{
    if (op->kind == KIND_EXISTS && error == ZNONODE)
        return ZOK;
    if (error == ZOK && planned_op_awaits_name(op) &&
        !plan_set_created_path(plan, op, reply_decode(OP_CREATE, body).path))
        return ZRUNTIMEINCONSISTENCY;
    return error;
}

/* Finds the first error anew, since the one in the reply may be only a missing node's. */
static void examine_entries(Plan *plan, Reply *reply)
{
    Cursor cursor = {.rest = reply->body};
    for (uint32_t i = 0; i < plan->op_count; i++) {
        MultiEntry entry;
        reply->error = reply_take_multi_entry(&cursor, &entry)
                           ? examine_op(plan, &plan->ops[i], entry.error, entry.body)
                           : ZRUNTIMEINCONSISTENCY;
        if (reply->error != ZOK) {
            reply->failed_entry = i;
            return;
        }
    }
}

static void examine(void *planner, const Session *session, Request *request, Reply *reply)
{
    (void)planner;
    (void)session;
    Plan *plan = (Plan *)request;
    if (reply->opcode != OP_MULTI && reply->opcode != OP_MULTI_READ)
        reply->error =
            examine_op(plan, &plan->ops[request->packets_answered], reply->error, reply->body);
    else if (reply->error == ZOK || (reply->opcode == OP_MULTI_READ && reply->body.size))
        examine_entries(plan, reply);
}

static RequestOutcome complete(void *planner, Request *request, Error *error)
{
    return planner_complete(planner, (Plan *)request, error);
}

static void describe(const Request *request, Buffer *out)
{
    const Plan *plan = (const Plan *)request;
    const PlannedOp *op = plan_failed_op(plan);
    if (request->kind != op->kind)
        buffer_printf(out, "%s of %zu with ", op_kind_name(request->kind), plan->op_count);
    buffer_printf(out, "%s %.*s", op_kind_name(op->kind), BYTES_SHOWN(plan_path(plan, op)));
}

static void release_request(Request *request)
{
    plan_free((Plan *)request);
}

RequestSource generator_open(Workload *workload)
{
    void **planners = memory_zeroed(workload->worker_count, sizeof(void *));
    for (size_t i = 0; i < workload->worker_count; i++)
        planners[i] = planner_create(workload, i);
    return (RequestSource){.self = workload,
                           .record_bytes = sizeof(Plan),
                           .workers = planners,
                           .watch_timer = watch_delay_create(workload),
                           .sets_watches = request_mix_sets_watches(&workload->requests),
                           .release_request = release_request,
                           .issue = issue,
                           .examine = examine,
                           .complete = complete,
                           .describe = describe};
}

void generator_close(RequestSource *source)
{
    const Workload *workload = source->self;
    for (size_t i = 0; i < workload->worker_count; i++)
        planner_destroy(source->workers[i]);
    free(source->workers);
    watch_delay_destroy((WatchTimer *)source->watch_timer);
}
