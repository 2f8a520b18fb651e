/* A comparison as text. */
#pragma once

#include "report/regression.h"
#include "report/terminal.h"

/* `gate` may be NULL. */
void comparison_report(Buffer *out, Terminal terminal, const Comparison *comparison,
                       const Gate *gate);
