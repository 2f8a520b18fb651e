#include "client/path_pipeline.h"

#include <assert.h>

#include "client/batch.h"

/* One RemoveRecursive is one transaction, which blocks the server while it runs. */
enum { RECURSIVE_NODE_LIMIT = 100000 };

static void take_result(PathPipeline *pipeline, size_t index, int32_t code, Bytes body)
{
    pipeline->index = index;
    pipeline->taken_path.size = 0; /* a copy, because `take` may add to the list being read */
    buffer_append(&pipeline->taken_path, path_list_get(pipeline->paths, index));
    Bytes path = buffer_bytes(&pipeline->taken_path);
    ReplyBody reply = reply_decode(pipeline->opcode, body);
    if (!pipeline->failed && !pipeline->take(pipeline, path, code, &reply))
        pipeline->failed =
            !batch_describe_failure(pipeline->session, pipeline->verb, path, code, pipeline->error);
}

/* A reply's context is the index of its first path. */
static void on_reply(Session *session, const Reply *reply, int64_t now_ns)
{
    (void)now_ns;
    PathPipeline *pipeline = session->owner;
    size_t index = (uintptr_t)reply->context;
    assert(pipeline->in_flight && index < pipeline->sent); /* the session was idle at the start */
    pipeline->in_flight--;
    if (!pipeline->as_multi_read || reply->body.size == 0) {
        take_result(pipeline, index, reply->error, reply->body);
        return;
    }
    Cursor cursor = {.rest = reply->body};
    for (MultiEntry entry; index < pipeline->sent && reply_take_multi_entry(&cursor, &entry);
         index++)
        take_result(pipeline, index, entry.error, entry.body);
}

static void put_body(PathPipeline *pipeline, Buffer *out)
{
    RequestBody body = {.path = path_list_get(pipeline->paths, pipeline->sent++),
                        .acl = ACL_OPEN,
                        .create_flags =
                            pipeline->opcode == OP_CREATE_TTL ? CREATE_TTL : CREATE_EPHEMERAL,
                        .ttl_ms = 1,
                        .version = ANY_VERSION,
                        .node_limit = RECURSIVE_NODE_LIMIT};
    request_put(out, pipeline->opcode, &body);
}

static void send_next(PathPipeline *pipeline)
{
    Channel *channel = &pipeline->session->channel;
    size_t first = pipeline->sent;
    Buffer *out =
        channel_begin(channel, pipeline->as_multi_read ? OP_MULTI_READ : pipeline->opcode);
    if (pipeline->as_multi_read) {
        size_t byte_limit = out->size + BATCH_MAX_BYTES;
        while (pipeline->sent < pipeline->paths->count &&
               pipeline->sent - first < BATCH_MAX_ENTRIES && out->size < byte_limit) {
            request_put_multi_entry(out, pipeline->opcode);
            put_body(pipeline, out);
        }
        multi_put_end(out);
    } else {
        put_body(pipeline, out);
    }
    channel_end(channel, (void *)(uintptr_t)first); // NOLINT(performance-no-int-to-ptr)
    session_send(pipeline->session);
    pipeline->in_flight++;
}

bool path_pipeline_run(PathPipeline pipeline)
{
    assert(!pipeline.as_multi_read || operation_fits_multi_read(pipeline.opcode));
    static const SessionHandler HANDLER = {.on_reply = on_reply};
    session_set_handler(pipeline.session, &HANDLER, &pipeline);
    size_t window = pipeline.as_multi_read ? BATCHES_IN_FLIGHT : BATCH_MAX_ENTRIES;
    for (;;) {
        while (!pipeline.failed && pipeline.sent < pipeline.paths->count &&
               pipeline.in_flight < window) {
            if (pipeline.session->state == SESSION_READY)
                send_next(&pipeline);
            else
                take_result(&pipeline, pipeline.sent, ZCONNECTIONLOSS, bytes_of(""));
        }
        if (pipeline.in_flight == 0)
            break;
        io_loop_turn(pipeline.session->link.loop);
    }
    session_set_handler(pipeline.session, NULL, NULL);
    buffer_free(&pipeline.taken_path);
    return !pipeline.failed;
}

bool path_pipeline_run_one(PathPipeline pipeline, Bytes path)
{
    PathList one = {0};
    path_list_add(&one, path);
    pipeline.paths = &one;
    bool ok = path_pipeline_run(pipeline);
    path_list_free(&one);
    return ok;
}
