#include "protocol/handshake.h"

#include "protocol/error_codes.h"

#define READ_ONLY_WORDS                                                                            \
    "the member is in read-only mode: it is cut off from its quorum, and takes no writes or syncs"

enum {
    REQUEST_LENGTH = 45, /* whatever flags follow the version: Keeper accepts no other */
    MIN_REPLY_LENGTH = 36,
    MAX_REPLY_LENGTH = 37, /* with the read-only byte */
    REFUSAL_LENGTH = 16,   /* the header of an ordinary reply: xid, zxid and error */
    VERSION_PLAIN = 0,
    VERSION_COMPRESSION = 10,
    VERSION_XID_64 = 11,
    VERSION_TRACING = 12,
    VERSION_REJECTED = 42,
};

static int32_t version_of(WireMode mode)
{
    if (mode.tracing)
        return VERSION_TRACING;
    if (mode.xid64)
        return VERSION_XID_64;
    return mode.compression ? VERSION_COMPRESSION : VERSION_PLAIN;
}

const char *handshake_mode_advice(WireMode mode)
{
    if (mode.xid64 && mode.tracing)
        return "ZooKeeper has neither use_xid_64 nor enable_tracing; Keeper refuses 64-bit xids "
               "unless its coordination_settings.use_xid_64 is on, and only recent ones have "
               "tracing";
    if (mode.xid64)
        return "ZooKeeper does not have use_xid_64, and Keeper refuses 64-bit xids unless its "
               "coordination_settings.use_xid_64 is on";
    if (mode.tracing)
        return "ZooKeeper and older Keepers do not have enable_tracing";
    return mode.compression ? "ZooKeeper and older Keepers do not have use_compression" : NULL;
}

void handshake_put_request(Buffer *out, const SessionRequest *request)
{
    WireMode mode = request->mode;
    buffer_put_be32(out, REQUEST_LENGTH);
    buffer_put_be32(out, version_of(mode));
    if (mode.tracing)
        buffer_put_u8(out, mode.xid64);
    if (mode.tracing || mode.xid64)
        buffer_put_u8(out, mode.compression);
    buffer_put_be64(out, request->last_zxid);
    buffer_put_be32(out, request->session_timeout_ms);
    buffer_put_be64(out, request->key.id);
    buffer_put_be32(out, SESSION_PASSWORD_BYTES);
    buffer_append(out, (Bytes){request->key.password, SESSION_PASSWORD_BYTES});
    /*
     * A read-only member then says what it is, instead of hanging up. It would also call a session
     * expired that the quorum still holds, so a resuming one does not ask.
     */
    buffer_put_u8(out, request->key.id == 0);
}

/* A read-only ZooKeeper answers so, unless it has local sessions: a global one is a write. */
static HandshakeStatus read_refusal(Cursor reply, Error *error)
{
    cursor_be32(&reply);
    cursor_be64(&reply);
    int32_t code = cursor_be32(&reply);
    if (reply.failed)
        return HANDSHAKE_INCOMPLETE;
    if (code == ZNOTREADONLY)
        error_set(error, READ_ONLY_WORDS);
    else
        error_set(error, "the server refused the session with %s", error_code_text(code).text);
    return HANDSHAKE_REFUSED;
}

HandshakeStatus handshake_read_reply(Bytes received, WireMode mode, SessionGrant *grant,
                                     Error *error)
{
    Cursor cursor = {.rest = received};
    int32_t length = cursor_be32(&cursor);
    if (cursor.failed)
        return HANDSHAKE_INCOMPLETE;
    if (length == REFUSAL_LENGTH)
        return read_refusal(cursor, error);
    if (length < MIN_REPLY_LENGTH || length > MAX_REPLY_LENGTH) {
        error_set(
            error,
            "the answer is not a ZooKeeper handshake; check the port, and whether it needs TLS");
        return HANDSHAKE_REFUSED;
    }
    if (cursor.rest.size < (size_t)length)
        return HANDSHAKE_INCOMPLETE;

    int32_t version = cursor_be32(&cursor);
    grant->session_timeout_ms = cursor_be32(&cursor);
    grant->key.id = cursor_be64(&cursor);
    cursor_be32(&cursor);
    memcpy(grant->key.password, cursor.rest.data, SESSION_PASSWORD_BYTES);
    grant->reply_bytes = 4 + (size_t)length;
    bool is_read_only = length == MAX_REPLY_LENGTH && received.data[grant->reply_bytes - 1];
    int32_t wanted = version_of(mode);
    bool has_mode = wanted >= VERSION_XID_64 ? version >= wanted : version == wanted;
    if (version == VERSION_REJECTED)
        error_set(error,
                  "the server rejected the handshake; it has no leader or is still starting");
    else if (!has_mode && wanted != VERSION_PLAIN)
        error_set(error, "the server did not grant the mode asked for: %s",
                  handshake_mode_advice(mode));
    else if (!has_mode)
        error_set(error, "the server answered with the unknown protocol version %d", version);
    else if (grant->session_timeout_ms <= 0)
        error_set(error, "the server refused the session");
    else if (is_read_only)
        error_set(error, READ_ONLY_WORDS);
    else
        return HANDSHAKE_GRANTED;
    return grant->session_timeout_ms <= 0 ? HANDSHAKE_EXPIRED : HANDSHAKE_REFUSED;
}

/* ---- The handshakes of other clients ---- */

/* Some clients send an empty password, and older programs no read-only byte. */
static HandshakeStatus overhear(Bytes bytes, bool is_request, OverheardHandshake *found)
{
    Cursor cursor = {.rest = bytes};
    uint32_t length = (uint32_t)cursor_be32(&cursor);
    int32_t version = cursor_be32(&cursor);
    uint32_t bare_length = is_request ? 28 : 20;
    uint32_t password_bytes = (length - bare_length) & ~1U;
    if (cursor.failed)
        return HANDSHAKE_INCOMPLETE;
    if ((password_bytes != 0 && password_bytes != SESSION_PASSWORD_BYTES) ||
        (version != VERSION_PLAIN && (version < VERSION_COMPRESSION || version > VERSION_TRACING)))
        return HANDSHAKE_REFUSED;
    size_t mode_bytes = is_request && version ? (size_t)version - VERSION_COMPRESSION : 0;
    found->bytes = sizeof length + length + mode_bytes;
    if (bytes.size < found->bytes)
        return HANDSHAKE_INCOMPLETE;
    cursor_take(&cursor, mode_bytes + (is_request ? sizeof(int64_t) : 0));
    int32_t timeout_ms = cursor_be32(&cursor);
    found->session_id = cursor_be64(&cursor);
    if (!is_request && timeout_ms <= 0)
        found->session_id = 0;
    return (uint32_t)cursor_be32(&cursor) == password_bytes ? HANDSHAKE_GRANTED : HANDSHAKE_REFUSED;
}

HandshakeStatus handshake_overhear_request(Bytes sent, OverheardHandshake *found)
{
    return overhear(sent, true, found);
}

HandshakeStatus handshake_overhear_reply(Bytes received, OverheardHandshake *found)
{
    return overhear(received, false, found);
}
