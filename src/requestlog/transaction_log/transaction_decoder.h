/* ZooKeeper's transactions as the rows of the requests that made them. */
#pragma once

#include "requestlog/records.h"

/* Session, xid, zxid, time and type. */
enum { TRANSACTION_HEADER_BYTES = 32 };

static inline int64_t transaction_zxid(Bytes transaction)
{
    return (int64_t)load_be64(transaction.data + 12);
}

/* Its records must each have a whole header. */
DecoderMaker transaction_decoder_make;
