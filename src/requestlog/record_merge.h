/*
 * Reads the files of a format of records as one, whatever order they were given in. A file is open
 * only while its records are due, so a long series of rotated ones takes little memory.
 */
#pragma once

#include "requestlog/log_input.h"

/* A zeroed one is empty. */
typedef struct {
    struct MergedFile *files; /* sorted once reading begins: the ended, the open, the waiting */
    size_t count, capacity;
    size_t first_open, first_waiting;
    struct MergedFile *current; /* the one whose record was decoded last */
    DecoderMaker *make_decoder;
    RecordDecoder *decoder;
    DecodedRows decoded;
    Cursor unread; /* of the decoded rows */
} RecordMerge;

/* Takes the file, which must be allocated, newly opened and of the same format as the others. */
bool record_merge_add(RecordMerge *merge, LogFile *file, LogInput *input, Buffer *notes,
                      Error *error);

/* After the last record_merge_add. The arguments must outlive the merge. */
void record_merge_start(RecordMerge *merge, const LogOptions *options, Skips *skips, Buffer *notes);

/* The row's texts are valid until the next call. */
ReadStatus record_merge_next(RecordMerge *merge, LogRow *row, Error *error);

/* The file that the last row came from, or NULL if that has been closed. */
const LogFile *record_merge_current_file(const RecordMerge *merge);

void record_merge_free(RecordMerge *merge);
