/*
 * ClickHouse's two binary formats. Neither has a trailer, so a file that is cut exactly between
 * blocks (Native) or rows (RowBinaryWithNamesAndTypes) is a valid shorter one. Any other cut fails.
 */
#pragma once

#include "requestlog/reader.h"

/* One Native block is in memory at a time, and one row of the other format: see MAX_ROW_BYTES. */
enum { MAX_NATIVE_BLOCK_BYTES = 1 << 30 };

extern const LogFormat NATIVE_FORMAT, ROW_BINARY_FORMAT;
