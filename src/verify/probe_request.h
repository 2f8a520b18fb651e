/* A probe's operations as requests, and their replies as outcomes. */
#pragma once

#include "protocol/channel.h"
#include "verify/operation.h"

/* The request's context is the operation. `acl` is for a node that it creates. */
void probe_request_add(Channel *channel, Bytes root, WireList acl, ProbeOperation *operation);

/* Sets the operation's code, and what a successful reply tells. */
void probe_request_take_reply(ProbeOperation *operation, const Reply *reply);
