/*
 * Many creates or removes on one session, packed into pipelined multis that any server accepts.
 * Calls turn the session's loop while too many multis are in flight.
 *
 * An unidentified server gets one multi at a time. If it hangs up on one, the session is opened
 * anew, and those entries and all later ones go in smaller multis.
 */
#pragma once

#include "base/path_list.h"
#include "client/session.h"

enum { BATCH_MAX_ENTRIES = 500, BATCH_MAX_BYTES = 512 << 10, BATCHES_IN_FLIGHT = 8 };

typedef struct {
    PathList paths;
    size_t first_sent, sent_count; /* the paths of the request in flight */
    bool in_flight;
    bool was_dropped; /* the server hung up on that request, and may take a smaller one */
} Batch;

typedef struct {
    Session *session;
    Opcode opcode;                              /* OP_CREATE or OP_REMOVE */
    Buffer entries;                             /* of the batch being filled */
    size_t entry_starts[BATCH_MAX_ENTRIES + 1]; /* in `entries` */
    Batch batches[BATCHES_IN_FLIGHT];
    size_t filling;
    int32_t first_error; /* a protocol error code */
    Error *error;
} Batcher;

/* The batcher takes the session's handler until batcher_finish, which must be called. */
void batcher_start(Batcher *batcher, Session *session, Opcode opcode, Error *error);

/* Both return false once any batch has failed. */
bool batcher_create(Batcher *batcher, Bytes path, Bytes data);
bool batcher_remove(Batcher *batcher, Bytes path);

/* Sends the rest, waits for all, and frees. False, with the error set, if any batch failed. */
bool batcher_finish(Batcher *batcher);

/* Words a failure such as "cannot list /a on host:9181: ZNONODE (no such node)". Returns false. */
bool batch_describe_failure(const Session *session, const char *verb, Bytes path, int32_t code,
                            Error *error);
