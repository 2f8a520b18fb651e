#include "requestlog/parquet/packed.h"

#include "base/memory.h"

enum { MAX_RUN_WIDTH_BITS = 32, MAX_DELTA_WIDTH_BITS = 64 };

static inline uint64_t bits_next(BitRun *run)
{
    run->left--;
    if (run->width_bits == 0)
        return 0;
    const uint8_t *at = run->data + run->position_bits / 8;
    unsigned shift = run->position_bits % 8;
    uint64_t value = load_le64(at) >> shift;
    if (shift + run->width_bits > 64)
        value |= (uint64_t)at[8] << (64 - shift);
    run->position_bits += run->width_bits;
    return value & (UINT64_MAX >> (64 - run->width_bits));
}

/* `count` is a multiple of 8. Some writers leave out the filler of the last run. */
static BitRun bits_take(Cursor *cursor, uint64_t count, unsigned width_bits)
{
    uint64_t size_bytes = count / 8 * width_bits;
    if (size_bytes > cursor->rest.size) {
        size_bytes = cursor->rest.size;
        count = size_bytes * 8 / width_bits;
    }
    return (BitRun){cursor_take(cursor, size_bytes).data, 0, width_bits, count};
}

/* Leaves a run of zeroes, so that the caller needs no check before it takes a value. */
static void fail(Cursor *cursor, BitRun *run)
{
    cursor_fail(cursor);
    *run = (BitRun){.left = UINT64_MAX};
}

RunDecoder runs_open(Bytes input, unsigned width_bits)
{
    return (RunDecoder){.cursor.rest = input, .width_bits = width_bits};
}

RunDecoder runs_open_bits(Bytes input)
{
    RunDecoder decoder = runs_open(input, 1);
    decoder.run = bits_take(&decoder.cursor, input.size * 8, 1);
    return decoder;
}

OFF_PATH static void start_run(RunDecoder *decoder)
{
    Cursor *cursor = &decoder->cursor;
    uint64_t header = cursor_leb128(cursor);
    decoder->repeated = 0;
    if (header > UINT32_MAX || decoder->width_bits > MAX_RUN_WIDTH_BITS) {
        cursor->failed = true;
    } else if (header & 1) {
        decoder->run = bits_take(cursor, (header >> 1) * 8, decoder->width_bits);
    } else {
        for (unsigned shift = 0; shift < decoder->width_bits; shift += 8)
            decoder->repeated |= (uint64_t)cursor_u8(cursor) << shift;
        decoder->run = (BitRun){.left = header >> 1};
    }
    if (cursor->failed)
        fail(cursor, &decoder->run);
}

uint64_t runs_next(RunDecoder *decoder)
{
    while (decoder->run.left == 0)
        start_run(decoder);
    return decoder->repeated | bits_next(&decoder->run);
}

DeltaDecoder deltas_open(Bytes input)
{
    DeltaDecoder decoder = {.cursor.rest = input};
    uint64_t block_values = cursor_leb128(&decoder.cursor);
    decoder.miniblock_count = cursor_leb128(&decoder.cursor);
    uint64_t count = cursor_leb128(&decoder.cursor);
    decoder.value = (uint64_t)cursor_zigzag(&decoder.cursor);
    if (decoder.miniblock_count && block_values <= UINT32_MAX)
        decoder.miniblock_values = block_values / decoder.miniblock_count;
    if (decoder.miniblock_values == 0 || decoder.miniblock_values % 8) {
        fail(&decoder.cursor, &decoder.run);
    } else if (count) {
        decoder.run.left = 1; /* the first value, as a difference of nothing */
        decoder.left = count - 1;
    }
    return decoder;
}

OFF_PATH static void start_miniblock(DeltaDecoder *decoder)
{
    Cursor *cursor = &decoder->cursor;
    if (decoder->widths.size == 0) {
        decoder->min_delta = (uint64_t)cursor_zigzag(cursor);
        decoder->widths = cursor_take(cursor, decoder->miniblock_count);
    }
    if (cursor->failed || decoder->left == 0 || decoder->widths.data[0] > MAX_DELTA_WIDTH_BITS) {
        fail(cursor, &decoder->run);
        return;
    }
    decoder->run = bits_take(cursor, decoder->miniblock_values, decoder->widths.data[0]);
    decoder->widths = bytes_after(decoder->widths, 1);
    if (decoder->run.left > decoder->left)
        decoder->run.left = decoder->left;
    decoder->left -= decoder->run.left;
    if (decoder->run.left == 0 || (decoder->left && decoder->run.left < decoder->miniblock_values))
        fail(cursor, &decoder->run);
}

uint64_t deltas_next(DeltaDecoder *decoder)
{
    if (decoder->run.left == 0)
        start_miniblock(decoder);
    return decoder->value += decoder->min_delta + bits_next(&decoder->run);
}

Cursor deltas_after(DeltaDecoder decoder)
{
    while (decoder.left && !decoder.cursor.failed)
        start_miniblock(&decoder);
    return decoder.cursor;
}
