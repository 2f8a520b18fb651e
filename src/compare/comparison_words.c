#include "compare/comparison_words.h"

#include <stdio.h>

enum { MAX_NAMED_FILES = 5, MAX_NAMED_CHANGES = 8 };

/* ---- The runs ---- */

static void append_service(Buffer *out, Side side)
{
    if (!side.hosts.first)
        return;
    buffer_printf(out, " against %s%s", side.hosts.first, side.hosts.varies ? " and others" : "");
    if (side.servers.first)
        buffer_printf(out, " (%s%s)", side.servers.first, side.servers.varies ? " and others" : "");
}

void comparison_describe_side(Buffer *out, const char *title, Side side)
{
    buffer_printf(out, "%s, %zu run%s", title, side.count, side.count == 1 ? "" : "s");
    append_service(out, side);
    buffer_put_u8(out, ':');
    for (size_t i = 0; i < side.count && i < MAX_NAMED_FILES; i++)
        buffer_printf(out, " %s", side.runs[i].path);
    if (side.count > MAX_NAMED_FILES)
        buffer_printf(out, " and %zu more", side.count - MAX_NAMED_FILES);
}

/* ---- Below the table ---- */

void comparison_describe_repeats(Buffer *out, const Comparison *comparison)
{
    size_t count = 0;
    for (Scope scope = 0; scope < SCOPE_COUNT; scope++)
        if (comparison->repeats_parent[scope])
            buffer_printf(out, "%s %s (as %s)",
                          count++ ? "," : "Not repeated:", scope_name(scope, NULL),
                          scope_name(scope_parent(scope), NULL));
    if (count)
        buffer_put_u8(out, '.');
}

TonedText comparison_certainty(const Comparison *comparison)
{
    if (comparison->base.count == 1 || comparison->changed.count == 1)
        return (TonedText){"With one run on a side, compare cannot tell a change from noise. "
                           "Give it three or more a side.",
                           TONE_WARNING};
    return (TonedText){"A change is noise if its interval holds 0. About one unchanged row in 20 "
                       "stands out by chance.",
                       TONE_PLAIN};
}

/* ---- The gate ---- */

typedef struct {
    const char *verdict, *in_sentence;
    Headline headline;
} GateWords;

static GateWords words_of(const Gate *gate)
{
    if (gate_is_undecided(gate))
        return (GateWords){"undecided",
                           "undecided. More runs are needed, or longer ones",
                           {"Gate undecided", TONE_WARNING}};
    return gate->reasons.count ? (GateWords){"fail", "FAILED", {"Gate failed", TONE_BAD}}
                               : (GateWords){"pass", "passed", {"Gate passed", TONE_GOOD}};
}

TonedText gate_verdict(const Gate *gate)
{
    return (TonedText){words_of(gate).verdict, words_of(gate).headline.tone};
}

void gate_describe(Buffer *out, const Gate *gate)
{
    buffer_printf(out, "Gate at %g%%: %s.", gate->limit_percent, words_of(gate).in_sentence);
    if (gate->judged_bare_change)
        buffer_printf(out, " Without an interval it judged the bare change, noise included.");
    if (gate->unjudged)
        buffer_printf(out, " It had to skip %zu of its figures.", gate->unjudged);
}

/* ---- The main figures ---- */

bool comparison_is_main_figure(const ComparedFigure *row)
{
    return comparison_row_is_among(row, ROWS_OF_CLASSES) && row->measure != MEASURE_P999;
}

/* TONE_GOOD for a main figure that is better, and TONE_BAD for one that is worse. */
static Tone direction_of(const ComparedFigure *row)
{
    return comparison_is_main_figure(row) ? comparison_row_verdict(row).tone : TONE_PLAIN;
}

typedef struct {
    size_t all, better, worse, noise;
    size_t one_sided; /* the other side made no such request */
} MainCounts;

static MainCounts count_main_figures(const Comparison *comparison)
{
    MainCounts counts = {0};
    for (size_t i = 0; i < comparison->row_count; i++) {
        const ComparedFigure *row = &comparison->rows[i];
        if (!comparison_is_main_figure(row))
            continue;
        counts.better += direction_of(row) == TONE_GOOD;
        counts.worse += direction_of(row) == TONE_BAD;
        counts.noise += row->verdict == VERDICT_NOISE;
        counts.one_sided += row->verdict == VERDICT_BASE_ONLY || row->verdict == VERDICT_NEW_ONLY;
        counts.all++;
    }
    return counts;
}

static bool has_faulty_run(Side side)
{
    for (size_t i = 0; i < side.count; i++)
        if (side.runs[i].fault)
            return true;
    return false;
}

static bool workloads_differ(const Comparison *comparison)
{
    json_object *base = comparison->base.workload, *changed = comparison->changed.workload;
    return base && changed && !json_object_equal(base, changed);
}

/* It counts figures and claims no more, as one of them may stand out by chance. */
static Headline headline_of_changes(MainCounts counts)
{
    Headline headline = {.tone = counts.worse ? TONE_BAD : TONE_GOOD};
    if (counts.better && counts.worse) {
        headline.tone = TONE_WARNING;
        snprintf(headline.text, sizeof headline.text,
                 "Worse in %zu of %zu main figures, and better in %zu", counts.worse, counts.all,
                 counts.better);
    } else {
        snprintf(headline.text, sizeof headline.text, "%s in %zu of %zu main figures",
                 counts.worse ? "Worse" : "Better", counts.worse + counts.better, counts.all);
    }
    return headline;
}

Headline comparison_headline(const Comparison *comparison, const Gate *gate)
{
    if (gate)
        return words_of(gate).headline;
    if (has_faulty_run(comparison->base) || has_faulty_run(comparison->changed))
        return (Headline){"Not all runs are sound", TONE_WARNING};
    MainCounts counts = count_main_figures(comparison);
    if (counts.one_sided || workloads_differ(comparison))
        return (Headline){"The workloads differ", TONE_WARNING};
    if (counts.better || counts.worse)
        return headline_of_changes(counts);
    return counts.noise ? (Headline){"No main figure changed beyond noise", TONE_PLAIN}
                        : (Headline){"Cannot tell a change from noise", TONE_WARNING};
}

static void append_changes(Buffer *out, const Comparison *comparison, const char *title,
                           Tone direction)
{
    size_t count = 0;
    for (const ComparedFigure *row = comparison->rows;
         row < comparison->rows + comparison->row_count; row++) {
        if (direction_of(row) != direction || count++ >= MAX_NAMED_CHANGES)
            continue;
        if (count == 1)
            buffer_printf(out, "%s%s:", out->size ? " " : "", title);
        buffer_printf(out, "%s %s %s", count > 1 ? "," : "",
                      comparison_row_name(comparison, row).text, comparison_row_change(row).text);
    }
    if (count > MAX_NAMED_CHANGES)
        buffer_printf(out, " and %zu more", count - MAX_NAMED_CHANGES);
    if (count)
        buffer_put_u8(out, '.');
}

void comparison_describe_changes(Buffer *out, const Comparison *comparison)
{
    append_changes(out, comparison, "Worse", TONE_BAD);
    append_changes(out, comparison, "Better", TONE_GOOD);
}
