#include "protocol/handshake.h"

enum {
    REQUEST_LENGTH = 45, /* whatever flags follow the version: Keeper accepts no other */
    MIN_REPLY_LENGTH = 36,
    MAX_REPLY_LENGTH = 37, /* with the read-only byte */
    PASSWORD_BYTES = 16,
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

void handshake_put_request(Buffer *out, WireMode mode, int32_t session_timeout_ms)
{
    buffer_put_be32(out, REQUEST_LENGTH);
    buffer_put_be32(out, version_of(mode));
    if (mode.tracing)
        buffer_put_u8(out, mode.xid64);
    if (mode.tracing || mode.xid64)
        buffer_put_u8(out, mode.compression);
    buffer_put_be64(out, 0); /* last zxid seen */
    buffer_put_be32(out, session_timeout_ms);
    buffer_put_be64(out, 0); /* session id */
    buffer_put_be32(out, PASSWORD_BYTES);
    memset(buffer_extend(out, PASSWORD_BYTES), 0, PASSWORD_BYTES);
    buffer_put_u8(out, 1); /* a read-only server is welcome, as it is to ClickHouse */
}

HandshakeStatus handshake_read_reply(Bytes received, WireMode mode, SessionGrant *grant,
                                     Error *error)
{
    Cursor cursor = {.rest = received};
    int32_t length = cursor_be32(&cursor);
    if (cursor.failed)
        return HANDSHAKE_INCOMPLETE;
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
    grant->reply_bytes = 4 + (size_t)length;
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
    else
        return HANDSHAKE_GRANTED;
    return HANDSHAKE_REFUSED;
}
