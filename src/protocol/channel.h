/*
 * One session's conversation after the handshake, without I/O: requests go into `out`, received
 * bytes come back as replies matched to their requests. A zeroed Channel is a plain one.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "protocol/packet.h"
#include "protocol/reply.h"
#include "protocol/request.h"
#include "protocol/watch_set.h"

/* A request that has no reply yet. */
typedef struct {
    int64_t xid;
    int64_t sent_ns;
    void *context;
    uint32_t bytes;
    int16_t opcode;
    bool may_be_refused; /* see channel_accept_refusal */
    bool asks_for_watch; /* of the channel's `watches` */
} Pending;

/* Received bytes, read in place where possible. */
typedef struct {
    Bytes unread;    /* borrowed from the caller of channel_feed, or the end of `leftover` */
    Buffer leftover; /* the start of a packet or frame whose end has not come */
} Received;

typedef struct {
    WireMode mode;
    bool starts_traces;  /* under tracing: each request carries a fresh trace context */
    bool follows_paths;  /* see channel_follow_paths */
    Buffer out;          /* for the owner to write and to drop from */
    size_t packet_start; /* in `out`, of the open packet */
    int64_t last_xid;
    bool has_expired; /* the server has said so */

    /* A ring with running indexes: [oldest, first_unsent) were written, [first_unsent, end) were
     * not. */
    Pending *pending;
    size_t pending_capacity; /* a power of two */
    size_t oldest, first_unsent, end;

    Received packets;
    Received frames; /* under compression, where they decode into `packets` */
    Buffer request_copy, rewritten_reply;
    Bytes chroot;
    WatchSet *watches;
    Random trace_ids; /* seed it before setting `starts_traces` */
} Channel;

typedef enum { CHANNEL_REPLY, CHANNEL_WATCH_EVENT, CHANNEL_DRAINED, CHANNEL_FAULT } ChannelEvent;

void channel_free(Channel *channel);

/*
 * From now on, paths are below `chroot` unless it is empty, and `watches` is kept up to date unless
 * it is NULL. Both are borrowed. No request with a path may be pending.
 */
void channel_follow_paths(Channel *channel, Bytes chroot, WatchSet *watches);

/* Opens a packet and returns the buffer for its body. channel_end must follow. */
Buffer *channel_begin(Channel *channel, Opcode opcode);

/* Closes the packet. `context` comes back with its reply. */
void channel_end(Channel *channel, void *context);

/* Both, with `body` between them. For any request but a multi. */
void channel_add(Channel *channel, Opcode opcode, const RequestBody *body, void *context);

/* For the request added last: a refusal of the request itself, such as ZNONODE, reads as ZOK. */
void channel_accept_refusal(Channel *channel);

/* Call just before writing `out`: it starts the clock of the requests added since last time. */
void channel_mark_sent(Channel *channel, int64_t now_ns);

/*
 * A hint that replies are about to be read. What the next few will need was last touched a round
 * trip ago, and can come back into the cache during the system call.
 */
void channel_prefetch_contexts(const Channel *channel);

/* Lends received bytes until channel_next returns CHANNEL_DRAINED or CHANNEL_FAULT. */
void channel_feed(Channel *channel, Bytes received);

/*
 * `reply` is valid until the next call; of a watch event it has only the body. After a fault, only
 * channel_abandon is of use.
 */
ChannelEvent channel_next(Channel *channel, Reply *reply, Error *error);

/* Gives up the oldest pending request as ZCONNECTIONLOSS or ZSESSIONEXPIRED. False if none. */
bool channel_abandon(Channel *channel, Reply *reply);

/* When the request that has waited longest was written, or 0 if none waits. */
int64_t channel_oldest_sent_ns(const Channel *channel);

bool channel_awaits(const Channel *channel, Opcode opcode);
uint32_t channel_largest_pending_bytes(const Channel *channel);
