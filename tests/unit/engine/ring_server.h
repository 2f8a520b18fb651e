/*
 * A loopback server on a thread of its own. It answers Sync, Ping and Close, and ZNONODE to the
 * rest. Each Sync also sends a watch event to the next connection, so the sessions form a ring.
 */
#pragma once

#include <arpa/inet.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include "protocol/channel.h"
#include "support/unit.h"

enum { RING_SIZE = 4, RING_WAIT_MS = 60000, HANDSHAKE_REPLY_BYTES = 36 };

typedef struct {
    int listener;
    uint16_t port;
    struct pollfd clients[RING_SIZE];
    pthread_t thread;
} RingServer;

static Bytes ring_receive(int fd, uint8_t *space, size_t capacity)
{
    size_t size = recv(fd, space, 4, MSG_WAITALL) == 4 ? load_be32(space) : 0;
    bool is_whole = size && size <= capacity && recv(fd, space, size, MSG_WAITALL) == (ssize_t)size;
    return (Bytes){space, is_whole ? size : 0};
}

static void ring_reply(int fd, int32_t xid, int32_t error, const char *body, size_t body_bytes)
{
    uint8_t packet[64] = {0};
    store_be32(packet, (uint32_t)(16 + body_bytes));
    store_be32(packet + 4, (uint32_t)xid);
    store_be32(packet + 16, (uint32_t)error);
    memcpy(packet + 20, body, body_bytes);
    send(fd, packet, 20 + body_bytes, MSG_NOSIGNAL);
}

static void ring_greet(int fd)
{
    uint8_t request[64], reply[4 + HANDSHAKE_REPLY_BYTES] = {0};
    ring_receive(fd, request, sizeof request);
    store_be32(reply, HANDSHAKE_REPLY_BYTES);
    store_be32(reply + 8, RING_WAIT_MS);
    store_be32(reply + 20, 16);
    send(fd, reply, sizeof reply, MSG_NOSIGNAL);
}

/* False once the client has gone. */
static bool ring_answer(RingServer *server, size_t index)
{
    static const char ROOT[] = "\0\0\0\1/", ROOT_CHANGED[] = "\0\0\0\3\0\0\0\3\0\0\0\1/";
    uint8_t space[256];
    int fd = server->clients[index].fd;
    Cursor request = {.rest = ring_receive(fd, space, sizeof space)};
    int32_t xid = cursor_be32(&request), opcode = cursor_be32(&request);
    if (request.failed)
        return false;
    if (opcode == OP_SYNC) {
        ring_reply(fd, xid, ZOK, ROOT, sizeof ROOT - 1);
        ring_reply(server->clients[(index + 1) % RING_SIZE].fd, XID_WATCH, ZOK, ROOT_CHANGED,
                   sizeof ROOT_CHANGED - 1);
    } else {
        ring_reply(fd, xid, opcode == OP_PING || opcode == OP_CLOSE ? ZOK : ZNONODE, "", 0);
    }
    return true;
}

static void *ring_serve(void *context)
{
    RingServer *server = context;
    for (size_t i = 0; i < RING_SIZE; i++) {
        server->clients[i] = (struct pollfd){accept(server->listener, NULL, NULL), POLLIN, 0};
        ring_greet(server->clients[i].fd);
    }
    for (size_t open = RING_SIZE; open && poll(server->clients, RING_SIZE, RING_WAIT_MS) > 0;) {
        for (size_t i = 0; i < RING_SIZE; i++) {
            if (server->clients[i].revents && !ring_answer(server, i)) {
                close(server->clients[i].fd);
                server->clients[i].fd = -1;
                open--;
            }
        }
    }
    return NULL;
}

/* It takes exactly RING_SIZE connections, and its thread ends when they are closed. */
static void ring_server_start(RingServer *server)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    server->listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(server->listener, (struct sockaddr *)&address, size), 0);
    assert_int_equal(listen(server->listener, RING_SIZE), 0);
    assert_int_equal(getsockname(server->listener, (struct sockaddr *)&address, &size), 0);
    server->port = ntohs(address.sin_port);
    assert_int_equal(pthread_create(&server->thread, NULL, ring_serve, server), 0);
}

static void ring_server_stop(RingServer *server)
{
    shutdown(server->listener, SHUT_RDWR);
    pthread_join(server->thread, NULL);
    close(server->listener);
}
