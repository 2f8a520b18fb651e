/* The first message in each direction. It is never compressed. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "protocol/wire_mode.h"

/* Asks for a new session. Sessions are never resumed, because Keeper cannot do that. */
void handshake_put_request(Buffer *out, WireMode mode, int32_t session_timeout_ms);

typedef enum { HANDSHAKE_INCOMPLETE, HANDSHAKE_GRANTED, HANDSHAKE_REFUSED } HandshakeStatus;

typedef struct {
    int32_t session_timeout_ms;
    size_t reply_bytes; /* of `received`; what follows belongs to the session */
} SessionGrant;

/*
 * Looks at all that was received so far. Fills `grant` if granted, `error` if refused. A session
 * without the mode that was asked for counts as refused.
 */
HandshakeStatus handshake_read_reply(Bytes received, WireMode mode, SessionGrant *grant,
                                     Error *error);

/* Why a server would not grant the mode, as far as can be guessed; NULL for the plain one. */
const char *handshake_mode_advice(WireMode mode);
