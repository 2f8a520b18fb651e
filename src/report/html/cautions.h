/* What a reader must know before trusting a result's figures. */
#pragma once

#include "report/findings.h"

/* A paragraph with what `describe` has to say, if anything. */
void html_add_finding(Buffer *out, const Result *result, const char *classes, Finding *describe);

/* A paragraph for each cause of doubt. */
void html_add_cautions(Buffer *out, const Result *result);
bool html_has_cautions(const Result *result);
