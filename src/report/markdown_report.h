/* One result as Markdown: the verdict and the main figures, with the other tables folded away. */
#pragma once

#include "result/saved_result.h"

void markdown_report(Buffer *out, const SavedResult *saved);
