#include "base/batch_queue.h"
#include "base/random.h"
#include "support/unit.h"

/* Items are consecutive numbers, so one that is lost, repeated or out of order shows. */
typedef struct {
    uint64_t next, failing;
    bool is_out_of_order;
} Counting;

static bool count_batch(void *context, Buffer *batch, Error *error)
{
    Counting *counting = context;
    for (size_t at = 0; at < batch->size; at += 8 + load_le32(batch->data + at + 4)) {
        counting->is_out_of_order |= load_le32(batch->data + at) != counting->next;
        if (counting->next++ == counting->failing)
            return error_set(error, "item %u", load_le32(batch->data + at));
    }
    return true;
}

static bool put_item(BatchQueue *queue, uint32_t number, uint32_t padding_bytes)
{
    uint8_t *item = buffer_extend(batch_queue_batch(queue), 8 + padding_bytes);
    store_le32(item, number);
    store_le32(item + 4, padding_bytes);
    return batch_queue_pass_if_full(queue);
}

TEST(every_item_arrives_once_and_in_order_whatever_the_count_and_size)
{
    static const uint32_t COUNTS[] = {0, 1, 100, 3000};
    Random random = {1};
    for (size_t i = 0; i < COUNT_OF(COUNTS); i++) {
        Counting counting = {.failing = UINT64_MAX};
        BatchQueue *queue = batch_queue_create(count_batch, &counting);
        for (uint32_t number = 0; number < COUNTS[i]; number++)
            assert_true(
                put_item(queue, number,
                         (uint32_t)random_below(&random, number % 1000 == 999 ? 40 << 20 : 30000)));
        assert_true(batch_queue_finish(queue, &(Error){""}));
        assert_int_equal(counting.next, COUNTS[i]);
        assert_false(counting.is_out_of_order);
    }
}

TEST(a_failure_stops_the_consumer_and_soon_the_producer)
{
    enum { FAILING = 50, PADDING_BYTES = 100000, SURELY_TOLD = 1000 };
    Counting counting = {.failing = FAILING};
    BatchQueue *queue = batch_queue_create(count_batch, &counting);
    uint32_t number = 0;
    while (number < SURELY_TOLD && put_item(queue, number, PADDING_BYTES))
        number++;
    Error error = {""};
    assert_false(batch_queue_finish(queue, &error));
    assert_in_range(number, FAILING, SURELY_TOLD - 1);
    assert_int_equal(counting.next, FAILING + 1);
    assert_string_equal(error.text, "item 50");
}

TEST(a_failure_in_the_only_batch_is_told_at_the_end)
{
    Counting counting = {.failing = 0};
    BatchQueue *queue = batch_queue_create(count_batch, &counting);
    Error error = {""};
    assert_true(put_item(queue, 0, 0));
    assert_false(batch_queue_finish(queue, &error));
    assert_string_equal(error.text, "item 0");
}
