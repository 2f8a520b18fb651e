#include "verify/probe_request.h"

static void put_body(Buffer *out, Opcode opcode, Bytes root, ProbeNode node, RequestBody body)
{
    Buffer path = {0};
    buffer_append(&path, root);
    if (node.kind != NODE_ROOT)
        buffer_printf(&path, "/%s", probe_node_name(node).text);
    body.path = buffer_bytes(&path);
    request_put(out, opcode, &body);
    buffer_free(&path);
}

static void put_pair_write(Buffer *out, Bytes root, ProbeNode first, RequestBody body)
{
    request_put_multi_entry(out, OP_SET);
    put_body(out, OP_SET, root, (ProbeNode){.kind = NODE_SECOND, .probe = first.probe},
             (RequestBody){.data = body.data, .version = ANY_VERSION});
    request_put_multi_entry(out, OP_SET);
    put_body(out, OP_SET, root, first, body);
    multi_put_end(out);
}

void probe_request_add(Channel *channel, Bytes root, WireList acl, ProbeOperation *operation)
{
    static const Opcode OPCODES[] = {
        [ACTION_GET] = OP_GET,      [ACTION_GET_AND_WATCH] = OP_GET, [ACTION_SYNC] = OP_SYNC,
        [ACTION_SET] = OP_SET,      [ACTION_SET_PAIR] = OP_MULTI,    [ACTION_CREATE] = OP_CREATE,
        [ACTION_REMOVE] = OP_REMOVE};
    Opcode opcode = OPCODES[operation->action];
    ProbeText data = probe_value_encode(operation->value);
    bool is_sequential = operation->node.kind == NODE_SEQUENTIAL;
    RequestBody body = {.data = bytes_of(data.text),
                        .acl = acl,
                        .create_flags = CREATE_EPHEMERAL | (is_sequential ? CREATE_SEQUENTIAL : 0),
                        .version = operation->expected_version,
                        .watch = operation->action == ACTION_GET_AND_WATCH};
    Buffer *out = channel_begin(channel, opcode);
    if (opcode == OP_MULTI)
        put_pair_write(out, root, operation->node, body);
    else
        put_body(out, opcode, root, operation->node, body);
    channel_end(channel, operation);
}

void probe_request_take_reply(ProbeOperation *operation, const Reply *reply)
{
    operation->code = reply->error;
    if (reply->error != ZOK || reply->opcode == OP_MULTI)
        return;
    ReplyBody body = reply_decode(reply->opcode, reply->body);
    operation->version = body.stat.version;
    if (reply->opcode == OP_GET)
        operation->value = probe_value_decode(body.data);
    else if (reply->opcode == OP_CREATE && operation->node.kind == NODE_SEQUENTIAL)
        operation->value = probe_node_sequence(body.path);
}
