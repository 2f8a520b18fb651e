#include "metrics/http_server.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"

enum {
    MAX_HEADER_BYTES = 8 << 10,
    /* libevent's own limits miss a chunk's size line, and whatever follows a request. */
    MAX_RECEIVED_BYTES = 2 * MAX_HEADER_BYTES,
    IDLE_TIMEOUT_SECONDS = 10,
};

typedef struct {
    struct evhttp_connection *http; /* NULL while the slot is free */
    uint64_t serial;                /* in the order of arrival */
    size_t received_bytes;
} Connection;

struct HttpServer {
    PageSource source;
    IoLoop loop;
    struct evhttp *http;
    struct evconnlistener *listener;
    struct evbuffer *page;        /* replies refer to it, and keep it while they need it */
    struct bufferevent *newcomer; /* accepted in this turn of the loop */
    Connection connections[HTTP_MAX_CONNECTIONS];
    uint64_t accepted_count;
    pthread_t thread;
    atomic_bool is_stopping;
};

/* ---- Requests ---- */

static void refresh_page(HttpServer *server)
{
    Buffer text = {0};
    if (server->source.render(server->source.context, &text)) {
        evbuffer_free(server->page);
        server->page = memory_require(evbuffer_new());
        evbuffer_add(server->page, text.data, text.size);
    }
    buffer_free(&text);
}

static void on_scrape(struct evhttp_request *request, void *context)
{
    HttpServer *server = context;
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Content-Type", server->source.content_type);
    /* With one request for each connection, the pace of accepting limits the requests too. */
    evhttp_add_header(headers, "Connection", "close");
    if (evhttp_request_get_command(request) == EVHTTP_REQ_GET) {
        refresh_page(server);
        evbuffer_add_buffer_reference(evhttp_request_get_output_buffer(request), server->page);
    }
    evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

static void on_other_path(struct evhttp_request *request, void *context)
{
    (void)context;
    evhttp_send_error(request, HTTP_NOTFOUND, "Not Found; try /metrics");
}

/* ---- Connections ---- */

static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *context)
{
    (void)input;
    ((Connection *)context)->received_bytes += change->n_added;
}

static void on_close(struct evhttp_connection *http, void *context)
{
    struct bufferevent *stream = evhttp_connection_get_bufferevent(http);
    evbuffer_remove_cb(bufferevent_get_input(stream), on_input, context);
    *(Connection *)context = (Connection){0};
}

/* One connection is accepted in each tick. The others wait in the kernel, without a descriptor. */
static struct bufferevent *on_accept(struct event_base *base, void *context)
{
    HttpServer *server = context;
    evconnlistener_disable(server->listener);
    server->newcomer = memory_require(bufferevent_socket_new(base, -1, 0));
    bufferevent_incref(server->newcomer);
    return server->newcomer;
}

/* Otherwise libevent would try again at once, and print a warning each time. */
static void on_accept_error(struct evconnlistener *listener, void *context)
{
    (void)context;
    evconnlistener_disable(listener);
}

/* The oldest gives way, so that idle connections cannot keep a scraper out. */
static Connection *make_room(HttpServer *server)
{
    Connection *oldest = server->connections;
    for (size_t i = 1; i < HTTP_MAX_CONNECTIONS; i++)
        if (server->connections[i].serial < oldest->serial)
            oldest = &server->connections[i];
    if (oldest->http)
        evhttp_connection_free(oldest->http);
    return oldest;
}

/*
 * Before its request is complete, libevent 2.1 shows a connection only as the argument of its
 * stream's callbacks. That is NULL if libevent has given the connection up already.
 */
static void adopt_newcomer(HttpServer *server)
{
    void *http;
    bufferevent_getcb(server->newcomer, NULL, NULL, NULL, &http);
    if (http) {
        Connection *connection = make_room(server);
        *connection = (Connection){.http = http, .serial = ++server->accepted_count};
        evhttp_connection_set_closecb(http, on_close, connection);
        memory_require(
            evbuffer_add_cb(bufferevent_get_input(server->newcomer), on_input, connection));
    }
    bufferevent_decref(server->newcomer);
    server->newcomer = NULL;
}

static void drop_oversized(HttpServer *server)
{
    for (size_t i = 0; i < HTTP_MAX_CONNECTIONS; i++)
        if (server->connections[i].received_bytes > MAX_RECEIVED_BYTES)
            evhttp_connection_free(server->connections[i].http);
}

/* ---- The thread ---- */

static void *serve(void *context)
{
    HttpServer *server = context;
    while (!server->is_stopping) {
        io_loop_turn(&server->loop);
        if (server->newcomer)
            adopt_newcomer(server);
        drop_oversized(server);
        if (server->loop.ticked)
            evconnlistener_enable(server->listener);
        server->loop.ticked = false;
    }
    return NULL;
}

static void set_up_http(HttpServer *server, int listening_fd)
{
    struct evhttp *http = server->http = memory_require(evhttp_new(server->loop.base));
    evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
    evhttp_set_max_headers_size(http, MAX_HEADER_BYTES);
    evhttp_set_max_body_size(http, 0);
    evhttp_set_timeout(http, IDLE_TIMEOUT_SECONDS);
    evhttp_set_cb(http, "/metrics", on_scrape, server);
    evhttp_set_gencb(http, on_other_path, NULL);
    evhttp_set_bevcb(http, on_accept, server);
    server->listener = memory_require(
        evconnlistener_new(server->loop.base, NULL, NULL,
                           LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, listening_fd));
    evconnlistener_set_error_cb(server->listener, on_accept_error);
    memory_require(evhttp_bind_listener(http, server->listener));
    server->page = memory_require(evbuffer_new());
}

static void free_server(HttpServer *server)
{
    evhttp_free(server->http); /* with its listener and connections */
    evbuffer_free(server->page);
    io_loop_free(&server->loop);
    free(server);
}

HttpServer *http_server_start(int listening_fd, PageSource source, Error *error)
{
    HttpServer *server = memory_zeroed(1, sizeof *server);
    server->source = source;
    if (!io_loop_init(&server->loop, false, error)) {
        close(listening_fd);
        free(server);
        return NULL;
    }
    set_up_http(server, listening_fd);
    int code = pthread_create(&server->thread, NULL, serve, server);
    if (code == 0)
        return server;
    error_set(error, "cannot start a thread: %s", strerror(code));
    free_server(server);
    return NULL;
}

void http_server_stop(HttpServer *server)
{
    if (!server)
        return;
    server->is_stopping = true;
    pthread_join(server->thread, NULL);
    free_server(server);
}
