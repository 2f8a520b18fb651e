/* What was tested, against what, and when. */
#pragma once

#include "report/html/page.h"

/* The name of a page with this result alone. It is not yet safe to print. */
void html_describe_title(Buffer *out, const Result *result);

/* A list with the load, the servers and the time of one result. */
void html_add_subject(Buffer *out, const SavedResult *saved);

/* The same for several results, as a table. */
void html_add_subjects(Buffer *out, const HtmlPage *page);
