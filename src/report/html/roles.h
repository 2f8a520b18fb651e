/* A lane for each server, with the role that it had at each time. */
#pragma once

#include "report/html/page.h"

/* A card for result `index`, with a lane for each of these endpoints of it. */
void html_add_roles(Buffer *out, const HtmlPage *page, size_t index, const size_t *endpoints,
                    size_t count);
