/* A card that draws each main figure's change as a dot, and its interval as a bar. */
#pragma once

#include "compare/regression.h"

/* Nothing if no rate or percentile is on both sides. `gate` may be NULL. */
void interval_chart(Buffer *out, const Comparison *comparison, const Gate *gate);
