#include "client/link.h"

#include <assert.h>
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "client/tls.h"

static void on_readable(evutil_socket_t fd, short what, void *context);
static void on_writable(evutil_socket_t fd, short what, void *context);

static void assign_events(Link *link)
{
    event_assign(&link->readable, link->loop->base, link->fd, EV_READ | EV_PERSIST, on_readable,
                 link);
    event_assign(&link->writable, link->loop->base, link->fd, EV_WRITE, on_writable, link);
}

void link_init(Link *link, IoLoop *loop, const Endpoint *endpoint, const LinkHandler *handler,
               void *owner)
{
    *link = (Link){.fd = -1,
                   .handler = handler,
                   .owner = owner,
                   .loop = loop,
                   .endpoint = endpoint,
                   .address = endpoint->addresses};
}

void link_aim(Link *link, const Endpoint *endpoint)
{
    assert(link->state == LINK_CLOSED);
    if (endpoint != link->endpoint)
        link->address = endpoint->addresses;
    link->endpoint = endpoint;
}

static void choose_next_address(Link *link)
{
    link->address = link->address->ai_next ? link->address->ai_next : link->endpoint->addresses;
}

void link_close(Link *link)
{
    if (link->state == LINK_CLOSED)
        return;
    if (link->state == LINK_CONNECTING)
        choose_next_address(link);
    event_del(&link->readable);
    event_del(&link->writable);
    SSL_free(link->tls);
    link->tls = NULL;
    close(link->fd);
    link->fd = -1;
    link->state = LINK_CLOSED;
}

static bool is_hangup(int code)
{
    return code == ECONNRESET || code == EPIPE;
}

static void fail(Link *link, const char *reason)
{
    link->hung_up |= !reason;
    link_close(link);
    link->handler->on_closed(link->owner, reason);
}

/* Returns 0 once a connection is under way, else the errno of the last address tried. */
static int start_connecting(Link *link, int code)
{
    while (link->untried_addresses) {
        link->untried_addresses--;
        const struct addrinfo *address = link->address;
        int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (fd >= 0 && setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0 &&
            (connect(fd, address->ai_addr, address->ai_addrlen) == 0 || errno == EINPROGRESS)) {
            link->fd = fd;
            link->state = LINK_CONNECTING;
            assign_events(link);
            event_add(&link->writable, NULL);
            return 0;
        }
        /* That this machine lacks IPv6 says less than what another address answered. */
        if (!code || (errno != EAFNOSUPPORT && errno != EADDRNOTAVAIL))
            code = errno;
        if (fd >= 0)
            close(fd);
        choose_next_address(link);
    }
    return code;
}

bool link_open(Link *link, Error *error)
{
    assert(link->state == LINK_CLOSED);
    link->reached_server = link->hung_up = false;
    if (!link->endpoint->addresses)
        return error_set(error, "its host name could not be resolved when the run began");
    link->untried_addresses = 0;
    for (const struct addrinfo *address = link->endpoint->addresses; address;
         address = address->ai_next)
        link->untried_addresses++;
    int code = start_connecting(link, 0);
    return !code || error_set(error, "%s", strerror(code));
}

/* Waits for what a TLS call needs, or fails the link. */
static void handle_stall(Link *link, int result)
{
    Error error;
    TlsStall stall = tls_stall(link->tls, result, &error);
    link->hung_up = stall == TLS_CLOSED;
    if (stall == TLS_WANTS_WRITE)
        event_add(&link->writable, NULL);
    else if (stall == TLS_FAILED)
        fail(link, error.text);
    else if (stall == TLS_CLOSED && link->state == LINK_SECURING)
        fail(link, "the server closed the connection during the TLS handshake; check that the port "
                   "has TLS, whether it wants a client certificate, and its limit on connections "
                   "(maxClientCnxns)");
    else if (stall == TLS_CLOSED)
        fail(link, NULL);
}

static void continue_securing(Link *link)
{
    int result = link->tls ? SSL_do_handshake(link->tls) : 1;
    if (result != 1) {
        handle_stall(link, result);
        return;
    }
    link->state = LINK_OPEN;
    link->handler->on_open(link->owner);
}

static void finish_connecting(Link *link)
{
    int code = 0;
    if (getsockopt(link->fd, SOL_SOCKET, SO_ERROR, &code, &(socklen_t){sizeof code}))
        code = errno;
    if (is_hangup(code)) { /* it accepted, and was gone before we looked */
        link->state = LINK_OPEN;
        link->reached_server = true;
        fail(link, NULL);
        return;
    }
    if (code) {
        link_close(link);
        code = start_connecting(link, code);
        if (code)
            fail(link, strerror(code));
        return;
    }
    link->state = LINK_SECURING;
    link->reached_server = true;
    event_add(&link->readable, NULL);
    if (link->endpoint->tls)
        link->tls = tls_start(link->endpoint->tls, link->fd, link->endpoint->host);
    continue_securing(link);
}

static void on_writable(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    Link *link = context;
    if (link->state == LINK_CONNECTING)
        finish_connecting(link);
    else if (link->state == LINK_SECURING)
        continue_securing(link);
    else
        link->handler->on_writable(link->owner);
}

/* The socket does not signal what OpenSSL has read ahead, so all of that is taken now. */
static void read_tls(Link *link)
{
    uint8_t *buffer = link->loop->read_buffer;
    do {
        int result = SSL_read(link->tls, buffer, IO_LOOP_READ_BYTES);
        if (result <= 0) {
            handle_stall(link, result);
            return;
        }
        link->handler->on_bytes(link->owner, (Bytes){buffer, (size_t)result});
    } while (link->state == LINK_OPEN && SSL_has_pending(link->tls));
}

static void read_plain(Link *link)
{
    uint8_t *buffer = link->loop->read_buffer;
    ssize_t count = syscall(SYS_recvfrom, link->fd, buffer, IO_LOOP_READ_BYTES, 0, NULL,
                            NULL); /* recv and send cost more, as they let a thread be cancelled */
    if (count > 0)
        link->handler->on_bytes(link->owner, (Bytes){buffer, (size_t)count});
    else if (count == 0 || is_hangup(errno))
        fail(link, NULL);
    else if (errno != EAGAIN && errno != EINTR)
        fail(link, strerror(errno));
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    Link *link = context;
    if (link->handler->before_read)
        link->handler->before_read(link->owner);
    if (!link->tls)
        read_plain(link);
    else if (link->state == LINK_SECURING)
        continue_securing(link);
    else
        read_tls(link);
}

static size_t write_tls(Link *link, Bytes bytes)
{
    size_t written = 0;
    for (size_t count; written < bytes.size; written += count) {
        if (SSL_write_ex(link->tls, bytes.data + written, bytes.size - written, &count))
            continue;
        if (tls_stall(link->tls, 0, &(Error){""}) == TLS_WANTS_WRITE)
            event_add(&link->writable, NULL);
        break;
    }
    return written;
}

/* After a write error the socket reads as closed, but first yields the replies that did arrive. */
size_t link_write(Link *link, Bytes bytes)
{
    assert(link->state == LINK_OPEN);
    if (link->tls)
        return write_tls(link, bytes);
    ssize_t count = syscall(SYS_sendto, link->fd, bytes.data, bytes.size, MSG_NOSIGNAL, NULL, 0);
    if (count < 0 && errno != EAGAIN && errno != EINTR)
        return 0;
    size_t written = count < 0 ? 0 : (size_t)count;
    if (written < bytes.size)
        event_add(&link->writable, NULL);
    return written;
}

void link_move(Link *link, IoLoop *loop)
{
    assert(link->state == LINK_CLOSED || link->state == LINK_OPEN);
    link->loop = loop;
    if (link->state == LINK_CLOSED)
        return;
    bool awaits_room = event_pending(&link->writable, EV_WRITE, NULL);
    event_del(&link->readable);
    event_del(&link->writable);
    assign_events(link);
    event_add(&link->readable, NULL);
    if (awaits_room)
        event_add(&link->writable, NULL);
}
