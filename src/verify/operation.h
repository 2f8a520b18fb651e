/*
 * One request of a probe, and what came of it.
 *
 * Each probe alone writes a pair of nodes, both in one multi that names the first one's version.
 * All probes compete for one counter. The data of these nodes is the version that the write
 * produces, in decimal, so a read tells which write it shows.
 */
#pragma once

#include "base/buffer.h"
#include "protocol/error_codes.h"

typedef enum {
    NODE_ROOT,
    NODE_COUNTER,
    NODE_FIRST,
    NODE_SECOND,
    NODE_SEQUENTIAL, /* ephemeral too, so that one whose name got lost does not stay */
    NODE_EPHEMERAL,
} ProbeNodeKind;

typedef struct {
    ProbeNodeKind kind;
    size_t probe;   /* of a pair's node or an ephemeral one */
    int64_t number; /* of an ephemeral node, or of a sequential one that has been created */
} ProbeNode;

typedef enum {
    ACTION_NONE,
    ACTION_GET,
    ACTION_GET_AND_WATCH,
    ACTION_SYNC,
    ACTION_SET,
    ACTION_SET_PAIR, /* a multi: the second node at any version, and then the first */
    ACTION_CREATE,
    ACTION_REMOVE,
} ProbeAction;

enum {
    VALUE_UNREADABLE = -1, /* no probe writes such data */
    VALUE_REFUSED = -2,    /* the data of a write that names WRONG_VERSION */
    WRONG_VERSION = INT32_MAX,
};

typedef struct {
    ProbeAction action;
    ProbeNode node;
    int32_t expected_version; /* of a write */
    int64_t value;            /* written or read; of a sequential create, the number in the name */
    size_t endpoint;
    int64_t session_id;
    int64_t sent_ns; /* no later than the real moment */

    /* The outcome. */
    int32_t code;
    int32_t version; /* after a successful Get or Set */
    int64_t answered_ns;
    size_t reply_position;  /* among the replies of its round, from 1 */
    uint64_t events_before; /* the watch events that the session had got before the reply */
} ProbeOperation;

static inline bool operation_succeeded(const ProbeOperation *operation)
{
    return operation->action != ACTION_NONE && operation->code == ZOK;
}

/* By the state of the tree. After any other error a write is in doubt, and may yet be applied. */
static inline bool operation_was_refused(const ProbeOperation *operation)
{
    return operation->code == ZBADVERSION || operation->code == ZNONODE ||
           operation->code == ZNODEEXISTS;
}

static inline bool operation_is_decided(const ProbeOperation *operation)
{
    return operation_succeeded(operation) || operation_was_refused(operation);
}

/*
 * For two of one round: whether `later` saw all that `earlier` did. If that is a write, even a
 * refused one, this includes whatever the service had acknowledged to anyone before it was sent.
 */
static inline bool operation_follows(const ProbeOperation *later, const ProbeOperation *earlier)
{
    return operation_is_decided(earlier) && operation_is_decided(later) &&
           later->reply_position > earlier->reply_position;
}

/* Of a decided Get. A missing node is older than any version. */
static inline int32_t operation_version_read(const ProbeOperation *get)
{
    return get->code == ZOK ? get->version : -1;
}

typedef struct {
    char text[64];
} ProbeText;

/* Below the root. That of a sequential node without a number is the prefix to create it with. */
ProbeText probe_node_name(ProbeNode node);

/* The number in the path of a new sequential node, or VALUE_UNREADABLE. */
int64_t probe_node_sequence(Bytes path);

ProbeText probe_value_encode(int64_t value);
int64_t probe_value_decode(Bytes data);

/* In words: "Get counter", and "version 7". */
void operation_describe_request(Buffer *out, const ProbeOperation *operation);
void operation_describe_outcome(Buffer *out, const ProbeOperation *operation);
