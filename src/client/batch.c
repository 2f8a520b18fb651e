#include "client/batch.h"

/* More than the headers, lengths and ACL around a path and its data. */
enum { ENTRY_OVERHEAD_BYTES = 64 };

bool batch_describe_failure(const Session *session, const char *verb, Bytes path, int32_t code,
                            Error *error)
{
    return error_set(error, "cannot %s %.*s on %s: %s (%s)", verb, BYTES_SHOWN(path),
                     session_endpoint(session)->label, error_code_name(code),
                     session_explain(session, code));
}

static void fail(Batcher *batcher, const Batch *batch, size_t entry, int32_t code)
{
    if (batcher->first_error != ZOK)
        return;
    batcher->first_error = code;
    Bytes path = path_list_get(&batch->paths, entry < batch->paths.count ? entry : 0);
    batch_describe_failure(batcher->session, batcher->opcode == OP_CREATE ? "create" : "remove",
                           path, code, batcher->error);
}

static void on_reply(Session *session, const Reply *reply, int64_t now_ns)
{
    (void)now_ns;
    Batch *batch = reply->context;
    if (reply->error != ZOK)
        fail(session->owner, batch, reply->failed_entry, reply->error);
    else
        session->nodes_changed += batch->paths.count;
    batch->in_flight = false;
    path_list_clear(&batch->paths);
}

void batcher_start(Batcher *batcher, Session *session, Opcode opcode, Error *error)
{
    static const SessionHandler HANDLER = {.on_reply = on_reply};
    *batcher = (Batcher){.session = session, .opcode = opcode, .error = error};
    session_set_handler(session, &HANDLER, batcher);
}

static void await(Batcher *batcher, const Batch *batch)
{
    while (batch->in_flight)
        io_loop_turn(batcher->session->link.loop);
}

static void send_batch(Batcher *batcher)
{
    Session *session = batcher->session;
    Batch *batch = &batcher->batches[batcher->filling];
    if (batch->paths.count && session->state != SESSION_READY)
        fail(batcher, batch, 0, ZCONNECTIONLOSS);
    if (batch->paths.count == 0 || batcher->first_error != ZOK)
        return;
    Buffer *out = channel_begin(&session->channel, OP_MULTI);
    buffer_append(out, buffer_bytes(&batcher->entries));
    request_put_multi_end(out);
    channel_end(&session->channel, batch);
    session_send(session);
    io_loop_flush(session->link.loop);
    batch->in_flight = true;
    batcher->entries.size = 0;
    batcher->filling = (batcher->filling + 1) % BATCHES_IN_FLIGHT;
    await(batcher, &batcher->batches[batcher->filling]);
}

static bool begin_entry(Batcher *batcher, Bytes path, size_t data_bytes)
{
    if (batcher->batches[batcher->filling].paths.count == BATCH_MAX_ENTRIES ||
        batcher->entries.size + path.size + data_bytes + ENTRY_OVERHEAD_BYTES > BATCH_MAX_BYTES)
        send_batch(batcher);
    if (batcher->first_error != ZOK)
        return false;
    path_list_add(&batcher->batches[batcher->filling].paths, path);
    request_put_multi_entry(&batcher->entries, batcher->opcode);
    return true;
}

bool batcher_create(Batcher *batcher, Bytes path, Bytes data)
{
    if (!begin_entry(batcher, path, data.size))
        return false;
    memcpy(request_put_create(&batcher->entries, path, data.size, session_acl(batcher->session),
                              CREATE_PERSISTENT),
           data.data, data.size);
    return true;
}

bool batcher_remove(Batcher *batcher, Bytes path)
{
    if (!begin_entry(batcher, path, 0))
        return false;
    request_put_versioned(&batcher->entries, path, ANY_VERSION);
    return true;
}

bool batcher_finish(Batcher *batcher)
{
    send_batch(batcher);
    for (size_t i = 0; i < BATCHES_IN_FLIGHT; i++) {
        await(batcher, &batcher->batches[i]);
        path_list_free(&batcher->batches[i].paths);
    }
    buffer_free(&batcher->entries);
    session_set_handler(batcher->session, NULL, NULL);
    return batcher->first_error == ZOK;
}
