#include "base/batch_queue.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdlib.h>

#include "base/memory.h"

/* Together they let the caller go on while the consumer sorts or writes a few megabytes. */
enum { BATCH_BYTES = 512 << 10, MAX_WAITING = 32, MAX_WAITING_BYTES = MAX_WAITING * BATCH_BYTES };

struct BatchQueue {
    Buffer filling;
    bool has_thread;
    pthread_t thread;

    alignas(CACHE_LINE_BYTES) BatchConsumer *consume;
    void *context;
    Error error; /* the consumer's, until it has ended */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    Buffer waiting[MAX_WAITING]; /* a ring; the oldest stays in it while it is consumed */
    size_t passed_count, consumed_count, waiting_bytes;
    Buffer spare[MAX_WAITING]; /* a stack, so that few are ever used if the consumer keeps up */
    size_t spare_count;
    bool is_closed, has_failed;
};

BatchQueue *batch_queue_create(BatchConsumer *consume, void *context)
{
    BatchQueue *queue = memory_isolated(1, sizeof *queue);
    queue->consume = consume;
    queue->context = context;
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->changed, NULL);
    return queue;
}

Buffer *batch_queue_batch(BatchQueue *queue)
{
    return &queue->filling;
}

static void keep_for_reuse(BatchQueue *queue, Buffer batch)
{
    batch.size = 0;
    if (batch.capacity <= (size_t)4 * BATCH_BYTES && queue->spare_count < MAX_WAITING)
        queue->spare[queue->spare_count++] = batch;
    else
        buffer_free(&batch);
}

static void *consume_all(void *context)
{
    BatchQueue *queue = context;
    pthread_mutex_lock(&queue->lock);
    while (!queue->is_closed || queue->consumed_count < queue->passed_count) {
        if (queue->consumed_count == queue->passed_count) {
            pthread_cond_wait(&queue->changed, &queue->lock);
            continue;
        }
        Buffer batch = queue->waiting[queue->consumed_count % MAX_WAITING];
        size_t bytes = batch.size;
        bool has_failed = queue->has_failed;
        pthread_mutex_unlock(&queue->lock);
        has_failed = has_failed || !queue->consume(queue->context, &batch, &queue->error);
        pthread_mutex_lock(&queue->lock);
        queue->has_failed = has_failed;
        queue->consumed_count++;
        queue->waiting_bytes -= bytes;
        keep_for_reuse(queue, batch);
        pthread_cond_signal(&queue->changed);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

static bool start_thread(BatchQueue *queue)
{
    int code = pthread_create(&queue->thread, NULL, consume_all, queue);
    queue->has_thread = code == 0;
    if (code)
        queue->has_failed = !error_set(&queue->error, "cannot start a thread: %s", strerror(code));
    return queue->has_thread;
}

OFF_PATH static bool pass(BatchQueue *queue, bool is_last)
{
    if (!queue->has_thread && (queue->has_failed || !start_thread(queue))) {
        queue->filling.size = 0;
        return false;
    }
    pthread_mutex_lock(&queue->lock);
    while (queue->waiting_bytes >= MAX_WAITING_BYTES) /* each but the last has BATCH_BYTES */
        pthread_cond_wait(&queue->changed, &queue->lock);
    queue->waiting[queue->passed_count++ % MAX_WAITING] = queue->filling;
    queue->waiting_bytes += queue->filling.size;
    queue->filling = queue->spare_count ? queue->spare[--queue->spare_count] : (Buffer){0};
    queue->is_closed = is_last;
    bool has_failed = queue->has_failed;
    pthread_cond_signal(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    return !has_failed;
}

bool batch_queue_pass_if_full(BatchQueue *queue)
{
    return queue->filling.size < BATCH_BYTES || pass(queue, false);
}

bool batch_queue_finish(BatchQueue *queue, Error *error)
{
    if (queue->has_thread) {
        pass(queue, true);
        pthread_join(queue->thread, NULL);
    } else if (!queue->has_failed) {
        queue->has_failed = !queue->consume(queue->context, &queue->filling, &queue->error);
    }
    bool ok = !queue->has_failed;
    if (!ok)
        *error = queue->error;
    buffer_free(&queue->filling);
    while (queue->spare_count)
        buffer_free(&queue->spare[--queue->spare_count]);
    pthread_cond_destroy(&queue->changed);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
    return ok;
}
