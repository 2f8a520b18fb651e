/* Reply bodies. Nothing here allocates, and no count from the server is trusted. */
#pragma once

#include "base/bytes.h"
#include "protocol/codes.h"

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

/* A null string reads as an empty one. */
static inline Bytes reply_take_string(Cursor *cursor)
{
    int32_t length = cursor_be32(cursor);
    return cursor_take(cursor, length == -1 ? 0 : (uint32_t)length);
}

/* The number of strings that follow, as at the start of a List's body. */
uint32_t reply_take_count(Cursor *cursor);

typedef struct {
    Opcode opcode; /* may differ from the request's */
    int32_t error;
    Bytes body;
} MultiEntry;

/* Takes the next entry of a multi's body. False at the end mark, or if `cursor` has failed. */
bool reply_take_multi_entry(Cursor *cursor, MultiEntry *entry);

/*
 * Checks that `body` is what a successful `opcode` answers with, and sets a multi's `error` and
 * `failed_entry`. False if it is malformed.
 */
bool reply_examine(Reply *reply);

/* From a Stat, which is all of an Exists's body: the session that the node lives with, or 0. */
int64_t reply_ephemeral_owner(Bytes stat);
