/* The final report as aligned tables. It holds all that the plain one does. */
#pragma once

#include "report/terminal.h"
#include "stats/result.h"

/* A run has named its servers already, so only a saved result needs `with_servers`. */
void terminal_report(Buffer *out, Terminal terminal, const Result *result, bool with_servers);
