/*
 * Hands batches of bytes to a second thread, which consumes them in order while the caller fills
 * the next. Work that fits in one batch starts no thread.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct BatchQueue BatchQueue;

/* It may overwrite the batch. After it has failed it is not called again. */
typedef bool BatchConsumer(void *context, Buffer *batch, Error *error);

/* Until batch_queue_finish, the caller must leave alone all that `consume` touches. */
BatchQueue *batch_queue_create(BatchConsumer *consume, void *context);

/* The batch to append whole items to. It starts on a boundary that suits any type. */
Buffer *batch_queue_batch(BatchQueue *queue);

/* Call after each item. It waits while the consumer is far behind. False once that has failed. */
bool batch_queue_pass_if_full(BatchQueue *queue);

/* Waits until all is consumed, and frees the queue. It sets `error` only if it fails. */
bool batch_queue_finish(BatchQueue *queue, Error *error);
