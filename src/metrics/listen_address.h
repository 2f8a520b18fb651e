/* Where the metrics are served: the value of --metrics-listen, and the socket for it. */
#pragma once

#include <netdb.h>
#include <stdint.h>

#include "base/error.h"

typedef struct {
    char host[NI_MAXHOST]; /* without brackets */
    uint16_t port;
} ListenAddress;

typedef struct {
    char text[NI_MAXHOST + sizeof "[]:65535"];
} ListenAddressText;

/* Takes PORT, HOST:PORT or [IPv6]:PORT. The default host is 127.0.0.1. It looks no name up. */
bool listen_address_parse(const char *text, ListenAddress *address, Error *error);

/*
 * Listens on the first free one of `port_count` ports from the address's, and puts the numeric host
 * and that port into the address. The caller owns the socket, which does not block. -1 on failure.
 */
int listen_address_open(ListenAddress *address, size_t port_count, Error *error);

/* "host:port" or "[IPv6]:port". */
ListenAddressText listen_address_text(const ListenAddress *address);
