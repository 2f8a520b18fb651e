#include "requestlog/capture/segment.h"

#include <arpa/inet.h>
#include <pcap/dlt.h>

#include "base/memory.h"

enum { NO_TYPE_FIELD = -1, IPV4_BYTES = 4, IPV6_BYTES = 16, BARE_TCP_HEADER_BYTES = 20 };

static const uint8_t IPV4_MAPPING[IPV6_BYTES - IPV4_BYTES] = {[10] = 0xff, [11] = 0xff};

typedef struct {
    int link_type;
    int header_bytes, type_offset; /* of the field that tells what follows, as in Ethernet */
} LinkLayer;

static const LinkLayer LINK_LAYERS[] = {
    {DLT_EN10MB, 14, 12},         {DLT_LINUX_SLL2, 20, 0},      {DLT_LINUX_SLL, 16, 14},
    {DLT_RAW, 0, NO_TYPE_FIELD},  {DLT_IPV4, 0, NO_TYPE_FIELD}, {DLT_IPV6, 0, NO_TYPE_FIELD},
    {DLT_NULL, 4, NO_TYPE_FIELD}, {DLT_LOOP, 4, NO_TYPE_FIELD},
};

static const LinkLayer *find_link_layer(int link_type)
{
    for (size_t i = 0; i < COUNT_OF(LINK_LAYERS); i++)
        if (LINK_LAYERS[i].link_type == link_type)
            return &LINK_LAYERS[i];
    return NULL;
}

bool segment_knows_link_type(int link_type)
{
    return find_link_layer(link_type) != NULL;
}

static uint16_t load_be16(const uint8_t *at)
{
    return (uint16_t)(at[0] << 8 | at[1]);
}

/* These three say whether the next layer is the wanted one, unless the cursor fails. */

static bool take_link_header(Cursor *packet, const LinkLayer *layer)
{
    enum { IPV4 = 0x0800, IPV6 = 0x86dd, VLAN = 0x8100, OUTER_VLAN = 0x88a8, OLD_VLAN = 0x9100 };
    Bytes header = cursor_take(packet, (size_t)layer->header_bytes);
    if (layer->type_offset == NO_TYPE_FIELD || packet->failed)
        return true;
    uint16_t type = load_be16(header.data + layer->type_offset);
    while (type == VLAN || type == OUTER_VLAN || type == OLD_VLAN)
        type = (uint16_t)cursor_be32(packet);
    return type == IPV4 || type == IPV6;
}

/* A length of 0 means that the network card cuts the packet up, and it is all that is there. */
static bool take_ipv4_header(Cursor *packet, Segment *segment, size_t *content_bytes)
{
    enum { BARE_BYTES = 20, FRAGMENT_BITS = 0x3fff };
    size_t header_bytes = 4 * (size_t)(packet->rest.data[0] & 15);
    const uint8_t *header = cursor_take(packet, header_bytes).data;
    if (packet->failed || header_bytes < BARE_BYTES)
        return false;
    size_t length = load_be16(header + 2);
    *content_bytes = length ? length - header_bytes : packet->rest.size;
    memcpy(segment->from.address, IPV4_MAPPING, sizeof IPV4_MAPPING);
    memcpy(segment->to.address, IPV4_MAPPING, sizeof IPV4_MAPPING);
    memcpy(segment->from.address + sizeof IPV4_MAPPING, header + 12, IPV4_BYTES);
    memcpy(segment->to.address + sizeof IPV4_MAPPING, header + 16, IPV4_BYTES);
    return header[9] == IPPROTO_TCP && !(load_be16(header + 6) & FRAGMENT_BITS) &&
           (length == 0 || length >= header_bytes);
}

static bool take_ipv6_header(Cursor *packet, Segment *segment, size_t *content_bytes)
{
    const uint8_t *header = cursor_take(packet, 40).data;
    if (packet->failed)
        return false;
    size_t length = load_be16(header + 4) ? load_be16(header + 4) : packet->rest.size;
    memcpy(segment->from.address, header + 8, IPV6_BYTES);
    memcpy(segment->to.address, header + 24, IPV6_BYTES);
    uint8_t next = header[6];
    while (!packet->failed &&
           (next == IPPROTO_HOPOPTS || next == IPPROTO_ROUTING || next == IPPROTO_DSTOPTS)) {
        next = cursor_u8(packet);
        size_t extension_bytes = 8 * ((size_t)cursor_u8(packet) + 1);
        cursor_take(packet, extension_bytes - 2);
        if (extension_bytes > length)
            return false;
        length -= extension_bytes;
    }
    *content_bytes = length;
    return next == IPPROTO_TCP;
}

static bool take_tcp(Cursor *packet, Segment *segment, size_t content_bytes)
{
    const uint8_t *header = cursor_take(packet, BARE_TCP_HEADER_BYTES).data;
    size_t header_bytes = packet->failed ? 0 : 4 * (size_t)(header[12] >> 4);
    if (header_bytes < BARE_TCP_HEADER_BYTES || header_bytes > content_bytes)
        return false;
    segment->from.port = load_be16(header);
    segment->to.port = load_be16(header + 2);
    segment->sequence = load_be32(header + 4);
    segment->acknowledged = load_be32(header + 8);
    segment->flags = header[13];
    segment->options = cursor_take(packet, header_bytes - BARE_TCP_HEADER_BYTES);
    size_t payload_bytes = content_bytes - header_bytes;
    segment->cut_bytes = payload_bytes > packet->rest.size ? payload_bytes - packet->rest.size : 0;
    segment->payload = cursor_take(packet, payload_bytes - segment->cut_bytes);
    return !packet->failed;
}

PacketKind segment_decode(int link_type, Bytes packet, Segment *segment)
{
    Cursor cursor = {.rest = packet};
    size_t content_bytes = 0;
    bool is_ip = take_link_header(&cursor, find_link_layer(link_type)) && cursor.rest.size;
    unsigned version = is_ip ? cursor.rest.data[0] >> 4 : 0;
    bool is_tcp = (version == 4 && take_ipv4_header(&cursor, segment, &content_bytes)) ||
                  (version == 6 && take_ipv6_header(&cursor, segment, &content_bytes));
    if (is_tcp && take_tcp(&cursor, segment, content_bytes))
        return PACKET_IS_SEGMENT;
    return cursor.failed ? PACKET_IS_CUT_IN_HEADERS : PACKET_IS_OTHER;
}

void socket_address_to_text(const SocketAddress *socket, char text[ADDRESS_TEXT_BYTES])
{
    bool is_ipv4 = memcmp(socket->address, IPV4_MAPPING, sizeof IPV4_MAPPING) == 0;
    inet_ntop(is_ipv4 ? AF_INET : AF_INET6, socket->address + (is_ipv4 ? sizeof IPV4_MAPPING : 0),
              text, ADDRESS_TEXT_BYTES);
}
