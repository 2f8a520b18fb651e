/* An entry's key may have any suffix, so `get_children` is a `get`. That deserves a warning. */
#pragma once

#include "config/tree.h"

/* Warns if the key reads as another operation than `kind`, the key that it starts with. */
void entry_name_warn_if_misleading(const ConfigNode *entry, const char *kind);
