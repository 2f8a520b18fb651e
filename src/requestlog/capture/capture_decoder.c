#include "requestlog/capture/capture_decoder.h"

#include <inttypes.h>
#include <stdlib.h>
#include <utlist.h>

#include "base/hash_map.h"
#include "requestlog/capture/conversation.h"
#include "requestlog/capture/reassembly.h"

enum {
    MAX_OPEN_CONNECTIONS = 200000,
    MAX_BUFFERED_MIB = 1024,
    /* Closed ones are kept for a while, so that another copy of their packets is recognised. */
    MAX_CLOSED_CONNECTIONS = 20000,
    RECENT_SEGMENTS = 16,
    MAX_CUT_PERCENT = 10,
};

/* Clients ping far more often than this. */
#define MAX_IDLE_US INT64_C(600000000)

typedef struct Connection {
    SocketAddress sides[2]; /* the key: the lower one first */
    UT_hash_handle hh;
    struct Connection *prev, *next; /* in the open or the closed list, least recent first */
    Flow flows[2];
    Conversation conversation;
    int64_t last_us;
    size_t buffered_bytes;
    uint32_t first_sequence; /* of the SYN */
    bool has_syn, has_fin[2], is_closed;
    bool is_copy; /* of another connection, under the addresses that NAT gave it */
    bool looks_like_tls;
} Connection;

typedef struct {
    Connection *first;
    size_t count;
} ConnectionList;

typedef struct {
    RecordDecoder base;
    const LogOptions *options;
    Connection *by_address;
    ConnectionList open, closed;
    size_t buffered_bytes;
    uint64_t recent_segments[RECENT_SEGMENTS];
    uint64_t connection_count, packet_count, segment_count;

    /* Of the connections that have been forgotten. */
    uint64_t zookeeper_count, tls_count, gap_count, missing_bytes;

    uint64_t data_packet_count, cut_packet_count;
    size_t snap_bytes; /* the length of the last packet that was cut */
} CaptureDecoder;

typedef struct {
    Connection *connection;
    DecodedRows *out;
} Delivery;

static void deliver(void *context, int side, size_t missing_bytes, Bytes bytes, int64_t time_us)
{
    const Delivery *delivery = context;
    conversation_add(&delivery->connection->conversation, side, missing_bytes, bytes, time_us,
                     delivery->out);
}

/* ---- Connections ---- */

static void count_memory(CaptureDecoder *decoder, Connection *connection)
{
    decoder->buffered_bytes -= connection->buffered_bytes;
    connection->buffered_bytes = conversation_buffered_bytes(&connection->conversation) +
                                 connection->flows[0].held_bytes + connection->flows[1].held_bytes;
    decoder->buffered_bytes += connection->buffered_bytes;
}

static void flush(CaptureDecoder *decoder, Connection *connection, DecodedRows *out)
{
    reassembly_flush(connection->flows, connection->conversation.client_side == 1,
                     (FlowReceiver){&(Delivery){connection, out}, deliver});
    conversation_flush(&connection->conversation, out);
    count_memory(decoder, connection);
}

static ConnectionList *list_of(CaptureDecoder *decoder, const Connection *connection)
{
    return connection->is_closed ? &decoder->closed : &decoder->open;
}

static void enlist(CaptureDecoder *decoder, Connection *connection)
{
    ConnectionList *list = list_of(decoder, connection);
    DL_APPEND(list->first, connection);
    list->count++;
}

static void delist(CaptureDecoder *decoder, Connection *connection)
{
    ConnectionList *list = list_of(decoder, connection);
    DL_DELETE(list->first, connection);
    list->count--;
}

static void free_connection(Connection *connection)
{
    reassembly_free(connection->flows);
    conversation_free(&connection->conversation);
    free(connection);
}

static void forget(CaptureDecoder *decoder, Connection *connection, DecodedRows *out)
{
    const Conversation *conversation = &connection->conversation;
    flush(decoder, connection, out);
    if (conversation->is_zookeeper) {
        decoder->zookeeper_count++;
        decoder->gap_count += conversation->gap_count;
        decoder->missing_bytes += conversation->missing_bytes;
    } else {
        decoder->tls_count += connection->looks_like_tls;
    }
    delist(decoder, connection);
    HASH_DEL(decoder->by_address, connection);
    free_connection(connection);
}

static Connection *find_stale(const CaptureDecoder *decoder, int64_t now_us)
{
    Connection *closed = decoder->closed.first, *open = decoder->open.first;
    if (closed &&
        (decoder->closed.count > MAX_CLOSED_CONNECTIONS || now_us - closed->last_us > MAX_IDLE_US))
        return closed;
    return open && now_us - open->last_us > MAX_IDLE_US ? open : NULL;
}

static bool is_server_port(const LogOptions *options, uint16_t port)
{
    for (size_t i = 0; i < options->server_port_count; i++)
        if (options->server_ports[i] == port)
            return true;
    return false;
}

/* NAT keeps the sequence numbers and the options, whose timestamp makes them unique. 0 for none. */
static uint64_t fingerprint_of(const Segment *segment)
{
    enum { TIMESTAMP_OPTION_BYTES = 10 };
    return segment->options.size < TIMESTAMP_OPTION_BYTES
               ? 0
               : XXH3_64bits_withSeed(segment->options.data, segment->options.size,
                                      (uint64_t)segment->sequence << 32 | segment->acknowledged);
}

static bool was_just_seen(const CaptureDecoder *decoder, uint64_t fingerprint)
{
    for (size_t i = 0; fingerprint && i < RECENT_SEGMENTS; i++)
        if (decoder->recent_segments[i] == fingerprint)
            return true;
    return false;
}

static bool is_opening(const Segment *segment)
{
    return (segment->flags & (SEGMENT_SYN | SEGMENT_ACK)) == SEGMENT_SYN;
}

static Connection *add_connection(CaptureDecoder *decoder, const SocketAddress sides[2], int side,
                                  const Segment *segment)
{
    Connection *connection = memory_zeroed(1, sizeof *connection);
    memcpy(connection->sides, sides, sizeof connection->sides);
    bool is_to_server = is_server_port(decoder->options, segment->to.port),
         is_from_server = is_server_port(decoder->options, segment->from.port);
    int client_side = is_opening(segment)              ? side
                      : is_to_server == is_from_server ? UNKNOWN_SIDE
                                                       : side ^ is_from_server;
    connection->conversation = (Conversation){.sides = connection->sides,
                                              .client_side = client_side,
                                              .session_id = -(int64_t)++decoder->connection_count};
    connection->has_syn = is_opening(segment);
    connection->first_sequence = segment->sequence;
    connection->is_copy = was_just_seen(decoder, fingerprint_of(segment));
    HASH_ADD(hh, decoder->by_address, sides, sizeof connection->sides, connection);
    enlist(decoder, connection);
    return connection;
}

/* A client may use the same port again. A SYN that lies just before the data came late. */
static bool starts_anew(const Connection *connection, int side, const Segment *segment)
{
    if (!is_opening(segment))
        return false;
    return connection->has_syn
               ? segment->sequence != connection->first_sequence
               : connection->is_closed ||
                     connection->flows[side].next_sequence - segment->sequence > MAX_HELD_BYTES;
}

/* ---- Segments ---- */

/* A record's type, from ChangeCipherSpec to application data, and a version from SSL 3 on. */
static bool starts_tls_record(Bytes payload)
{
    return payload.size >= 5 && payload.data[0] >= 20 && payload.data[0] <= 23 &&
           payload.data[1] == 3 && payload.data[2] <= 4;
}

static void count_cut(CaptureDecoder *decoder, bool is_cut, size_t packet_bytes)
{
    decoder->data_packet_count++;
    decoder->cut_packet_count += is_cut;
    decoder->snap_bytes = is_cut ? packet_bytes : decoder->snap_bytes;
}

static void take_segment(CaptureDecoder *decoder, Connection *connection, int side,
                         const Segment *segment, DecodedRows *out)
{
    decoder->recent_segments[decoder->segment_count++ % RECENT_SEGMENTS] = fingerprint_of(segment);
    connection->looks_like_tls |= starts_tls_record(segment->payload);
    if (!connection->is_copy)
        reassembly_add(connection->flows, side, segment,
                       (FlowReceiver){&(Delivery){connection, out}, deliver});
    count_memory(decoder, connection);
    delist(decoder, connection);
    connection->last_us = segment->time_us;
    connection->has_fin[side] |= (segment->flags & SEGMENT_FIN) != 0;
    connection->is_closed |=
        segment->flags & SEGMENT_RESET || (connection->has_fin[0] && connection->has_fin[1]);
    enlist(decoder, connection);
    if (connection->is_closed)
        flush(decoder, connection, out);
}

static bool check_limits(const CaptureDecoder *decoder, Error *error)
{
    return (decoder->open.count <= MAX_OPEN_CONNECTIONS &&
            decoder->buffered_bytes <= (size_t)MAX_BUFFERED_MIB << 20) ||
           error_set(error,
                     "packet %" PRIu64 ": the capture passes the limit of %d open connections, or "
                     "of %d MiB that wait for further packets; record both directions of the "
                     "servers' port alone, or name it with --server-port",
                     decoder->packet_count, MAX_OPEN_CONNECTIONS, MAX_BUFFERED_MIB);
}

static bool is_wanted(const LogOptions *options, const Segment *segment)
{
    return options->server_port_count == 0 || is_server_port(options, segment->to.port) ||
           is_server_port(options, segment->from.port);
}

static bool add(RecordDecoder *base, const LogRecord *record, DecodedRows *out, Error *error)
{
    CaptureDecoder *decoder = (CaptureDecoder *)base;
    Segment segment = {.time_us = record->order};
    PacketKind kind = segment_decode(record->link_type, record->content, &segment);
    decoder->packet_count++;
    if (kind == PACKET_IS_CUT_IN_HEADERS)
        count_cut(decoder, true, record->content.size);
    if (kind != PACKET_IS_SEGMENT || !is_wanted(decoder->options, &segment))
        return true;
    bool has_data = segment.payload.size + segment.cut_bytes;
    if (has_data)
        count_cut(decoder, segment.cut_bytes, record->content.size);
    else if (!(segment.flags & (SEGMENT_SYN | SEGMENT_FIN | SEGMENT_RESET)))
        return true;

    int side = memcmp(&segment.from, &segment.to, sizeof segment.from) > 0;
    SocketAddress sides[2] = {side ? segment.to : segment.from, side ? segment.from : segment.to};
    Connection *connection;
    HASH_FIND(hh, decoder->by_address, sides, sizeof sides, connection);
    if (connection && starts_anew(connection, side, &segment)) {
        forget(decoder, connection, out);
        connection = NULL;
    }
    if (!connection && (has_data || segment.flags & SEGMENT_SYN))
        connection = add_connection(decoder, sides, side, &segment);
    if (connection)
        take_segment(decoder, connection, side, &segment, out);
    while ((connection = find_stale(decoder, segment.time_us)))
        forget(decoder, connection, out);
    return check_limits(decoder, error);
}

/* ---- The end ---- */

static bool explain_lack_of_requests(const CaptureDecoder *decoder, Error *error)
{
    if (decoder->tls_count)
        return error_set(error, "the capture's connections use TLS, which cannot be read; record a "
                                "plain port, or use the transaction logs or ClickHouse's "
                                "zookeeper_log");
    return error_set(error,
                     "the capture has no ZooKeeper traffic%s in its %" PRIu64
                     " packets; while clients are at work, record their port: "
                     "tcpdump -i any -w zk.pcap tcp port 2181",
                     decoder->options->server_port_count ? " on the ports of --server-port" : "",
                     decoder->packet_count);
}

static bool judge_capture(const CaptureDecoder *decoder, Buffer *notes, Error *error)
{
    uint64_t cut_count = decoder->cut_packet_count;
    if (100 * cut_count > MAX_CUT_PERCENT * decoder->data_packet_count && !decoder->tls_count)
        return error_set(error,
                         "the capture's snap length of %zu bytes has cut %" PRIu64
                         " of its %" PRIu64 " packets with data; record again with tcpdump -s 0",
                         decoder->snap_bytes, cut_count, decoder->data_packet_count);
    if (decoder->zookeeper_count == 0)
        return explain_lack_of_requests(decoder, error);
    if (cut_count)
        buffer_printf(notes,
                      "Warning: the snap length of %zu bytes has cut %" PRIu64
                      " packets; to get them whole, record with tcpdump -s 0\n",
                      decoder->snap_bytes, cut_count);
    if (decoder->gap_count)
        buffer_printf(
            notes,
            "Warning: the capture has %" PRIu64 " gaps, of %" PRIu64
            " bytes in all; if tcpdump dropped packets, give it a larger buffer with -B\n",
            decoder->gap_count, decoder->missing_bytes);
    if (decoder->tls_count)
        buffer_printf(notes,
                      "Warning: %" PRIu64 " connections use TLS, which cannot be read, and are "
                      "left out\n",
                      decoder->tls_count);
    return true;
}

static ReadStatus finish(RecordDecoder *base, DecodedRows *out, Error *error)
{
    CaptureDecoder *decoder = (CaptureDecoder *)base;
    if (!decoder->by_address)
        return judge_capture(decoder, out->notes, error) ? READ_END : READ_FAILED;
    forget(decoder, decoder->by_address, out);
    return READ_OK;
}

static void destroy(RecordDecoder *base)
{
    CaptureDecoder *decoder = (CaptureDecoder *)base;
    Connection *connection = decoder->by_address;
    HASH_CLEAR(hh, decoder->by_address);
    for (Connection *next; connection; connection = next) {
        next = connection->hh.next;
        free_connection(connection);
    }
    free(decoder);
}

RecordDecoder *capture_decoder_make(const LogOptions *options)
{
    CaptureDecoder *decoder = memory_zeroed(1, sizeof *decoder);
    decoder->base = (RecordDecoder){add, finish, destroy};
    decoder->options = options;
    return &decoder->base;
}
