/* What every format's reader provides. */
#pragma once

#include "codec/stream.h"
#include "requestlog/records.h"

/* A reader's own state starts with this. Its messages name row and column, but not the file. */
typedef struct RowReader {
    const char *format;  /* as ClickHouse names it, such as "TSVWithNames" */
    const char *warning; /* for the user; may be NULL */

    /* The known columns that the file has. Where rows name their own, those of the first rows. */
    ColumnSet columns;

    /* Fills a row that the caller has cleared. Its texts are valid until the next call. */
    ReadStatus (*next)(struct RowReader *reader, LogRow *row, Error *error);

    /* A format of records has these in place of `next`. */
    ReadStatus (*next_record)(struct RowReader *reader, LogRecord *record, Error *error);
    DecoderMaker *make_decoder;
    const char *closing_note; /* for the user, once the records have ended; may be NULL */

    /* From 0 to 1. NULL where the stream's own progress tells. */
    double (*progress)(const struct RowReader *reader);

    /* Frees the reader, but not its stream. */
    void (*close)(struct RowReader *reader);
} RowReader;

/* A format is recognised from this much of the content, or from all of it if it is shorter. */
enum { FORMAT_HEAD_BYTES = 256 << 10 };

typedef struct {
    bool (*recognises)(Bytes head);

    /*
     * Reads as far as needed to know `columns`. Nothing of the stream has been consumed, and it
     * outlives the reader. `path` is for advice in messages. NULL on failure.
     */
    RowReader *(*open)(Stream *stream, const char *path, Error *error);
} LogFormat;
