/* Finds, in the head of a delimited file, where the table starts and how it is written. */
#pragma once

#include "requestlog/text/record.h"

typedef enum { LAYOUT_NONE, LAYOUT_HEADER, LAYOUT_HEADERLESS, LAYOUT_PAIRS } LayoutKind;

typedef struct {
    LayoutKind kind;
    size_t title_bytes; /* before the header or first row */
    RecordSyntax syntax;
    bool may_be_resaved_tsv; /* CSV, but with what look like the escapes of TSV */
} Layout;

Layout layout_detect(Bytes head);

/* Whether the line is one like "sep=;", which is there for Excel. */
bool layout_is_separator_hint(Bytes line);
