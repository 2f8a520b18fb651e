/* What casts doubt on a comparison. */
#pragma once

#include "compare/comparison.h"

/*
 * Lines that start with "Warning:" or "Note:", and are not yet safe to print. Those about the whole
 * come first, as a long list may be cut. The caller frees the list.
 */
PathList comparison_warnings(const Comparison *comparison);
