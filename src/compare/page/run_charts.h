/* Charts with a dot for each run of a comparison, which show how far the runs scatter. */
#pragma once

#include "compare/comparison.h"

void run_charts(Buffer *out, const Comparison *comparison);
