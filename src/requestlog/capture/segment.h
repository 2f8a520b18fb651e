/* A captured packet as a TCP segment. */
#pragma once

#include "base/bytes.h"

enum { SEGMENT_FIN = 1, SEGMENT_SYN = 2, SEGMENT_RESET = 4, SEGMENT_ACK = 16 };

/* It has no padding. An IPv4 address is mapped into IPv6. */
typedef struct {
    uint8_t address[16];
    uint16_t port;
} SocketAddress;

typedef struct {
    SocketAddress from, to;
    uint32_t sequence, acknowledged;
    uint8_t flags;
    Bytes options, payload; /* borrowed from the packet */
    size_t cut_bytes;       /* of the payload, which the snap length kept out of the capture */
    int64_t time_us;        /* the caller's to set */
} Segment;

bool segment_knows_link_type(int link_type);

typedef enum { PACKET_IS_SEGMENT, PACKET_IS_OTHER, PACKET_IS_CUT_IN_HEADERS } PacketKind;

/* IP fragments count as other packets, and so as gaps. */
PacketKind segment_decode(int link_type, Bytes packet, Segment *segment);

/* Without the port. */
enum { ADDRESS_TEXT_BYTES = 46 };
void socket_address_to_text(const SocketAddress *socket, char text[ADDRESS_TEXT_BYTES]);
