/* Request bodies. Each function appends to a packet that channel_begin has opened. */
#pragma once

#include "base/buffer.h"
#include "protocol/codes.h"

enum { ANY_VERSION = -1 };

/* The default of ZooKeeper's jute.maxbuffer, and the length prefix that it does not count. */
enum { USUAL_MAX_REQUEST_BYTES = 1048575 + 4 };

/* Who may use a new node: everyone, or only the identity that the session has proved. */
typedef enum { ACL_OPEN, ACL_CREATOR } Acl;

typedef enum { CREATE_PERSISTENT = 0, CREATE_EPHEMERAL = 1, CREATE_SEQUENTIAL = 2 } CreateFlags;

static inline void request_put_string(Buffer *out, Bytes text)
{
    uint8_t *at = buffer_extend(out, 4 + text.size);
    store_be32(at, (uint32_t)text.size);
    memcpy(at + 4, text.data, text.size);
}

/* The body of Get, Exists and every kind of List but ListRecursive. */
static inline void request_put_read(Buffer *out, Opcode opcode, Bytes path, bool watch)
{
    request_put_string(out, path);
    buffer_put_u8(out, watch);
    if (opcode == OP_FILTERED_LIST || opcode == OP_LIST_WITH_DATA)
        buffer_put_u8(out, 0); /* all children */
    if (opcode == OP_LIST_WITH_DATA)
        buffer_append(out, bytes_of("\1\1")); /* with their stats and data */
}

/* The body of Remove and the checks. The recursive opcodes have a node limit for `version`. */
static inline void request_put_versioned(Buffer *out, Bytes path, int32_t version)
{
    request_put_string(out, path);
    buffer_put_be32(out, version);
}

/*
 * Set and Create return the place of their data, so that it is made where it is sent from. The
 * caller fills all `data_bytes` before it touches `out` again.
 */
static inline uint8_t *request_put_set(Buffer *out, Bytes path, size_t data_bytes, int32_t version)
{
    request_put_string(out, path);
    uint8_t *at = buffer_extend(out, 4 + data_bytes + 4);
    store_be32(at, (uint32_t)data_bytes);
    store_be32(at + 4 + data_bytes, (uint32_t)version);
    return at + 4;
}

uint8_t *request_put_create(Buffer *out, Bytes path, size_t data_bytes, Acl acl, CreateFlags flags);

/* In a Multi or MultiRead, each body follows an entry header, and an end mark follows all. */
void request_put_multi_entry(Buffer *out, Opcode opcode);
void request_put_multi_end(Buffer *out);

/* Digest authentication as "user:password". */
void request_put_auth(Buffer *out, Bytes identity);
