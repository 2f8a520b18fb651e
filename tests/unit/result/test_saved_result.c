#include <math.h>

#include "base/file.h"
#include "result/json_report.h"
#include "result/saved_result.h"
#include "support/histograms.h"

static void release_saved(void *saved)
{
    saved_result_free(saved);
    free(saved);
}

static SavedResult *parsed(Bytes text)
{
    Error error;
    SavedResult *saved = unit_defer(release_saved, memory_zeroed(1, sizeof *saved));
    if (!saved_result_parse(saved, text, &error))
        fail_msg("%s", error.text);
    return saved;
}

static SavedResult *stored(const char *name)
{
    Buffer *text = new_buffer();
    assert_true(
        file_read(formatted(TEST_DATA "/results/%s.json", name), 1 << 20, text, &(Error){""}));
    return parsed(buffer_bytes(text));
}

static Bytes written(const SavedResult *saved)
{
    Buffer *text = new_buffer();
    json_report_write(text, &saved->result, json_object_get(saved->settings));
    return buffer_bytes(text);
}

/* Reals may differ in their last digits, and `later` may have more keys. */
static void assert_holds_all(json_object *later, json_object *earlier, const char *key)
{
    if (json_object_is_type(earlier, json_type_object)) {
        json_object_iter entry;
        json_object_object_foreachC(earlier, entry)
        {
            assert_holds_all(json_object_object_get(later, entry.key), entry.val, entry.key);
        }
    } else if (json_object_is_type(earlier, json_type_array)) {
        assert_int_equal(json_object_array_length(later), json_object_array_length(earlier));
        for (size_t i = 0; i < json_object_array_length(earlier); i++)
            assert_holds_all(json_object_array_get_idx(later, i),
                             json_object_array_get_idx(earlier, i), key);
    } else if (json_object_is_type(earlier, json_type_double)
                   ? fabs(json_object_get_double(later) - json_object_get_double(earlier)) >
                         1e-9 * json_object_get_double(earlier)
                   : !json_object_equal(later, earlier)) {
        fail_msg("%s was %s, and is %s", key, json_object_get_string(earlier),
                 json_object_get_string(later));
    }
}

TEST(reading_a_stored_result_loses_nothing)
{
    const char *names[] = {"v1-failover", "v1-search", "v1-replay", "v1-verify"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        SavedResult *saved = stored(names[i]);
        assert_holds_all(parsed(written(saved))->document, saved->document, "");
    }
}

TEST(a_day_of_wide_latencies_stays_under_5_mb_and_exact)
{
    SavedResult *saved = stored("v1-failover");
    Timeline *timeline = &saved->result.timeline;
    timeline_free(timeline);
    Tally second;
    tally_init(&second, 1);
    Random random = {1};
    for (int i = 0; i < 4000; i++)
        histogram_record(&tally_series(&second, 0, i % 2 ? KIND_GET : KIND_SET)->latency,
                         100 + draw_latency_us(&random) % 1000000, 1 + random_below(&random, 500));
    uint64_t each = tally_series(&second, 0, KIND_GET)->latency.total, reads = 0;
    const int64_t day_ns = 86400 * NS_PER_SECOND, step_ns = 32 * NS_PER_SECOND;
    saved->result.duration_ns = day_ns;
    for (int64_t at_ns = 0; at_ns < day_ns; at_ns += step_ns) {
        for (size_t server = 0; server < saved->result.endpoint_count; server++)
            interval_add_sample(
                timeline_at(timeline, at_ns),
                &(ServerSample){server, "follower", {1234, 0.123456789, 9999, 1e9, 1e9, 1e12}});
        timeline_record(timeline, at_ns, step_ns, &second, 123456.789);
    }
    Bytes text = written(saved);
    assert_in_range(text.size, 1000000, 5000000);
    const Timeline *again = &parsed(text)->result.timeline;
    assert_in_range(again->count, 150, 2000);
    for (size_t i = 0; i < again->count; i++)
        reads += again->items[i].classes[CLASS_READ].requests;
    assert_int_equal(reads, each * (day_ns / step_ns));
    tally_free(&second);
}
