/*
 * Formats whose files hold records and not rows: the packets of a capture, or transactions. The
 * records of all files are put in one order, and one decoder turns them into rows.
 */
#pragma once

#include "requestlog/row.h"
#include "requestlog/skips.h"

typedef struct {
    int64_t order; /* a time in microseconds, or a zxid */
    Bytes content; /* valid until its reader's next call */
    union {
        int link_type;   /* of a packet, as libpcap numbers them */
        uint64_t offset; /* of a transaction, in its file's uncompressed content */
    };
} LogRecord;

/* What a decoder yields. */
typedef struct {
    Buffer rows; /* each as row_pack writes it */
    Skips *skips;
    Buffer *notes; /* whole, printable lines for the user */
} DecodedRows;

/* What the user has said about the inputs. A zeroed one says nothing. */
typedef struct {
    const uint16_t *server_ports;
    size_t server_port_count;
} LogOptions;

/* A decoder's own state starts with this. */
typedef struct RecordDecoder {
    bool (*add)(struct RecordDecoder *decoder, const LogRecord *record, DecodedRows *out,
                Error *error);

    /* After the last record. Call it until it says READ_END; each call may add rows. */
    ReadStatus (*finish)(struct RecordDecoder *decoder, DecodedRows *out, Error *error);

    void (*destroy)(struct RecordDecoder *decoder);
} RecordDecoder;

/* The options must outlive the decoder. */
typedef RecordDecoder *DecoderMaker(const LogOptions *options);
