/*
 * The ZooKeeper protocol on one connection, from the bytes of both sides in order. It finds out
 * which side is the client and which wire mode they use, and pairs requests with their replies.
 */
#pragma once

#include "protocol/wire_mode.h"
#include "requestlog/capture/segment.h"
#include "requestlog/records.h"

/* Past these, the oldest request is taken to have no reply in the capture. */
enum { MAX_AWAITED_REQUESTS = 65536, MAX_AWAITED_BYTES = 32 << 20 };

enum { UNKNOWN_SIDE = -1 };

/* What one side has sent and is not yet a whole packet. */
typedef struct {
    Buffer unread; /* as it was on the wire */
    Buffer plain;  /* from whole frames, under compression */
    bool is_at_boundary, is_past_handshake;
} Speaker;

/* Start with the first three fields set and the rest zeroed. */
typedef struct {
    const SocketAddress *sides; /* two; borrowed */
    int client_side;            /* or UNKNOWN_SIDE */
    int64_t session_id;         /* a stand-in, unless a handshake tells */

    bool has_client;   /* a request or a handshake has been found */
    bool is_zookeeper; /* and a handshake, a reply or the next xid has shown that it was no accident
                        */
    bool has_mode;
    WireMode mode;
    Speaker speakers[2];
    char client_text[ADDRESS_TEXT_BYTES];
    int64_t opened_us; /* of a handshake that asked for a new session; else 0 */
    int64_t last_xid;
    uint64_t bytes_missing_since_request, gap_count, missing_bytes;

    Buffer awaited; /* the requests without a reply so far, oldest first */
    size_t awaited_start, awaited_count;
} Conversation;

/* `missing_bytes` is the size of a gap before `bytes`. */
void conversation_add(Conversation *conversation, int side, size_t missing_bytes, Bytes bytes,
                      int64_t time_us, DecodedRows *out);

/* Yields the requests that have no reply, and frees the buffers. More may be added afterwards. */
void conversation_flush(Conversation *conversation, DecodedRows *out);

void conversation_free(Conversation *conversation);

/* The memory that it holds. */
size_t conversation_buffered_bytes(const Conversation *conversation);
