/* How a run ended, in the word or two that every format has for it. */
#pragma once

#include "base/path_list.h"
#include "console/terminal.h"
#include "result/result.h"

typedef struct {
    Tone tone;
    const char *word;
} RunVerdict;

/* A signal is the usual end of a verification without a load. */
static inline bool run_was_cut_short(const Result *result)
{
    return result->status == RUN_INTERRUPTED && !result->verification.is_alone;
}

/* Only a threshold or a verification can be passed: a run without one has merely ended. */
RunVerdict run_verdict_of(const Result *result);

/*
 * Adds sentences, not yet safe to print: why the run has that verdict, and then what casts doubt on
 * its figures. Each comes after `prefix`.
 */
void run_verdict_explain(PathList *sentences, const char *prefix, const Result *result);
