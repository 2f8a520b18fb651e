/*
 * One session's conversation after the handshake, without I/O: requests go into `out`, received
 * bytes come back as replies matched to their requests. A zeroed Channel is a plain one.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/random.h"
#include "protocol/reply.h"
#include "protocol/wire_mode.h"

/* ClickHouse's own limit on a string. Memory is taken only as the bytes really arrive. */
enum { MAX_REPLY_BYTES = 1 << 28 };

enum { XID_WATCH = -1, XID_PING = -2, XID_AUTH = -4 };

/* A request that has no reply yet. */
typedef struct {
    int64_t xid;
    int64_t sent_ns;
    void *context;
    uint32_t bytes;
    Opcode opcode;
} Pending;

/* Received bytes, read in place where possible. */
typedef struct {
    Bytes unread;    /* borrowed from the caller of channel_feed, or the end of `leftover` */
    Buffer leftover; /* the start of a packet or frame whose end has not come */
} Inflow;

typedef struct {
    WireMode mode;
    bool starts_traces;  /* under tracing: each request carries a fresh trace context */
    Buffer out;          /* for the owner to write and to drop from */
    size_t packet_start; /* in `out`, of the open packet */
    int64_t last_xid;

    /* A ring with running indexes: [oldest, unstamped) were written, [unstamped, end) were not. */
    Pending *pending;
    size_t pending_capacity; /* a power of two */
    size_t oldest, unstamped, end;

    Inflow packets;
    Inflow frames; /* under compression, where they decode into `packets` */
    Buffer uncompressed;
    Random trace_ids; /* seed it before setting `starts_traces` */
} Channel;

typedef enum { CHANNEL_REPLY, CHANNEL_WATCH_EVENT, CHANNEL_DRAINED, CHANNEL_FAULT } ChannelEvent;

void channel_free(Channel *channel);

/* Opens a packet and returns the buffer for its body. channel_end must follow. */
Buffer *channel_begin(Channel *channel, Opcode opcode);

/* Closes the packet. `context` comes back with its reply. */
void channel_end(Channel *channel, void *context);

/* Call just before writing `out`: it starts the clock of the requests added since last time. */
void channel_stamp(Channel *channel, int64_t now_ns);

/* Lends received bytes until channel_next returns CHANNEL_DRAINED or CHANNEL_FAULT. */
void channel_feed(Channel *channel, Bytes received);

/*
 * `reply` is valid until the next call; of a watch event it has only the body. After a fault, only
 * channel_abandon is of use.
 */
ChannelEvent channel_next(Channel *channel, Reply *reply, Error *error);

/* Gives up the oldest pending request as ZCONNECTIONLOSS. False if there is none. */
bool channel_abandon(Channel *channel, Reply *reply);

/* When the request that has waited longest was written, or 0 if none waits. */
int64_t channel_oldest_sent_ns(const Channel *channel);

bool channel_awaits(const Channel *channel, Opcode opcode);
uint32_t channel_largest_pending_bytes(const Channel *channel);
