/* The gate of --max-regression. */
#pragma once

#include "base/path_list.h"
#include "compare/comparison.h"

typedef struct {
    double limit_percent;
    bool is_strict;   /* it is missed also if it is undecided */
    PathList reasons; /* why it failed; not yet safe to print */
    size_t unjudged;  /* gated figures that could not be held against the limit */
    PathList doubts;  /* the figures that more or longer runs would have to decide */
    bool judged_bare_change;
} Gate;

/* Nothing fails it, but the runs do not rule out a regression beyond the limit. */
static inline bool gate_is_undecided(const Gate *gate)
{
    return gate->reasons.count == 0 && gate->doubts.count > 0;
}

/* Whether the command exits with 3. */
static inline bool gate_is_missed(const Gate *gate)
{
    return gate->reasons.count > 0 || (gate->is_strict && gate_is_undecided(gate));
}

/* Why it did not pass; none if it did. */
static inline const PathList *gate_sentences(const Gate *gate)
{
    return gate_is_undecided(gate) ? &gate->doubts : &gate->reasons;
}

void gate_free(Gate *gate);

/* Takes "5" and "5%". */
bool regression_parse_limit(const char *text, double *limit_percent, Error *error);

/* Marks the gated rows. The caller frees the gate. */
Gate regression_judge(Comparison *comparison, double limit_percent, bool is_strict);

/* Whether the gate names it among its doubts. */
static inline bool regression_is_in_doubt(const ComparedFigure *row)
{
    return row->gate == GATE_UNDECIDED ||
           (row->gate == GATE_UNJUDGED && row->verdict == VERDICT_FEW_SAMPLES);
}

/* Why the row failed the gate or is in doubt; else NULL. The caller frees it. */
char *regression_explain(const ComparedFigure *row, const TimingNames *timings);
