/*
 * A server on loopback and one client session, both on the test's own loop, so that calls which
 * turn the loop are served. It takes one connection at a time and keeps no tree.
 */
#pragma once

#include "base/clock.h"
#include "client/session.h"
#include "support/unit.h"

typedef struct {
    /* How it behaves. A test may change these at any time. */
    int32_t granted_timeout_ms;
    int32_t protocol_version;
    bool ignores_handshake;
    Opcode ignored_opcode;     /* never answered */
    Opcode fatal_opcode;       /* answered by hanging up */
    size_t max_multi_entries;  /* it hangs up on more; 0 for no limit */
    const char *feature_flags; /* the data of FEATURE_FLAGS_PATH in hexadecimal; NULL if absent */
    const char *refused_path;  /* a request or entry with this path or identity gets `refusal` */
    int32_t refusal;

    /* What it has seen. */
    Buffer log;           /* such as "handshake; Get /a; Multi of 3; ", without pings */
    PathList entry_paths; /* of the Multis that it applied, and of lone Creates and Removes */
    size_t pings, largest_request_bytes;

    /* The client's side. The session is closed at first. */
    IoLoop loop;
    Endpoint *endpoint;
    Session session;

    EndpointList endpoints;
    int listener, connection;
    struct event accepting, reading;
    bool has_session;
    Buffer received;
} ScriptedServer;

/* It lasts until the test ends. The client takes it for ZooKeeper, unless it has feature flags. */
ScriptedServer *scripted_server_start(void);

/* Opens the session, waits until it is ready, and clears the log. */
void scripted_server_connect(ScriptedServer *server);

void scripted_server_notify(ScriptedServer *server, WatchEvent event);
void scripted_server_hang_up(ScriptedServer *server);

/* Turns the loop until the condition holds, and fails the test if that takes half a minute. */
#define TURN_UNTIL(server, condition)                                                              \
    do {                                                                                           \
        int64_t end_ns_ = clock_now_ns() + 30 * NS_PER_SECOND;                                     \
        for (; !(condition); io_loop_turn(&(server)->loop))                                        \
            assert_true(clock_now_ns() < end_ns_);                                                 \
    } while (0)
