/* The values of one page, whatever their encoding, and their way into a row. */
#pragma once

#include "requestlog/parquet/packed.h"
#include "requestlog/parquet/pages.h"

enum { PARQUET_MAX_DICTIONARY_VALUES = 1 << 24 };

/* Zeroed before its first use. */
typedef struct {
    Buffer entries;
    size_t count;
} Dictionary;

/* Zeroed before its first use. It borrows the page, the column and the dictionary. */
typedef struct {
    const SchemaColumn *column;
    const Dictionary *dictionary;
    ParquetEncoding encoding;
    Cursor plain;
    RunDecoder runs;               /* dictionary indexes, or booleans */
    DeltaDecoder deltas, prefixes; /* integers or lengths; bytes shared with the last string */
    Buffer last_string;
} ValueDecoder;

/* Replaces the entries, which then borrow from the page. */
bool dictionary_load(Dictionary *dictionary, const SchemaColumn *column, const Page *page,
                     PageSource *source, Error *error);
void dictionary_free(Dictionary *dictionary);

bool values_open(ValueDecoder *decoder, const SchemaColumn *column, const Dictionary *dictionary,
                 const Page *page, Error *error);

/* Puts the next value into the row. A text is valid until the decoder or its page is used again. */
bool values_next(ValueDecoder *decoder, LogRow *row, Error *error);
void values_free(ValueDecoder *decoder);
