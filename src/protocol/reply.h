/* The bodies of replies, to and from bytes, by the layouts in the table of operations. */
#pragma once

#include "protocol/multi.h"

/* A reply that the channel has matched with its request. */
typedef struct {
    Opcode opcode;   /* of the request */
    void *context;   /* as given to channel_end */
    int64_t zxid;    /* how far the server had come */
    int64_t sent_ns; /* 0 if the request was never written */
    /* A multi reports success in its header even if it failed; this is its real result. */
    int32_t error;
    uint32_t failed_entry;  /* of a multi with an error: the first entry that caused one */
    uint32_t request_bytes; /* uncompressed, as is `reply_bytes` */
    uint32_t reply_bytes;
    Bytes body; /* empty after an error in the header */
} Reply;

/* The result borrows from the cursor, which fails on a multi, an unknown opcode or a bad body. */
ALWAYS_INLINE ReplyBody reply_take(Cursor *cursor, Opcode opcode)
{
    BodyLayout layout = operation_of(opcode)->reply;
    ReplyBody body = {0};
    if (!layout)
        cursor_fail(cursor);
    REPLY_FIELDS(LAYOUT_TAKE)
    return body;
}

/* For the `body` of a Reply or a MultiEntry. After an error, all fields are zero or empty. */
ALWAYS_INLINE ReplyBody reply_decode(Opcode opcode, Bytes body)
{
    return reply_take(&(Cursor){.rest = body}, opcode);
}

/* Appends the body of a successful reply to any request but a multi. */
void reply_put(Buffer *out, Opcode opcode, const ReplyBody *body);

typedef struct {
    Opcode opcode; /* may differ from the request's */
    int32_t error;
    Bytes body; /* empty after an error */
} MultiEntry;

/* Takes the next entry of a multi's body. False at the end mark, or if `cursor` has failed. */
bool reply_take_multi_entry(Cursor *cursor, MultiEntry *entry);

/*
 * Begins an entry. If `error` is ZOK and the opcode is not OP_ERROR, reply_put must follow.
 * multi_put_end follows all entries.
 */
void reply_put_multi_entry(Buffer *out, Opcode opcode, int32_t error);

/*
 * Checks that `body` is what a successful `opcode` answers with, and sets a multi's `error` and
 * `failed_entry`. False if it is malformed.
 */
bool reply_examine(Reply *reply);
