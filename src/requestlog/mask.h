/*
 * Replaces the names, values and hosts in rows, under a random key that goes with the mask. Equal
 * texts stay equal, different names stay different, and lengths stay as they are.
 */
#pragma once

#include "requestlog/row.h"

typedef struct Mask Mask;

/* NULL on failure. Its memory follows the distinct names. */
Mask *mask_create(Error *error);

/* Accepts NULL. */
void mask_destroy(Mask *mask);

/* The row's new texts are valid until the next call. */
void mask_row(Mask *mask, LogRow *row);
