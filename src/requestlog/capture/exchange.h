/* A captured request and its reply as the rows of a log. */
#pragma once

#include "protocol/packet.h"
#include "requestlog/row.h"

typedef struct {
    Bytes client; /* its address as text */
    int64_t session_id;
    RequestPacket request;
    int64_t request_us;
    const ReplyPacket *reply; /* NULL if the capture has none */
    int64_t reply_us;
} Exchange;

/*
 * Appends packed rows. They hold no ACL and no value that was read. A request whose body cannot be
 * read becomes a row of an unknown operation.
 */
void exchange_put_rows(const Exchange *exchange, Buffer *out);
