/* A server's address as users write it. */
#pragma once

#include "config/tree.h"

typedef struct {
    const char *host; /* without brackets; it belongs to the config */
    uint16_t port;    /* 0 if none is written */
    bool secure;
} Address;

/*
 * Takes host, host:port, a bare IPv6 address, [IPv6] or [IPv6]:port, each also after secure://.
 * `text` is part of the value of `node`, and faults go to its config.
 */
bool address_parse(const ConfigNode *node, Bytes text, Address *address);

/* "host:port" or "[IPv6]:port". */
const char *address_label(Arena *arena, const char *host, uint16_t port);

/* True for localhost, this machine's host name and its IP addresses. It looks up no name. */
bool address_is_this_machine(const char *host);
