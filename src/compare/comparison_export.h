/* A comparison for programs to read. `gate` may be NULL. */
#pragma once

#include "compare/regression.h"

/* A row for each figure. */
void comparison_as_csv(Buffer *out, const Comparison *comparison, const Gate *gate);

/* The gate and each of its figures as test cases. One fails just if the gate is missed. */
void comparison_as_junit(Buffer *out, const Comparison *comparison, const Gate *gate);
