#include <locale.h>

#include "metrics/exposition.h"
#include "support/unit.h"

#define LATENCY "keeper_bench_request_duration_seconds"
#define OF_GETS "{endpoint=\"a:1\",operation=\"Get\""

static const char *page_of(const char *name, const uint64_t *latencies_us, size_t count)
{
    Figures figures = figures_make((RunDescription){.version = "1",
                                                    .name = name,
                                                    .endpoint_labels = (const char *[]){"a:1"},
                                                    .endpoint_count = 1});
    Tally tally;
    tally_init(&tally, 1);
    for (size_t i = 0; i < count; i++) {
        histogram_record(&tally_series(&tally, 0, KIND_GET)->latency, latencies_us[i], 1);
        figures_add(&figures, &tally);
        tally_clear(&tally);
    }
    Buffer *page = new_buffer();
    exposition_write(page, &figures);
    tally_free(&tally);
    figures_free(&figures);
    return buffer_text(page);
}

TEST(a_bucket_includes_its_bound_and_all_below)
{
    const uint64_t latencies_us[] = {0, 50, 51, 1000, 1001, 29000000, 3600000000};
    const char *page = page_of(NULL, latencies_us, COUNT_OF(latencies_us));
    assert_contains(page, LATENCY "_bucket" OF_GETS ",le=\"5e-05\"} 2\n");
    assert_contains(page, LATENCY "_bucket" OF_GETS ",le=\"0.0007\"} 3\n");
    assert_contains(page, LATENCY "_bucket" OF_GETS ",le=\"0.001\"} 4\n");
    assert_contains(page, LATENCY "_bucket" OF_GETS ",le=\"10\"} 5\n");
    assert_contains(page, LATENCY "_bucket" OF_GETS ",le=\"30\"} 6\n");
    assert_contains(page, LATENCY "_bucket" OF_GETS ",le=\"+Inf\"} 7\n");
    assert_contains(page, LATENCY "_sum" OF_GETS "} 3629.002102\n");
    assert_contains(page, LATENCY "_count" OF_GETS "} 7\n");
    assert_null(strstr(page, "\"Set\""));
}

TEST(no_latency_counts_below_a_bound_that_it_passed)
{
    for (size_t i = 0; i < BUCKET_BOUND_COUNT; i++) {
        uint64_t bound_us = BUCKET_BOUNDS_US[i];
        assert_true(i == 0 || bound_us > BUCKET_BOUNDS_US[i - 1]);
        const uint64_t latencies_us[] = {bound_us - bound_us / 1000, bound_us + 1};
        const char *line = formatted("le=\"%g\"} 1\n", (double)bound_us / 1e6);
        assert_contains(page_of(NULL, latencies_us, 2), line);
    }
}

TEST(a_label_is_valid_utf8_on_one_line)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    assert_contains(page_of("é\"\\\n\xff\xf4\x90\x80\x80", NULL, 0),
                    "name=\"é\\\"\\\\\\\\x0a\\\\xff\\\\xf4\\\\x90\\\\x80\\\\x80\"} 1\n");
}
