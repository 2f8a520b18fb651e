#include "compare/page/overlay_card.h"

#include <stdlib.h>

#include "base/memory.h"
#include "compare/comparison_table.h"
#include "compare/workload_diff.h"
#include "report/html/markup.h"

#define TITLES "Result|>Rate|>p50|>p99|>p99.9|>Errors|>Iteration rate|>Iteration p99"

static const struct {
    Scope scope;
    Measure measure;
} COLUMNS[] = {{SCOPE_ALL, MEASURE_RATE},       {SCOPE_ALL, MEASURE_P50},
               {SCOPE_ALL, MEASURE_P99},        {SCOPE_ALL, MEASURE_P999},
               {SCOPE_ALL, MEASURE_ERROR_RATE}, {SCOPE_TIMINGS, MEASURE_RATE},
               {SCOPE_TIMINGS, MEASURE_P99}};

/* The file tells apart results that have one name. The caller frees it. */
static char *name_of(const SavedResult *saved)
{
    const char *name = saved->result.name;
    return name && name[0] ? memory_format("%s (%s)", name, saved->path)
                           : memory_format("%s", saved->path);
}

static void add_change(Table *table, const ComparedFigure *row)
{
    if (!row || row->verdict == VERDICT_NO_ERRORS)
        table_cell(table, "");
    else if (row->verdict == VERDICT_FEW_SAMPLES || !comparison_shows_change(row))
        table_cell(table, comparison_row_verdict(row).text);
    else
        table_toned_cell(table, comparison_row_verdict(row).tone, comparison_row_change(row).text);
}

static void add_caution(Buffer *cautions, const Comparison *comparison, const char *name)
{
    Buffer differences = {0};
    workload_diff(&differences, comparison->base.workload, comparison->changed.workload,
                  comparison->find_default);
    char *text = memory_format("The workload of %s differs from the first one's: %s.", name,
                               buffer_text(&differences));
    if (differences.size)
        html_element(cautions, "p", "caution", text);
    free(text);
    buffer_free(&differences);
}

static void add_result(Table *table, Buffer *cautions, const SavedResult *first,
                       const SavedResult *other, DefaultFinder *find_default)
{
    Comparison comparison = {.find_default = find_default};
    Error never_set; /* only a result of ClickHouse's tool can fail */
    comparison_add_run(&comparison, &comparison.base, first, &never_set);
    comparison_add_run(&comparison, &comparison.changed, other, &never_set);
    comparison_make_rows(&comparison);
    char *name = name_of(other);
    table_toned_cell(table, TONE_STRONG, name);
    for (size_t i = 0; i < COUNT_OF(COLUMNS); i++)
        add_change(table, comparison_find(&comparison, COLUMNS[i].scope, COLUMNS[i].measure));
    add_caution(cautions, &comparison, name);
    free(name);
    comparison_free(&comparison);
}

void overlay_card(Buffer *out, const SavedResults *all, DefaultFinder *find_default)
{
    Table table = table_start(TITLES);
    Buffer cautions = {0};
    for (size_t i = 1; i < all->count; i++)
        add_result(&table, &cautions, all->items, &all->items[i], find_default);
    char *first = name_of(all->items);
    buffer_printf(out, "<div class=\"card wide\"><header><h3>Change from the first result</h3>");
    html_element(out, "span", "unit", first);
    buffer_printf(out, "</header>\n");
    html_table(out, &table, all->count, false);
    buffer_append(out, buffer_bytes(&cautions));
    buffer_printf(out,
                  "<p class=\"note\">%sSingle runs cannot tell a change from noise. For that, give "
                  "keeper-bench compare three or more runs a side.</p></div>\n",
                  cautions.size ? "" : "The workloads have the same settings. ");
    free(first);
    buffer_free(&cautions);
    table_free(&table);
}
