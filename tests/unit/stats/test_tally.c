#include "stats/tally.h"
#include "support/unit.h"

static void release_tally(void *tally)
{
    tally_free(tally);
    free(tally);
}

/* Two endpoints. Each count is a power of ten, so a sum shows which series went into it. */
static Tally *sample_tally(void)
{
    Tally *tally = unit_defer(release_tally, memory_zeroed(1, sizeof *tally));
    tally_init(tally, 2);
    histogram_record(&tally_series(tally, 0, KIND_GET)->latency, 5, 1);
    histogram_record(&tally_series(tally, 1, KIND_MULTI_READ)->latency, 5, 10);
    histogram_record(&tally_series(tally, 1, KIND_MULTI)->latency, 5, 100);
    tally_count_error(tally, 1, KIND_SET, ZOPERATIONTIMEOUT);
    tally_count_error(tally, 1, KIND_SET, -12345);
    return tally;
}

static uint64_t successes(const Tally *tally, unsigned kinds, size_t endpoint)
{
    Series series = tally_select(tally, kinds, endpoint);
    uint64_t total = series.latency.total;
    series_free(&series);
    return total;
}

TEST(selections_split_the_successes_by_kind_and_endpoint)
{
    const Tally *tally = sample_tally();
    assert_int_equal(successes(tally, READ_KINDS, ALL_ENDPOINTS), 11);
    assert_int_equal(successes(tally, WRITE_KINDS, ALL_ENDPOINTS), 100);
    assert_int_equal(successes(tally, ALL_KINDS, 1), 110);
}

TEST(tallies_add_up_and_a_cleared_one_adds_nothing)
{
    Tally *sum = sample_tally(), *part = sample_tally();
    tally_add(sum, part);
    tally_clear(part);
    tally_add(sum, part);
    assert_int_equal(successes(sum, ALL_KINDS, ALL_ENDPOINTS), 222);
    assert_int_equal(tally_series(sum, 1, KIND_SET)->errors, 4);
    assert_int_equal(tally_series(sum, 1, KIND_SET)->timeouts, 2);
    assert_int_equal(sum->errors_by_code[ERROR_CODE_COUNT - 1], 2);
}
