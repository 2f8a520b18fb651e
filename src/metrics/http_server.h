/*
 * Serves one page at /metrics, on a thread of its own. Whatever its clients do, it takes a bounded
 * number of descriptors, a bounded amount of memory, and a bounded number of requests a second.
 */
#pragma once

#include "base/buffer.h"
#include "client/io_loop.h"

enum {
    HTTP_MAX_CONNECTIONS = 16,
    /* With the listener, and a new connection for which the oldest has yet to make room. */
    HTTP_SERVER_DESCRIPTORS = IO_LOOP_DESCRIPTORS + HTTP_MAX_CONNECTIONS + 2,
};

typedef struct {
    const char *content_type;
    /*
     * Called on the server's thread for each request. It fills the empty `page`, or returns false
     * to have the last one served again.
     */
    bool (*render)(void *context, Buffer *page);
    void *context;
} PageSource;

typedef struct HttpServer HttpServer;

/* Takes the listening socket, even if it fails and returns NULL. SIGPIPE must be ignored. */
HttpServer *http_server_start(int listening_fd, PageSource source, Error *error);

/* Drops all connections without waiting for any, and frees the port. Takes NULL. */
void http_server_stop(HttpServer *server);
