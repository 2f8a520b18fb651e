/* The compression around a snapshot. Each function replaces the content of its buffer. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* The limit on a snapshot, compressed or not. It is held in memory whole. */
#define SNAPSHOT_MAX_BYTES ((size_t)4 << 30)

bool packing_is_zstd(Bytes content);

/* Content that has no known magic number stays as it is. */
bool packing_unpack_stream(Buffer *content, Error *error);
bool packing_unpack_frames(Buffer *content, Error *error);

void packing_pack_zstd(Buffer *content);
void packing_pack_frames(Buffer *content);
