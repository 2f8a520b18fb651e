#include <stdio.h>

#include "base/random.h"
#include "base/sorter.h"
#include "support/unit.h"

enum { MAX_RECORDS = 400, LARGE_BYTES = 100000 };

/* A record is a stretch of `noise`, so that no two that are not empty are likely to be equal. */
typedef struct {
    SortKey key;
    Bytes content;
} Record;

static uint8_t noise[2 * LARGE_BYTES];

static void destroy(void *sorter)
{
    sorter_destroy(sorter);
}

/* Few values make equal keys common, and the extremes catch a comparison by subtraction. */
static Record random_record(Random *random)
{
    static const int64_t VALUES[] = {INT64_MIN, 0, INT64_MAX};
    Record record;
    for (size_t i = 0; i < COUNT_OF(record.key.parts); i++)
        record.key.parts[i] = VALUES[random_below(random, COUNT_OF(VALUES))];
    size_t size = random_below(random, random_chance(random, 0.01) ? LARGE_BYTES : 12);
    record.content = (Bytes){noise + random_below(random, LARGE_BYTES), size};
    return record;
}

static bool is_before(const SortKey *a, const SortKey *b)
{
    size_t i = 0;
    while (i + 1 < COUNT_OF(a->parts) && a->parts[i] == b->parts[i])
        i++;
    return a->parts[i] < b->parts[i];
}

/* The model: a stable insertion sort. */
static void insert(Record *sorted, size_t count, Record record)
{
    for (; count && is_before(&record.key, &sorted[count - 1].key); count--)
        sorted[count] = sorted[count - 1];
    sorted[count] = record;
}

static void add(Sorter *sorter, Record record)
{
    assert_true(sorter_add(sorter, record.key, record.content, &(Error){""}));
}

static void assert_pass_starts_with(Sorter *sorter, const Record *sorted, size_t count)
{
    assert_true(sorter_rewind(sorter, &(Error){""}));
    for (size_t i = 0; i < count; i++) {
        Record got;
        assert_int_equal(sorter_next(sorter, &got.key, &got.content, &(Error){""}), READ_OK);
        assert_memory_equal(&got.key, &sorted[i].key, sizeof got.key);
        assert_true(bytes_equal(got.content, sorted[i].content));
    }
}

static void assert_ended(Sorter *sorter)
{
    Record got;
    assert_int_equal(sorter_next(sorter, &got.key, &got.content, &(Error){""}), READ_END);
}

static void check_passes(Sorter *sorter, const Record *sorted, size_t count)
{
    assert_pass_starts_with(sorter, sorted, count / 2);
    for (int pass = 0; pass < 2; pass++) {
        assert_pass_starts_with(sorter, sorted, count);
        assert_ended(sorter);
        assert_ended(sorter);
    }
}

TEST(every_pass_is_a_stable_sort_whatever_the_memory_limit)
{
    static const size_t LIMITS[] = {1, 100, 1000, 10000, SORTER_MEMORY_BYTES};
    Random random = {1};
    random_text(&random, noise, sizeof noise);
    for (size_t trial = 0; trial < 200; trial++) {
        size_t limit = LIMITS[trial % COUNT_OF(LIMITS)];
        size_t count = trial < 20 ? trial / COUNT_OF(LIMITS) : random_below(&random, MAX_RECORDS);
        Record sorted[MAX_RECORDS];
        Sorter *sorter = unit_defer(destroy, sorter_create(limit));
        for (size_t i = 0; i < count; i++) {
            Record record = random_record(&random);
            add(sorter, record);
            insert(sorted, i, record);
        }
        check_passes(sorter, sorted, count);

        Sorter *already_sorted = unit_defer(destroy, sorter_create(limit));
        for (size_t i = 0; i < count; i++)
            add(already_sorted, sorted[i]);
        check_passes(already_sorted, sorted, count);
    }
}

TEST(only_records_past_the_limit_need_a_temporary_file)
{
    Sorter *sorter = unit_defer(destroy, sorter_create(1000));
    Error error = {""};
    const char *folder = formatted("%s", getenv("TMPDIR") ? getenv("TMPDIR") : P_tmpdir);
    setenv("TMPDIR", "absent", 1);
    bool took_small = sorter_add(sorter, (SortKey){{1}}, (Bytes){noise, 10}, &error);
    bool took_large = sorter_add(sorter, (SortKey){{2}}, (Bytes){noise, 1000}, &error);
    setenv("TMPDIR", folder, 1);
    assert_true(took_small);
    assert_false(took_large);
    assert_contains(error.text, "absent");
}
