/* Numbers as people type them, with a unit: 5k, 4KiB, 500ms, 1h30m. */
#pragma once

#include <stdbool.h>

/* Each has a unit of its own, in which a value is returned. */
typedef enum {
    QUANTITY_COUNT,   /* k, M, G */
    QUANTITY_BYTES,   /* those, and B, kB, KiB and so on */
    QUANTITY_RATE,    /* as a count, and may end with /s */
    QUANTITY_FACTOR,  /* x */
    QUANTITY_SECONDS, /* us, ms, s, m, h, d, which may be joined */
    QUANTITY_MILLISECONDS,
    QUANTITY_MIB,
} Quantity;

/* False unless the text is a decimal number, not negative, with a unit of this quantity. */
bool quantity_parse(const char *text, Quantity quantity, double *value);

/* Such as "100, 5k or 1.5M", for a message. */
const char *quantity_examples(Quantity quantity);
