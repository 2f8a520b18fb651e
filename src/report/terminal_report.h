/* The final report as aligned tables. It holds all that the plain one does. */
#pragma once

#include "console/terminal.h"
#include "result/result.h"

/* A run ends with its own error message, so only a saved result needs `with_failure`. */
void terminal_report(Buffer *out, Terminal terminal, const Result *result, bool with_failure);
