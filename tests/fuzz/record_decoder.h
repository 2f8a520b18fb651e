/* Drives a RecordDecoder, and checks that what it yields unpacks as rows. */
#pragma once

#include <stdlib.h>

#include "requestlog/records.h"

typedef struct {
    RecordDecoder *decoder;
    LogOptions options;
    Skips skips;
    Buffer notes;
    DecodedRows out;
    bool has_failed;
} Decoding;

static inline void decoding_begin(Decoding *decoding, DecoderMaker *make)
{
    *decoding = (Decoding){.out = {.skips = &decoding->skips, .notes = &decoding->notes}};
    decoding->decoder = make(&decoding->options);
}

static inline void decoding_check_rows(Decoding *decoding)
{
    Cursor rows = {.rest = buffer_bytes(&decoding->out.rows)};
    for (LogRow row; rows.rest.size;) {
        row_unpack(&row, &rows);
        if (rows.failed || !row_has(&row, COLUMN_OP_NUM) || !row_has(&row, COLUMN_SESSION_ID))
            abort();
    }
    decoding->out.rows.size = 0;
}

/* The record gets memory of its own, so that a read past its end shows. */
static inline void decoding_add(Decoding *decoding, LogRecord record)
{
    uint8_t *copy = malloc(record.content.size + !record.content.size);
    record.content.data = memcpy(copy, record.content.data, record.content.size);
    decoding->has_failed =
        decoding->has_failed ||
        !decoding->decoder->add(decoding->decoder, &record, &decoding->out, &(Error){""});
    free(copy);
    decoding_check_rows(decoding);
}

static inline void decoding_end(Decoding *decoding)
{
    while (!decoding->has_failed &&
           decoding->decoder->finish(decoding->decoder, &decoding->out, &(Error){""}) == READ_OK)
        decoding_check_rows(decoding);
    decoding->decoder->destroy(decoding->decoder);
    buffer_free(&decoding->out.rows);
    buffer_free(&decoding->notes);
}
