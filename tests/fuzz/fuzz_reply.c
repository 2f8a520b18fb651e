/*
 * Feeds arbitrary bytes to the handshake and reply decoders. The first byte picks the wire mode,
 * and the second how the rest is cut into reads.
 */
#include <stdlib.h>

#include "base/memory.h"
#include "codec/frame.h"
#include "protocol/channel.h"
#include "protocol/handshake.h"

enum { COMPRESSION = 1, XID_64 = 2, WRAP_IN_FRAMES = 4 };

static const Opcode ASKED[] = {OP_GET,           OP_MULTI, OP_MULTI_READ, OP_LIST,   OP_SIMPLE_LIST,
                               OP_CREATE,        OP_SET,   OP_EXISTS,     OP_REMOVE, OP_SYNC,
                               OP_FILTERED_LIST, OP_PING,  OP_AUTH};

/* Touches every byte that a caller could, so that the sanitizer sees any that is out of bounds. */
static void read_names(Bytes body)
{
    Cursor cursor = {.rest = body};
    for (uint32_t left = reply_take_count(&cursor); left; left--) {
        Buffer copy = {0};
        buffer_append(&copy, reply_take_string(&cursor));
        buffer_free(&copy);
    }
}

static void read_body(const Reply *reply)
{
    read_names(reply->body);
    Cursor cursor = {.rest = reply->body};
    for (MultiEntry entry; reply_take_multi_entry(&cursor, &entry);)
        read_names(entry.body);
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
    for (size_t i = 0; i < COUNT_OF(ASKED); i++) {
        channel_begin(&channel, ASKED[i]);
        channel_end(&channel, NULL);
    }
    channel_stamp(&channel, 1);

    size_t results = count_replies(&channel, stream, data[1] ? data[1] : SIZE_MAX);
    for (Reply reply; channel_abandon(&channel, &reply);)
        results++;
    if (results != COUNT_OF(ASKED)) /* each request has exactly one */
        abort();
    channel_free(&channel);
    buffer_free(&frames);
    return 0;
}
