/* What --verify found, in the words and tables that all reports share. */
#pragma once

#include "console/table.h"
#include "result/result.h"

Tone verification_report_tone(const Verification *verification);

/* These append sentences without a newline, which are not yet safe to print. */
void verification_report_verdict(Buffer *out, const Result *result); /* nothing without --verify */
void verification_report_coverage(Buffer *out, const Verification *verification);
void verification_report_heading(Buffer *out, const ViolationExample *example);

Table verification_report_checks(const Verification *verification, bool with_promises);
Table verification_report_proof(const ViolationExample *example);

/* All of it as text, with the verdict last. Nothing without --verify. */
void verification_report_text(Buffer *out, Terminal terminal, const Result *result);
