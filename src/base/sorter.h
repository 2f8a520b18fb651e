/* Sorts any number of records in bounded memory, through a temporary file if they do not fit. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct Sorter Sorter;

/* Compared part by part. Records with equal keys keep the order in which they were added. */
typedef struct {
    int64_t parts[4];
} SortKey;

enum { SORTER_MEMORY_BYTES = 16 << 20 };

Sorter *sorter_create(size_t memory_bytes);
void sorter_destroy(Sorter *sorter);

bool sorter_add(Sorter *sorter, SortKey key, Bytes record, Error *error);

/* Ends the adding and starts a pass over the records. Call it again for another pass. */
bool sorter_rewind(Sorter *sorter, Error *error);

/* The record is valid until the next call. */
ReadStatus sorter_next(Sorter *sorter, SortKey *key, Bytes *record, Error *error);
