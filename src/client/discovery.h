/*
 * Internal to client/: the requests between a session's handshake and its being ready. In order,
 * they authenticate, learn the dialect, set a resumed session's watches again, let the member catch
 * up, and look for the nodes that the endpoint must have.
 */
#pragma once

#include "client/session.h"

typedef enum {
    DISCOVERY_GOES_ON,
    DISCOVERY_DONE,
    DISCOVERY_FAILED,
    DISCOVERY_MISCONFIGURED, /* a failure that another attempt would repeat */
} DiscoveryStatus;

DiscoveryStatus discovery_start(Session *session, Error *error);
DiscoveryStatus discovery_take_reply(Session *session, const Reply *reply, Error *error);

/* Frees what a discovery holds that will not go on. */
void discovery_abandon(Session *session);
