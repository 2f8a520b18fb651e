/*
 * Feeds arbitrary bytes to the handshake and reply decoders. The first byte picks the wire mode,
 * and the second how the rest is cut into reads.
 */
#include <stdlib.h>

#include "base/memory.h"
#include "codec/frame.h"
#include "protocol/channel.h"
#include "protocol/handshake.h"
#include "protocol/watch_event.h"

enum { COMPRESSION = 1, XID_64 = 2, WRAP_IN_FRAMES = 4, CHROOT = 8 };

/* Whatever decodes must encode to as many bytes, which also shows the sanitizer each of them. */
static void recode(Opcode opcode, Bytes bytes)
{
    Cursor cursor = {.rest = bytes};
    ReplyBody body = reply_take(&cursor, opcode);
    if (cursor.failed)
        return;
    Buffer copy = {0};
    reply_put(&copy, opcode, &body);
    if (copy.size != bytes.size - cursor.rest.size)
        abort();
    buffer_free(&copy);
}

static void read_body(const Reply *reply)
{
    recode(reply->opcode, reply->body);
    Cursor cursor = {.rest = reply->body};
    for (MultiEntry entry; reply_take_multi_entry(&cursor, &entry);)
        recode(entry.opcode, entry.body);
}

static void read_watch_event(Bytes body)
{
    WatchEvent event;
    Buffer copy = {0};
    if (watch_event_decode(body, &event))
        watch_event_put(&copy, event);
    buffer_free(&copy);
}

static size_t count_replies(Channel *channel, Bytes stream, size_t read_bytes)
{
    size_t replies = 0;
    ChannelEvent event = CHANNEL_DRAINED;
    while (stream.size && event != CHANNEL_FAULT) {
        /* A copy that is freed at once shows up any pointer kept for too long. */
        Buffer piece = {0};
        buffer_append(&piece,
                      (Bytes){stream.data, stream.size < read_bytes ? stream.size : read_bytes});
        stream = bytes_after(stream, piece.size);
        channel_feed(channel, buffer_bytes(&piece));
        Reply reply;
        Error error;
        while ((event = channel_next(channel, &reply, &error)) != CHANNEL_DRAINED &&
               event != CHANNEL_FAULT) {
            if (event == CHANNEL_REPLY) {
                read_body(&reply);
                replies++;
            } else {
                read_watch_event(reply.body);
            }
        }
        buffer_free(&piece);
    }
    return replies;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    Channel channel = {.mode = {.compression = data[0] & COMPRESSION, .xid64 = data[0] & XID_64}};
    Bytes stream = {data + 2, size - 2};
    handshake_read_reply(stream, channel.mode, &(SessionGrant){0}, &(Error){""});

    Buffer frames = {0}; /* the fuzzer could never guess a checksum */
    if (channel.mode.compression && data[0] & WRAP_IN_FRAMES) {
        frame_encode(&frames, (Bytes){stream.data, stream.size / 3});
        frame_encode(&frames, bytes_after(stream, stream.size / 3));
        stream = buffer_bytes(&frames);
    }
    for (size_t i = 0; i < OPERATION_COUNT; i++) {
        recode(OPERATIONS[i].opcode, stream);
        channel_begin(&channel, OPERATIONS[i].opcode);
        channel_end(&channel, NULL);
    }
    channel_mark_sent(&channel, 1);
    channel.chroot = bytes_of(data[0] & CHROOT ? "/a" : ""); /* the empty requests have no path */
    channel.follows_paths = channel.chroot.size > 0;

    size_t results = count_replies(&channel, stream, data[1] ? data[1] : SIZE_MAX);
    for (Reply reply; channel_abandon(&channel, &reply);)
        results++;
    if (results != OPERATION_COUNT) /* each request has exactly one */
        abort();
    channel_free(&channel);
    buffer_free(&frames);
    return 0;
}
