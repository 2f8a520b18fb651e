/* Copies of requests, one after another in a buffer, for another thread of this process. */
#pragma once

#include "requestlog/assembler.h"

/* Of the rows' texts it keeps `path`, `data` and `path_created`. */
void request_batch_put(Buffer *batch, const LogRequest *request);

/* The request at `*offset`, which it advances. The request points into the batch. */
LogRequest request_batch_take(Buffer *batch, size_t *offset);
