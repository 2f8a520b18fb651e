#include "workload/generator.h"

#include <stdlib.h>

#include "workload/planner.h"
#include "workload/watch_delay.h"

static inline Opcode step_opcode(const Step *step, Dialect dialect, bool inside_multi)
{
    switch (step->kind) {
    case KIND_GET:
        return OP_GET;
    case KIND_SET:
        return OP_SET;
    case KIND_CREATE:
        return OP_CREATE;
    case KIND_REMOVE:
        return OP_REMOVE;
    case KIND_EXISTS:
        return OP_EXISTS;
    case KIND_SYNC:
        return OP_SYNC;
    default:
        return dialect_list_opcode(dialect, inside_multi);
    }
}

static inline void put_body(Planner *planner, Session *session, const Plan *plan, const Step *step,
                            Opcode opcode)
{
    Buffer *out = &session->channel.out;
    Bytes path = plan_path(plan, step);
    if (opcode == OP_REMOVE) {
        request_put_versioned(out, path, ANY_VERSION);
    } else if (opcode == OP_SET || opcode == OP_CREATE) {
        const StringGetter *data = &step->spec->data;
        size_t length = integer_getter_draw(data->length, &planner->random);
        uint8_t *place = opcode == OP_SET
                             ? request_put_set(out, path, length, ANY_VERSION)
                             : request_put_create(out, path, length, session_acl(session),
                                                  step->spec->create_flags);
        string_getter_fill(data, &planner->random, place, length);
    } else if (opcode == OP_SYNC) {
        request_put_string(out, path);
    } else {
        request_put_read(out, opcode, path, step->watch);
    }
}

static bool goes_as_multi(const Plan *plan, Dialect dialect)
{
    if (plan->flight.kind != KIND_MULTI_READ)
        return plan->flight.kind == KIND_MULTI;
    bool has_watch = false;
    for (size_t i = 0; i < plan->step_count; i++) {
        if (plan->steps[i].kind == KIND_EXISTS && !dialect_can_multi_exists(dialect))
            return false;
        has_watch |= plan->steps[i].watch;
    }
    return dialect_can_multi_read(dialect, has_watch);
}

OFF_PATH static void put_multi(Planner *planner, Session *session, Plan *plan)
{
    Buffer *out = channel_begin(&session->channel,
                                plan->flight.kind == KIND_MULTI ? OP_MULTI : OP_MULTI_READ);
    for (size_t i = 0; i < plan->step_count; i++) {
        Opcode opcode = step_opcode(&plan->steps[i], session->dialect, true);
        request_put_multi_entry(out, opcode);
        put_body(planner, session, plan, &plan->steps[i], opcode);
    }
    request_put_multi_end(out);
    channel_end(&session->channel, &plan->flight);
}

HOT_PATH static bool issue(void *planner, Session *session, Flight *flight, Error *error)
{
    Plan *plan = (Plan *)flight;
    if (!planner_next(planner, plan, error))
        return false;
    if (goes_as_multi(plan, session->dialect)) {
        put_multi(planner, session, plan);
        return true;
    }
    flight->packets = (uint32_t)plan->step_count;
    for (size_t i = 0; i < plan->step_count; i++) {
        Opcode opcode = step_opcode(&plan->steps[i], session->dialect, false);
        channel_begin(&session->channel, opcode);
        put_body(planner, session, plan, &plan->steps[i], opcode);
        channel_end(&session->channel, flight);
    }
    return true;
}

/* Returns what the server's answer to one step counts as. */
static int32_t examine_step(Plan *plan, Step *step, int32_t error, Bytes body)
{
    if (step->kind == KIND_EXISTS && error == ZNONODE)
        return ZOK;
    if (error == ZOK && step_awaits_name(step) &&
        !plan_name_step(plan, step, reply_take_string(&(Cursor){.rest = body})))
        return ZRUNTIMEINCONSISTENCY;
    return error;
}

/* Finds the first error anew, since the one in the reply may be only a missing node's. */
static void examine_entries(Plan *plan, Reply *reply)
{
    Cursor cursor = {.rest = reply->body};
    for (uint32_t i = 0; i < plan->step_count; i++) {
        MultiEntry entry;
        reply->error = reply_take_multi_entry(&cursor, &entry)
                           ? examine_step(plan, &plan->steps[i], entry.error, entry.body)
                           : ZRUNTIMEINCONSISTENCY;
        if (reply->error != ZOK) {
            reply->failed_entry = i;
            return;
        }
    }
}

static void examine(void *planner, const Session *session, Flight *flight, Reply *reply)
{
    (void)planner;
    (void)session;
    Plan *plan = (Plan *)flight;
    if (reply->opcode != OP_MULTI && reply->opcode != OP_MULTI_READ)
        reply->error =
            examine_step(plan, &plan->steps[flight->packets_answered], reply->error, reply->body);
    else if (reply->error == ZOK || (reply->opcode == OP_MULTI_READ && reply->body.size))
        examine_entries(plan, reply);
}

static Verdict settle(void *planner, Flight *flight, Error *error)
{
    return planner_settle(planner, (Plan *)flight, error);
}

static void describe(const Flight *flight, Buffer *out)
{
    const Plan *plan = (const Plan *)flight;
    const Step *step = plan_failed_step(plan);
    if (flight->kind != step->kind)
        buffer_printf(out, "%s of %zu with ", op_kind_name(flight->kind), plan->step_count);
    buffer_printf(out, "%s %.*s", op_kind_name(step->kind), BYTES_SHOWN(plan_path(plan, step)));
}

static void release_flight(Flight *flight)
{
    Plan *plan = (Plan *)flight;
    free(plan->steps);
    buffer_free(&plan->paths);
}

RequestSource generator_open(Workload *workload)
{
    void **planners = memory_zeroed(workload->worker_count, sizeof(void *));
    for (size_t i = 0; i < workload->worker_count; i++)
        planners[i] = planner_create(workload, i);
    return (RequestSource){.self = workload,
                           .flight_bytes = sizeof(Plan),
                           .workers = planners,
                           .watch_timer = watch_delay_create(workload),
                           .release_flight = release_flight,
                           .issue = issue,
                           .examine = examine,
                           .settle = settle,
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
