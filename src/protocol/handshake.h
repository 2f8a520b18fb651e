/* The first message in each direction. It is never compressed. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "protocol/wire_mode.h"

enum { SESSION_PASSWORD_BYTES = 16 };

/* What a server wants to see to resume a session. A zeroed one stands for no session. */
typedef struct {
    int64_t id;
    uint8_t password[SESSION_PASSWORD_BYTES];
} ResumeKey;

typedef struct {
    WireMode mode;
    int32_t session_timeout_ms;
    ResumeKey key;     /* zeroed for a new session */
    int64_t last_zxid; /* a member that has not come so far hangs up */
} SessionRequest;

void handshake_put_request(Buffer *out, const SessionRequest *request);

typedef enum {
    HANDSHAKE_INCOMPLETE,
    HANDSHAKE_GRANTED,
    HANDSHAKE_REFUSED,
    HANDSHAKE_EXPIRED, /* a refusal too; to a request with a key, it says that the session is over
                        */
} HandshakeStatus;

typedef struct {
    int32_t session_timeout_ms;
    ResumeKey key;      /* another than was sent, if the server cannot resume */
    size_t reply_bytes; /* of `received`; what follows belongs to the session */
} SessionGrant;

/*
 * Looks at all that was received so far. Fills `grant` if granted, `error` if refused. A session
 * without the mode that was asked for counts as refused, and so does a read-only one.
 */
HandshakeStatus handshake_read_reply(Bytes received, WireMode mode, SessionGrant *grant,
                                     Error *error);

/* Why a server would not grant the mode, as far as can be guessed; NULL for the plain one. */
const char *handshake_mode_advice(WireMode mode);

/* What someone who only listens needs of either message. Passwords are left out. */
typedef struct {
    size_t bytes;
    int64_t session_id; /* 0 in a request for a new session, and in a refusal */
} OverheardHandshake;

/* These fill `found` and say HANDSHAKE_GRANTED if the bytes start with any client's message. */
HandshakeStatus handshake_overhear_request(Bytes sent, OverheardHandshake *found);
HandshakeStatus handshake_overhear_reply(Bytes received, OverheardHandshake *found);
