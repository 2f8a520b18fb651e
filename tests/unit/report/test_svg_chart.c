#include "report/html/svg_chart.h"
#include "support/unit.h"

static const char *scatter_over_categories(void)
{
    static const char *const LABELS[] = {"<b>", "2", "4", "unused"};
    Chart chart = {.title = "Rate",
                   .unit = "",
                   .classes = "wide",
                   .x_kind = AXIS_CATEGORY,
                   .y_kind = AXIS_COUNT,
                   .categories = {"a&b", LABELS, COUNT_OF(LABELS)}};
    ChartLine *runs = chart_add_line(&chart, "Runs", "", "c0", SHAPE_SCATTER);
    chart_add_point(runs, (ChartPoint){.x = 0, .y = 1});
    chart_add_point(runs, (ChartPoint){.x = 0, .y = 3});
    chart_add_point(runs, (ChartPoint){.x = 2.2, .y = 4});
    Buffer *out = new_buffer();
    chart_finish(out, &chart, 1);
    return buffer_text(out);
}

TEST(a_scatter_has_a_dot_for_each_point_and_no_line)
{
    const char *figure = scatter_over_categories();
    assert_contains(figure, "cx=\"12.50%\" cy=\"75.00%\"");
    assert_contains(figure, "cx=\"12.50%\" cy=\"25.00%\"");
    assert_contains(figure, "cx=\"67.50%\" cy=\"0.00%\"");
    assert_null(strstr(figure, "<path"));
}

TEST(categories_are_named_as_text_on_the_axis_and_on_hover)
{
    const char *figure = scatter_over_categories();
    assert_contains(figure, "<li>&#60;b&#62;</li><li>2</li><li>4</li><li>unused</li>");
    assert_contains(figure, "a&#38;b");
    assert_contains(figure, "<title>&#60;b&#62;\nRuns\t1\nRuns\t3</title>");
    assert_contains(figure, "<title>4\nRuns\t4</title>");
}
