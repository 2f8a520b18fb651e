#include "null_protocol.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "codec/frame.h"

/* Nothing here comes from src/protocol, so that the two check each other. */
enum {
    OP_CLOSE = -11,
    OP_CREATE = 1,
    OP_DELETE = 2,
    OP_EXISTS = 3,
    OP_GET = 4,
    OP_SET = 5,
    OP_LIST = 8,
    OP_SYNC = 9,
    OP_PING = 11,
    OP_LIST2 = 12,
    OP_CHECK = 13,
    OP_MULTI = 14,
    OP_CREATE2 = 15,
    OP_MULTI_READ = 22,
    OP_AUTH = 100,
};
enum { ZOK = 0, ZUNIMPLEMENTED = -6, ZNONODE = -101 };
enum { VERSION_COMPRESSED = 10 };

static const char *const op_names[OP_LIMIT] = {
    [OP_CREATE] = "create",
    [OP_DELETE] = "delete",
    [OP_EXISTS] = "exists",
    [OP_GET] = "get",
    [OP_SET] = "set",
    [OP_LIST] = "list",
    [OP_SYNC] = "sync",
    [OP_PING] = "ping",
    [OP_LIST2] = "list2",
    [OP_CHECK] = "check",
    [OP_MULTI] = "multi",
    [OP_CREATE2] = "create2",
    [OP_MULTI_READ] = "multi_read",
    [OP_AUTH] = "auth",
};

typedef struct {
    const uint8_t *at, *end;
    bool bad;
} Reader;

Counters count;
int64_t data_size = 100;
static uint64_t zxid = 1;

/* ---- Encoding and decoding (big-endian, length-prefixed strings) ---- */

static void put_stat(Buffer *b)
{
    uint8_t *stat = memset(buffer_extend(b, 68), 0, 68);
    store_be32(stat + 52, (uint32_t)data_size); /* dataLength */
}

static void put_multi_header(Buffer *b, int32_t op, bool done, int32_t err)
{
    buffer_put_be32(b, op);
    *buffer_extend(b, 1) = done;
    buffer_put_be32(b, err);
}

/* Consumes n bytes, or marks the reader bad and returns NULL. */
static inline const uint8_t *take(Reader *r, size_t n)
{
    if ((size_t)(r->end - r->at) < n) {
        r->bad = true;
        return NULL;
    }
    r->at += n;
    return r->at - n;
}

static inline int32_t take32(Reader *r)
{
    const uint8_t *p = take(r, 4);
    return p ? (int32_t)load_be32(p) : 0;
}

/* A negative length is a null string, treated here as an empty one. */
static inline const uint8_t *take_string(Reader *r, size_t *len)
{
    int32_t n = take32(r);
    *len = n > 0 ? (size_t)n : 0;
    return take(r, *len);
}

static void skip_string(Reader *r)
{
    size_t len;
    take_string(r, &len);
}

/* ---- Answers ---- */

/* Consumes one operation on a path. Appends a reply body only on success. */
static int answer_op(int32_t op, Reader *r, Buffer *out)
{
    size_t len;
    const uint8_t *path = take_string(r, &len);
    if (r->bad)
        return ZUNIMPLEMENTED;

    switch (op) {
    case OP_EXISTS:
    case OP_GET:
    case OP_LIST:
    case OP_LIST2:
        take(r, 1); /* watch */
        if (len >= 7 && !memcmp(path, "/keeper", 7) && (len == 7 || path[7] == '/')) {
            count.not_found++;
            return ZNONODE;
        }
        if (op == OP_GET) {
            buffer_put_be32(out, (int32_t)data_size);
            memset(buffer_extend(out, (size_t)data_size), 'x', (size_t)data_size);
        } else if (op != OP_EXISTS) {
            buffer_put_be32(out, 0); /* no children */
        }
        if (op != OP_LIST)
            put_stat(out);
        return ZOK;
    case OP_CREATE:
    case OP_CREATE2: {
        skip_string(r); /* data */
        for (int32_t acls = take32(r); acls > 0 && !r->bad; acls--) {
            take32(r);      /* permissions */
            skip_string(r); /* scheme */
            skip_string(r); /* id */
        }
        char suffix[16];
        size_t extra = 0;
        if (take32(r) & 2) /* sequential */
            extra = (size_t)sprintf(suffix, "%010" PRIu64, zxid & INT32_MAX);
        zxid++;
        buffer_put_be32(out, (int32_t)(len + extra));
        memcpy(buffer_extend(out, len), path, len);
        memcpy(buffer_extend(out, extra), suffix, extra);
        if (op == OP_CREATE2)
            put_stat(out);
        return ZOK;
    }
    case OP_SET:
        skip_string(r); /* data */
        take32(r);      /* version */
        zxid++;
        put_stat(out);
        return ZOK;
    case OP_DELETE:
    case OP_CHECK:
        take32(r); /* version */
        zxid += op == OP_DELETE;
        return ZOK;
    case OP_SYNC:
        buffer_put_be32(out, (int32_t)len);
        memcpy(buffer_extend(out, len), path, len);
        return ZOK;
    default:
        return ZUNIMPLEMENTED;
    }
}

static bool is_known(int32_t op)
{
    return op > 0 && op < OP_LIMIT && op_names[op];
}

static void answer_multi(Reader *r, Buffer *out)
{
    for (;;) {
        int32_t op = take32(r);
        const uint8_t *done = take(r, 1);
        take32(r); /* err */
        if (r->bad || *done)
            break;
        size_t mark = out->size;
        put_multi_header(out, op, false, ZOK);
        int err = answer_op(op, r, out);
        if (err == ZUNIMPLEMENTED) { /* its length is unknown: cannot go on */
            r->bad = true;
            break;
        }
        count.sub_ops[op]++;
        if (err != ZOK) {
            out->size = mark;
            put_multi_header(out, -1, false, err);
            buffer_put_be32(out, err);
        }
    }
    put_multi_header(out, -1, true, -1);
}

/* Grants the timeout asked for, and resumes any session a client presents. */
static void answer_handshake(Dialogue *d, Reader *r, Buffer *out)
{
    bool compressed = take32(r) == VERSION_COMPRESSED;
    take(r, 8); /* last zxid seen */
    int32_t timeout_ms = take32(r);
    const uint8_t *old_id = take(r, 8);
    skip_string(r); /* password */
    if (r->bad)
        return;
    bool has_read_only = r->at < r->end;
    buffer_put_be32(out, compressed ? VERSION_COMPRESSED : 0);
    buffer_put_be32(out, timeout_ms);
    if (memcmp(old_id, (char[8]){0}, 8) != 0)
        memcpy(buffer_extend(out, 8), old_id, 8);
    else
        store_be64(buffer_extend(out, 8), ++count.sessions);
    buffer_put_be32(out, 16);
    memset(buffer_extend(out, 16), 0, 16);
    if (has_read_only)
        *buffer_extend(out, 1) = 0;
    d->greeted = true;
    d->compressed = compressed;
}

static void count_ping(void)
{
    static int64_t last_slot;
    static uint64_t pings_in_slot;
    int64_t slot = clock_now_ns() / (100 * NS_PER_MS);
    pings_in_slot = slot == last_slot ? pings_in_slot + 1 : 1;
    last_slot = slot;
    if (pings_in_slot > count.peak_pings)
        count.peak_pings = pings_in_slot;
}

static void answer_request(Dialogue *d, Reader *r, Buffer *out)
{
    int32_t xid = take32(r), op = take32(r), err = ZOK;
    if (r->bad)
        return;
    size_t header = out->size;
    buffer_extend(out, 16);
    if (op == OP_CLOSE) {
        count.closes++;
        d->closing = true;
    } else if (!is_known(op)) {
        count.unimplemented++;
        err = ZUNIMPLEMENTED;
    } else {
        count.ops[op]++;
        if (op == OP_MULTI || op == OP_MULTI_READ)
            answer_multi(r, out);
        else if (op == OP_PING)
            count_ping();
        else if (op != OP_AUTH)
            err = answer_op(op, r, out);
    }
    store_be32(out->data + header, (uint32_t)xid);
    store_be64(out->data + header + 4, zxid);
    store_be32(out->data + header + 12, (uint32_t)err);
}

/* ---- The stream ---- */

static void compress_from(Buffer *out, size_t start)
{
    static Buffer reply;
    reply.size = 0;
    buffer_append(&reply, bytes_after(buffer_bytes(out), start));
    out->size = start;
    frame_encode(out, buffer_bytes(&reply));
}

/* Stops after a handshake that turns compression on, because frames follow it. */
static bool answer_packets(Dialogue *d, Buffer *in, Buffer *out)
{
    Bytes bytes = buffer_bytes(in);
    Reader all = {bytes.data, bytes.data + bytes.size, false};
    size_t used = 0;
    for (bool compressed = d->compressed; !d->closing && d->compressed == compressed;) {
        int32_t size = take32(&all);
        if (size < 0 || size > MAX_PACKET)
            return false;
        const uint8_t *body = take(&all, (size_t)size);
        if (all.bad)
            break;
        Reader packet = {body, body + size, false};
        size_t prefix = out->size;
        buffer_extend(out, 4);
        if (d->greeted)
            answer_request(d, &packet, out);
        else
            answer_handshake(d, &packet, out);
        if (packet.bad)
            return false;
        store_be32(out->data + prefix, (uint32_t)(out->size - prefix - 4));
        if (compressed)
            compress_from(out, prefix);
        used = (size_t)(all.at - bytes.data);
    }
    buffer_drop_front(in, used);
    return true;
}

static bool unpack_frames(Dialogue *d)
{
    Bytes rest = buffer_bytes(&d->in);
    Error error;
    FrameStatus status;
    do
        status = frame_decode(&rest, &d->unpacked, &error);
    while (status == FRAME_DECODED);
    buffer_drop_front(&d->in, d->in.size - rest.size);
    return status != FRAME_FAULT;
}

bool dialogue_answer(Dialogue *d, Buffer *out)
{
    if (d->closing)
        return true;
    if (!d->greeted && (bytes_start_with(buffer_bytes(&d->in), bytes_of("srvr")) ||
                        bytes_start_with(buffer_bytes(&d->in), bytes_of("mntr")))) {
        buffer_append(out, bytes_of(d->in.data[0] == 's' ? "Zookeeper version: null_server\n"
                                                         : "zk_server_state\tstandalone\n"));
        d->is_word = d->closing = true;
        return true;
    }
    if (!d->compressed && !answer_packets(d, &d->in, out))
        return false;
    return !d->compressed || (unpack_frames(d) && answer_packets(d, &d->unpacked, out));
}

void dialogue_free(Dialogue *d)
{
    buffer_free(&d->in);
    buffer_free(&d->unpacked);
}

/* ---- Counters ---- */

static void print_ops(const char *key, const uint64_t *ops)
{
    const char *comma = "";
    printf("\"%s\":{", key);
    for (int op = 0; op < OP_LIMIT; op++)
        if (op_names[op]) {
            printf("%s\"%s\":%" PRIu64, comma, op_names[op], ops[op]);
            comma = ",";
        }
    printf("},");
}

void print_counters(void)
{
    printf("{");
    print_ops("ops", count.ops);
    print_ops("sub_ops", count.sub_ops);
    printf("\"connections\":%" PRIu64 ",\"sessions\":%" PRIu64 ",\"closes\":%" PRIu64
           ",\"unimplemented\":%" PRIu64 ",\"malformed\":%" PRIu64 ",\"stalls\":%" PRIu64
           ",\"words\":%" PRIu64 ",\"not_found\":%" PRIu64 ",\"bytes_in\":%" PRIu64
           ",\"bytes_out\":%" PRIu64 ",\"peak_pings\":%" PRIu64 "}\n",
           count.connections, count.sessions, count.closes, count.unimplemented, count.malformed,
           count.stalls, count.words, count.not_found, count.bytes_in, count.bytes_out,
           count.peak_pings);
}
