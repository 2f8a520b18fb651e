/* A comparison for people to read. `gate` may be NULL. */
#pragma once

#include "compare/regression.h"
#include "console/terminal.h"

void comparison_as_text(Buffer *out, Terminal terminal, const Comparison *comparison,
                        const Gate *gate);

/* With the verdict first and the warnings in it, as it is read without stderr. */
void comparison_as_markdown(Buffer *out, const Comparison *comparison, const Gate *gate);
