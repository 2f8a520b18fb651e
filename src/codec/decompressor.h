/* Whole-file compression formats behind one interface. The libraries do the work. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct Decompressor Decompressor;

enum { DECOMPRESSOR_HEAD_BYTES = 16 };

/*
 * By `head`, which has that many bytes unless the content is shorter; for deflate and brotli, by
 * the suffix of `name`. NULL if the content is not compressed.
 */
Decompressor *decompressor_detect(Bytes head, const char *name);
void decompressor_free(Decompressor *decompressor);
const char *decompressor_name(const Decompressor *decompressor);

/*
 * Takes from `*input` and appends about `room_bytes` at most to `out`. Streams that follow each
 * other read as one. If it does neither, it needs more input.
 */
bool decompressor_run(Decompressor *decompressor, Bytes *input, Buffer *out, size_t room_bytes,
                      Error *error);

/* Whether the input may end here, or would be cut short. */
bool decompressor_is_between_streams(const Decompressor *decompressor);
