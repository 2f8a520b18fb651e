/*
 * Parquet's two ways to pack integers, decoded one value at a time so that no count in the file
 * sizes anything. Malformed or exhausted input yields zeroes and fails the decoder's cursor.
 */
#pragma once

#include "base/bytes.h"

/* Bits are loaded in whole words, so this many readable bytes must follow any input. */
enum { PACKED_PADDING_BYTES = 16 };

/* Values of `width_bits` each, the lowest bit first. */
typedef struct {
    const uint8_t *data;
    size_t position_bits;
    unsigned width_bits;
    uint64_t left;
} BitRun;

/* The "RLE" encoding: runs of one value mixed with runs of packed bits. */
typedef struct {
    Cursor cursor;
    unsigned width_bits;
    BitRun run;        /* of width 0 where a value repeats */
    uint64_t repeated; /* 0 where bits are packed */
} RunDecoder;

/* DELTA_BINARY_PACKED: blocks of miniblocks of differences. */
typedef struct {
    Cursor cursor;
    uint64_t miniblock_count, miniblock_values;
    uint64_t left; /* values that follow `run` */
    Bytes widths;  /* of the block's remaining miniblocks */
    BitRun run;
    uint64_t min_delta, value;
} DeltaDecoder;

/* Bytes that follow their 32-bit length. */
static inline Bytes packed_take_sized(Cursor *cursor)
{
    Bytes length = cursor_take(cursor, 4);
    return cursor_take(cursor, length.size ? load_le32(length.data) : 0);
}

RunDecoder runs_open(Bytes input, unsigned width_bits);

/* For single bits with no run headers, as PLAIN keeps booleans. */
RunDecoder runs_open_bits(Bytes input);
uint64_t runs_next(RunDecoder *decoder);

DeltaDecoder deltas_open(Bytes input);

/* Sums wrap around, so a 32-bit value is the low half of the result. */
uint64_t deltas_next(DeltaDecoder *decoder);

/* What follows the last value. Failed if that cannot be found. */
Cursor deltas_after(DeltaDecoder decoder);
