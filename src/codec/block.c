#include "codec/block.h"

#include <assert.h>
#include <brotli/decode.h>
#include <lz4.h>
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

#include "base/memory.h"

static bool copy_stored(Bytes packed, uint8_t *plain, size_t plain_bytes)
{
    if (packed.size != plain_bytes)
        return false;
    memcpy(plain, packed.data, plain_bytes);
    return true;
}

static bool unpack_snappy(Bytes packed, uint8_t *plain, size_t plain_bytes)
{
    size_t made = plain_bytes;
    return snappy_uncompress((const char *)packed.data, packed.size, (char *)plain, &made) ==
               SNAPPY_OK &&
           made == plain_bytes;
}

static bool unpack_gzip(Bytes packed, uint8_t *plain, size_t plain_bytes)
{
    z_stream zlib = {.next_in = (Bytef *)packed.data,
                     .avail_in = (uInt)packed.size,
                     .next_out = plain,
                     .avail_out = (uInt)plain_bytes};
    if (inflateInit2(&zlib, MAX_WBITS + 32) != Z_OK) /* a gzip or a zlib header */
        memory_require(NULL);
    int code;
    while ((code = inflate(&zlib, Z_FINISH)) == Z_STREAM_END && zlib.avail_in)
        inflateReset(&zlib); /* another member follows */
    inflateEnd(&zlib);
    return code == Z_STREAM_END && zlib.avail_out == 0;
}

static bool unpack_brotli(Bytes packed, uint8_t *plain, size_t plain_bytes)
{
    size_t made = plain_bytes;
    return BrotliDecoderDecompress(packed.size, packed.data, &made, plain) ==
               BROTLI_DECODER_RESULT_SUCCESS &&
           made == plain_bytes;
}

static bool unpack_zstd(Bytes packed, uint8_t *plain, size_t plain_bytes)
{
    return ZSTD_decompress(plain, plain_bytes, packed.data, packed.size) == plain_bytes;
}

/* The number of bytes made, or a negative number. */
static int run_lz4(Bytes packed, uint8_t *plain, size_t room_bytes)
{
    return LZ4_decompress_safe((const char *)packed.data, (char *)plain, (int)packed.size,
                               (int)room_bytes);
}

static bool unpack_lz4(Bytes packed, uint8_t *plain, size_t plain_bytes)
{
    return run_lz4(packed, plain, plain_bytes) == (int)plain_bytes;
}

/* Each frame is its plain size, then chunks that each start with their packed size. */
static bool unpack_lz4_frames(Bytes packed, uint8_t *plain, size_t plain_bytes)
{
    Cursor cursor = {.rest = packed};
    size_t done = 0;
    while (cursor.rest.size) {
        size_t frame_end = done + (uint32_t)cursor_be32(&cursor);
        if (frame_end > plain_bytes)
            return false;
        while (done < frame_end) {
            Bytes chunk = cursor_take(&cursor, (uint32_t)cursor_be32(&cursor));
            int made = run_lz4(chunk, plain + done, frame_end - done);
            if (made <= 0)
                return false;
            done += (size_t)made;
        }
    }
    return !cursor.failed && done == plain_bytes;
}

/* Older versions of Arrow wrote a bare block under this codec's name. */
static bool unpack_hadoop_lz4(Bytes packed, uint8_t *plain, size_t plain_bytes)
{
    return unpack_lz4_frames(packed, plain, plain_bytes) || unpack_lz4(packed, plain, plain_bytes);
}

bool block_decompress(BlockCodec codec, Bytes packed, uint8_t *plain, size_t plain_bytes,
                      Error *error)
{
    assert(packed.size <= INT32_MAX && plain_bytes <= INT32_MAX);
    static const struct {
        const char *name;
        bool (*unpack)(Bytes packed, uint8_t *plain, size_t plain_bytes);
    } CODECS[] = {
        [BLOCK_STORED] = {"uncompressed", copy_stored},
        [BLOCK_SNAPPY] = {"snappy", unpack_snappy},
        [BLOCK_GZIP] = {"gzip", unpack_gzip},
        [BLOCK_BROTLI] = {"brotli", unpack_brotli},
        [BLOCK_ZSTD] = {"zstd", unpack_zstd},
        [BLOCK_LZ4] = {"lz4", unpack_lz4},
        [BLOCK_HADOOP_LZ4] = {"lz4", unpack_hadoop_lz4},
    };
    if (packed.size == 0 && plain_bytes == 0) /* some writers do not compress nothing */
        return true;
    return CODECS[codec].unpack(packed, plain, plain_bytes) ||
           error_set(error, "a block of %s data is corrupt; copy or export the file again",
                     CODECS[codec].name);
}
