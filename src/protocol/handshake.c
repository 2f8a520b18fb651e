#include "protocol/handshake.h"

enum {
    REQUEST_LENGTH = 45,
    MIN_REPLY_LENGTH = 36,
    MAX_REPLY_LENGTH = 37, /* with the read-only byte */
    PASSWORD_BYTES = 16,
    VERSION_PLAIN = 0,
    VERSION_REJECTED = 42,
};

void handshake_put_request(Buffer *out, int32_t session_timeout_ms)
{
    buffer_put_be32(out, REQUEST_LENGTH);
    buffer_put_be32(out, VERSION_PLAIN);
    buffer_put_be64(out, 0); /* last zxid seen */
    buffer_put_be32(out, session_timeout_ms);
    buffer_put_be64(out, 0); /* session id */
    buffer_put_be32(out, PASSWORD_BYTES);
    memset(buffer_extend(out, PASSWORD_BYTES), 0, PASSWORD_BYTES);
    buffer_put_u8(out, 1); /* a read-only server is welcome, as it is to ClickHouse */
}

HandshakeStatus handshake_read_reply(Bytes received, SessionGrant *grant, Error *error)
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
    grant->session_id = cursor_be64(&cursor);
    grant->reply_bytes = 4 + (size_t)length;
    if (version == VERSION_REJECTED)
        error_set(error,
                  "the server rejected the handshake; it has no leader or is still starting");
    else if (grant->session_timeout_ms <= 0)
        error_set(error, "the server refused the session");
    else
        return HANDSHAKE_GRANTED;
    return HANDSHAKE_REFUSED;
}
