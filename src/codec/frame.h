/*
 * ClickHouse's compressed frames: a CityHash128 checksum, a method byte, two little-endian sizes
 * and one raw LZ4 block. Snapshots may also have zstd or no compression there.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* ClickHouse cuts its own frames at this size too. */
enum { FRAME_MAX_PLAIN_BYTES = 1 << 20 };

/* Appends `plain`, which must not point into `out`, as one frame or, if it is large, several. */
void frame_encode(Buffer *out, Bytes plain);

enum { FRAME_HEAD_BYTES = 25 };

/*
 * The size of the frame that would start here, by a head of FRAME_HEAD_BYTES; 0 if none can. Only
 * its checksum tells for sure.
 */
size_t frame_claimed_bytes(const uint8_t *head);

typedef enum { FRAME_DECODED, FRAME_INCOMPLETE, FRAME_FAULT } FrameStatus;

/* If a whole frame starts `*input`, takes it from there and appends its content to `plain`. */
FrameStatus frame_decode(Bytes *input, Buffer *plain, Error *error);
