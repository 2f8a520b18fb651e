/* The cards with which the page of a comparison opens, as the markup of a PageOpening. */
#pragma once

#include "compare/regression.h"

/* `gate` may be NULL. `shown` are the results that the rest of the page is about. */
void comparison_cards(Buffer *out, const Comparison *comparison, const Gate *gate,
                      const SavedResults *shown);
