/*
 * A chroot exists only in the client, which puts it before the paths that it sends and takes it off
 * those that it receives. These copy a well-formed body to the end of `out`, with its paths
 * changed.
 */
#pragma once

#include "protocol/operations.h"

/* A batch of requests must still fit a server's limit on size, with this much more on each path. */
enum { MAX_CHROOT_BYTES = 512 };

void chroot_add_to_request(Bytes chroot, Opcode opcode, Bytes body, Buffer *out);

/* False if such a reply never has a path; `out` is then as it was. */
bool chroot_strip_from_reply(Bytes chroot, Opcode opcode, Bytes body, Buffer *out);

/* False if the event is malformed; `out` is then as it was. */
bool chroot_strip_from_event(Bytes chroot, Bytes body, Buffer *out);
