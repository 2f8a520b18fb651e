#include "codec/decompressor.h"

#include <brotli/decode.h>
#include <bzlib.h>
#include <lz4frame.h>
#include <lzma.h>
#include <snappy-c.h>
#include <stdlib.h>
#include <strings.h>
#include <zlib.h>
#include <zstd.h>

#include "base/file.h"
#include "base/memory.h"

enum { MAX_WINDOW_BITS = 30, MAX_SNAPPY_BLOCK_BYTES = 64 << 20, MAX_DECODE_BYTES = 1 << 30 };

typedef enum { DECODE_CONTINUES, DECODE_ENDED_STREAM, DECODE_CORRUPT } DecodeStatus;

/* What is left of both buffers, in the form that most of the libraries keep it. */
typedef struct {
    const uint8_t *in;
    size_t in_left;
    uint8_t *out;
    size_t out_left;
} Buffers;

/* Hadoop's layout: a block's plain size, then chunks that each start with their packed size. */
typedef struct {
    size_t block_left;
    Buffer plain;
    size_t plain_taken;
} SnappyState;

typedef union {
    z_stream zlib;
    bz_stream bzip2;
    lzma_stream xz;
    ZSTD_DCtx *zstd;
    LZ4F_dctx *lz4;
    BrotliDecoderState *brotli;
    SnappyState snappy;
} State;

typedef struct {
    const char *name;
    bool (*begin)(State *state);
    DecodeStatus (*decode)(State *state, Buffers *buffers);
    void (*end)(State *state);
} Format;

struct Decompressor {
    const Format *format;
    bool in_stream;
    State state;
};

static void advance(Buffers *buffers, size_t taken, size_t made)
{
    *buffers = (Buffers){buffers->in + taken, buffers->in_left - taken, buffers->out + made,
                         buffers->out_left - made};
}

static DecodeStatus decode_status(bool ended, bool is_sound)
{
    if (ended)
        return DECODE_ENDED_STREAM;
    return is_sound ? DECODE_CONTINUES : DECODE_CORRUPT;
}

static bool zlib_begin(State *state)
{
    return inflateInit2(&state->zlib, MAX_WBITS + 32) == Z_OK; /* a gzip or a zlib header */
}

static DecodeStatus zlib_decode(State *state, Buffers *buffers)
{
    z_stream *zlib = &state->zlib;
    zlib->next_in = (Bytef *)buffers->in;
    zlib->avail_in = (uInt)buffers->in_left;
    zlib->next_out = buffers->out;
    zlib->avail_out = (uInt)buffers->out_left;
    int code = inflate(zlib, Z_NO_FLUSH);
    *buffers = (Buffers){zlib->next_in, zlib->avail_in, zlib->next_out, zlib->avail_out};
    return decode_status(code == Z_STREAM_END, code == Z_OK || code == Z_BUF_ERROR);
}

static void zlib_end(State *state)
{
    inflateEnd(&state->zlib);
}

static bool bzip2_begin(State *state)
{
    return BZ2_bzDecompressInit(&state->bzip2, 0, 0) == BZ_OK;
}

static DecodeStatus bzip2_decode(State *state, Buffers *buffers)
{
    bz_stream *bzip2 = &state->bzip2;
    bzip2->next_in = (char *)buffers->in;
    bzip2->avail_in = (unsigned)buffers->in_left;
    bzip2->next_out = (char *)buffers->out;
    bzip2->avail_out = (unsigned)buffers->out_left;
    int code = BZ2_bzDecompress(bzip2);
    advance(buffers, buffers->in_left - bzip2->avail_in, buffers->out_left - bzip2->avail_out);
    return decode_status(code == BZ_STREAM_END, code == BZ_OK);
}

static void bzip2_end(State *state)
{
    BZ2_bzDecompressEnd(&state->bzip2);
}

static bool xz_begin(State *state)
{
    return lzma_auto_decoder(&state->xz, UINT64_C(1) << MAX_WINDOW_BITS, 0) == LZMA_OK;
}

static DecodeStatus xz_decode(State *state, Buffers *buffers)
{
    lzma_stream *xz = &state->xz;
    xz->next_in = buffers->in;
    xz->avail_in = buffers->in_left;
    xz->next_out = buffers->out;
    xz->avail_out = buffers->out_left;
    lzma_ret code = lzma_code(xz, LZMA_RUN);
    *buffers = (Buffers){xz->next_in, xz->avail_in, xz->next_out, xz->avail_out};
    return decode_status(code == LZMA_STREAM_END, code == LZMA_OK || code == LZMA_BUF_ERROR);
}

static void xz_end(State *state)
{
    lzma_end(&state->xz);
}

static bool zstd_begin(State *state)
{
    state->zstd = ZSTD_createDCtx();
    return state->zstd &&
           !ZSTD_isError(ZSTD_DCtx_setParameter(state->zstd, ZSTD_d_windowLogMax, MAX_WINDOW_BITS));
}

static DecodeStatus zstd_decode(State *state, Buffers *buffers)
{
    ZSTD_inBuffer in = {buffers->in, buffers->in_left, 0};
    ZSTD_outBuffer out = {buffers->out, buffers->out_left, 0};
    size_t code = ZSTD_decompressStream(state->zstd, &out, &in);
    advance(buffers, in.pos, out.pos);
    return decode_status(code == 0, !ZSTD_isError(code));
}

static void zstd_end(State *state)
{
    ZSTD_freeDCtx(state->zstd);
}

static bool lz4_begin(State *state)
{
    return !LZ4F_isError(LZ4F_createDecompressionContext(&state->lz4, LZ4F_VERSION));
}

static DecodeStatus lz4_decode(State *state, Buffers *buffers)
{
    size_t taken = buffers->in_left, made = buffers->out_left;
    size_t code = LZ4F_decompress(state->lz4, buffers->out, &made, buffers->in, &taken, NULL);
    advance(buffers, taken, made);
    return decode_status(code == 0, !LZ4F_isError(code));
}

static void lz4_end(State *state)
{
    LZ4F_freeDecompressionContext(state->lz4);
}

static bool brotli_begin(State *state)
{
    return (state->brotli = BrotliDecoderCreateInstance(NULL, NULL, NULL)) != NULL;
}

static DecodeStatus brotli_decode(State *state, Buffers *buffers)
{
    BrotliDecoderResult code = BrotliDecoderDecompressStream(
        state->brotli, &buffers->in_left, &buffers->in, &buffers->out_left, &buffers->out, NULL);
    return decode_status(code == BROTLI_DECODER_RESULT_SUCCESS,
                         code != BROTLI_DECODER_RESULT_ERROR);
}

static void brotli_end(State *state)
{
    BrotliDecoderDestroyInstance(state->brotli);
}

static bool snappy_begin(State *state)
{
    state->snappy = (SnappyState){0};
    return true;
}

/* Leaves the input alone until it holds a whole chunk. */
static DecodeStatus snappy_read_chunk(SnappyState *snappy, Buffers *buffers)
{
    Cursor cursor = {.rest = {buffers->in, buffers->in_left}};
    size_t block_left = snappy->block_left ? snappy->block_left : (uint32_t)cursor_be32(&cursor);
    size_t packed_bytes = block_left ? (uint32_t)cursor_be32(&cursor) : 0, plain_bytes = 0;
    if (packed_bytes > MAX_SNAPPY_BLOCK_BYTES)
        return DECODE_CORRUPT;
    const char *packed = (const char *)cursor_take(&cursor, packed_bytes).data;
    if (cursor.failed)
        return DECODE_CONTINUES;
    if (block_left &&
        (snappy_uncompressed_length(packed, packed_bytes, &plain_bytes) != SNAPPY_OK ||
         plain_bytes > block_left || plain_bytes > MAX_SNAPPY_BLOCK_BYTES ||
         snappy_uncompress(packed, packed_bytes,
                           (char *)buffer_reserve(&snappy->plain, plain_bytes),
                           &plain_bytes) != SNAPPY_OK))
        return DECODE_CORRUPT;
    snappy->plain.size = plain_bytes;
    snappy->block_left = block_left - plain_bytes;
    advance(buffers, buffers->in_left - cursor.rest.size, 0);
    return block_left ? DECODE_CONTINUES : DECODE_ENDED_STREAM;
}

static DecodeStatus snappy_decode(State *state, Buffers *buffers)
{
    SnappyState *snappy = &state->snappy;
    if (snappy->plain_taken == snappy->plain.size) {
        snappy->plain_taken = snappy->plain.size = 0;
        return snappy_read_chunk(snappy, buffers);
    }
    size_t count = snappy->plain.size - snappy->plain_taken;
    count = count < buffers->out_left ? count : buffers->out_left;
    memcpy(buffers->out, snappy->plain.data + snappy->plain_taken, count);
    snappy->plain_taken += count;
    advance(buffers, 0, count);
    return decode_status(snappy->plain_taken == snappy->plain.size && snappy->block_left == 0,
                         true);
}

static void snappy_end(State *state)
{
    buffer_free(&state->snappy.plain);
}

static const Format GZIP = {"gzip", zlib_begin, zlib_decode, zlib_end};
static const Format DEFLATE = {"deflate", zlib_begin, zlib_decode, zlib_end};
static const Format BZIP2 = {"bzip2", bzip2_begin, bzip2_decode, bzip2_end};
static const Format XZ = {"xz", xz_begin, xz_decode, xz_end};
static const Format ZSTD = {"zstd", zstd_begin, zstd_decode, zstd_end};
static const Format LZ4 = {"lz4", lz4_begin, lz4_decode, lz4_end};
static const Format BROTLI = {"brotli", brotli_begin, brotli_decode, brotli_end};
static const Format SNAPPY = {"snappy", snappy_begin, snappy_decode, snappy_end};

/* It has no magic number, but its first three sizes must agree, as those of no text do. */
static bool looks_like_snappy(Bytes head)
{
    Cursor cursor = {.rest = head};
    size_t block_bytes = (uint32_t)cursor_be32(&cursor);
    size_t packed_bytes = (uint32_t)cursor_be32(&cursor), plain_bytes = cursor_leb128(&cursor);
    return !cursor.failed && block_bytes <= MAX_SNAPPY_BLOCK_BYTES && plain_bytes &&
           plain_bytes <= block_bytes && packed_bytes &&
           packed_bytes <= snappy_max_compressed_length(plain_bytes);
}

static const Format *detect(Bytes head, const char *name)
{
    typedef struct {
        const char *mark;
        const Format *format;
    } Sign;
    /* pzstd starts with a skippable frame. "x.parquet.snappy" often means only its pages. */
    static const Sign MAGIC[] = {{"\x1f\x8b\x08", &GZIP},
                                 {"\x28\xb5\x2f\xfd", &ZSTD},
                                 {"\x50\x2a\x4d\x18", &ZSTD},
                                 {"\xfd\x37zXZ", &XZ},
                                 {"BZh", &BZIP2},
                                 {"\x04\x22\x4d\x18", &LZ4},
                                 {"PAR1", NULL}};
    static const Sign SUFFIXES[] = {{".deflate", &DEFLATE},
                                    {".br", &BROTLI},
                                    {".brotli", &BROTLI},
                                    {".snappy", &SNAPPY},
                                    {".lzma", &XZ}};
    for (size_t i = 0; i < COUNT_OF(MAGIC); i++)
        if (bytes_start_with(head, bytes_of(MAGIC[i].mark)))
            return MAGIC[i].format;
    for (size_t i = 0; i < COUNT_OF(SUFFIXES); i++)
        if (strcasecmp(file_extension(name), SUFFIXES[i].mark) == 0)
            return SUFFIXES[i].format;
    return looks_like_snappy(head) ? &SNAPPY : NULL;
}

Decompressor *decompressor_detect(Bytes head, const char *name)
{
    const Format *format = detect(head, name);
    if (!format)
        return NULL;
    Decompressor *decompressor = memory_zeroed(1, sizeof *decompressor);
    decompressor->format = format;
    return decompressor;
}

void decompressor_free(Decompressor *decompressor)
{
    if (decompressor && decompressor->in_stream)
        decompressor->format->end(&decompressor->state);
    free(decompressor);
}

const char *decompressor_name(const Decompressor *decompressor)
{
    return decompressor->format->name;
}

bool decompressor_is_between_streams(const Decompressor *decompressor)
{
    return !decompressor->in_stream;
}

bool decompressor_run(Decompressor *decompressor, Bytes *input, Buffer *out, size_t room_bytes,
                      Error *error)
{
    const Format *format = decompressor->format;
    if (!decompressor->in_stream) {
        if (input->size == 0)
            return true;
        memset(&decompressor->state, 0, sizeof decompressor->state);
        if (!format->begin(&decompressor->state))
            memory_require(NULL);
        decompressor->in_stream = true;
    }
    size_t offered = input->size < MAX_DECODE_BYTES ? input->size : MAX_DECODE_BYTES;
    Buffers buffers = {input->data, offered, buffer_reserve(out, room_bytes), room_bytes};
    DecodeStatus status = format->decode(&decompressor->state, &buffers);
    if (status == DECODE_CORRUPT)
        return error_set(error, "the %s data is corrupt; copy or export the file again",
                         format->name);
    *input = bytes_after(*input, offered - buffers.in_left);
    out->size += room_bytes - buffers.out_left;
    if (status == DECODE_ENDED_STREAM) {
        format->end(&decompressor->state);
        decompressor->in_stream = false;
    }
    return true;
}
