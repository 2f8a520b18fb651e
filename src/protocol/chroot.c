#include "protocol/chroot.h"

#include "protocol/reply.h"
#include "protocol/request.h"
#include "protocol/watch_event.h"

/* ---- Requests ---- */

/* "/" is the chroot's own node, which is never to be removed or to get a sequential sibling. */
static bool keeps_root_slash(Opcode opcode, const RequestBody *body)
{
    Effect effect = operation_effect(opcode);
    return effect == EFFECT_REMOVE ||
           (effect == EFFECT_CREATE && body->create_flags != CREATE_PERSISTENT);
}

/* The path is the first field of every request that has one. */
static void copy_request(Bytes chroot, Opcode opcode, const RequestBody *body, Bytes encoded,
                         Buffer *out)
{
    Bytes path = body->path;
    if (!(operation_of(opcode)->request & ARG_PATH)) {
        buffer_append(out, encoded);
        return;
    }
    Bytes rest = bytes_after(encoded, wire_size_string(path));
    if (bytes_equal(path, bytes_of("/")) && !keeps_root_slash(opcode, body))
        path.size = 0;
    else if (!bytes_start_with(path, bytes_of("/"))) /* it stays invalid, and names no sibling */
        chroot.size = 0;
    buffer_put_be32(out, (int32_t)(chroot.size + path.size));
    buffer_append(out, chroot);
    buffer_append(out, path);
    buffer_append(out, rest);
}

void chroot_add_to_request(Bytes chroot, Opcode opcode, Bytes body, Buffer *out)
{
    Cursor cursor = {.rest = body};
    RequestBody fields;
    if (operation_effect(opcode) != EFFECT_MULTI) {
        fields = request_take(&cursor, opcode);
        copy_request(chroot, opcode, &fields, body, out);
        return;
    }
    for (Bytes entry = body; request_take_multi_entry(&cursor, &opcode, &fields);
         entry = cursor.rest) {
        entry.size -= cursor.rest.size;
        request_put_multi_entry(out, opcode);
        copy_request(chroot, opcode, &fields, bytes_after(entry, MULTI_HEADER_BYTES), out);
    }
    multi_put_end(out);
}

/* ---- Replies and events ---- */

static Bytes strip(Bytes chroot, Bytes path)
{
    if (bytes_equal(path, chroot))
        return bytes_of("/");
    bool is_below = bytes_start_with(path, chroot) && path.data[chroot.size] == '/';
    return is_below ? bytes_after(path, chroot.size) : path;
}

static void copy_reply(Bytes chroot, Opcode opcode, Bytes body, Buffer *out)
{
    Cursor cursor = {.rest = body};
    if (body.size && operation_of(opcode)->reply & REPLY_PATH)
        wire_put_string(out, strip(chroot, wire_take_string(&cursor)));
    buffer_append(out, cursor.rest);
}

bool chroot_strip_from_reply(Bytes chroot, Opcode opcode, Bytes body, Buffer *out)
{
    if (opcode != OP_MULTI) {
        bool has_path = operation_of(opcode)->reply & REPLY_PATH;
        if (has_path)
            copy_reply(chroot, opcode, body, out);
        return has_path;
    }
    MultiEntry entry;
    for (Cursor cursor = {.rest = body}; reply_take_multi_entry(&cursor, &entry);) {
        reply_put_multi_entry(out, entry.opcode, entry.error);
        copy_reply(chroot, entry.opcode, entry.body, out);
    }
    multi_put_end(out);
    return true;
}

bool chroot_strip_from_event(Bytes chroot, Bytes body, Buffer *out)
{
    WatchEvent event;
    if (!watch_event_decode(body, &event))
        return false;
    event.path = strip(chroot, event.path);
    watch_event_put(out, event);
    return true;
}
