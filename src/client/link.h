/* A non-blocking TCP or TLS stream to an endpoint. Deadlines are its owner's business. */
#pragma once

#include "base/bytes.h"
#include "client/endpoint.h"
#include "client/io_loop.h"

/* Called from the loop only, never from inside a link_ function. Each may close the link. */
typedef struct {
    void (*on_open)(void *owner);
    void (*before_read)(void *owner);                   /* only a hint, and may be NULL */
    void (*on_bytes)(void *owner, Bytes received);      /* valid during the call */
    void (*on_writable)(void *owner);                   /* after link_write took less than all */
    void (*on_closed)(void *owner, const char *reason); /* NULL if the server just hung up */
} LinkHandler;

typedef enum { LINK_CLOSED, LINK_CONNECTING, LINK_SECURING, LINK_OPEN } LinkState;

typedef struct {
    LinkState state;
    int fd;
    SSL *tls;
    const LinkHandler *handler;
    void *owner;
    IoLoop *loop;
    const Endpoint *endpoint;
    const struct addrinfo *address; /* the one in use; kept for as long as it works */
    size_t untried_addresses;
    bool reached_server; /* the last connection was accepted */
    bool hung_up;        /* and the server ended it without saying why */
    struct event readable, writable;
} Link;

/* The link must not move afterwards. */
void link_init(Link *link, IoLoop *loop, const Endpoint *endpoint, const LinkHandler *handler,
               void *owner);

/* Gives a closed link another endpoint, or the same one. */
void link_aim(Link *link, const Endpoint *endpoint);

/* Tries each address of the endpoint. False if all fail at once; otherwise the handler tells. */
bool link_open(Link *link, Error *error);

/*
 * Returns how much was taken; the next call must start with the rest. A failed connection shows
 * as on_closed later.
 */
size_t link_write(Link *link, Bytes bytes);

void link_close(Link *link);

/* Hands an open or closed link to another loop. Neither loop may be running. */
void link_move(Link *link, IoLoop *loop);
