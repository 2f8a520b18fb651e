#include "codec/compressor.h"

#include <bzlib.h>
#include <lz4frame.h>
#include <lzma.h>
#include <strings.h>
#include <zlib.h>
#include <zstd.h>

#include "base/memory.h"

/* With room for the worst case, only memory can run out. */
static void require(bool has_succeeded)
{
    if (!has_succeeded)
        memory_require(NULL);
}

static void compress_gzip(Bytes plain, Buffer *out)
{
    enum { GZIP_HEADER = 16, MEMORY_LEVEL = 8 };
    z_stream zlib = {.next_in = (Bytef *)plain.data, .avail_in = (uInt)plain.size};
    require(deflateInit2(&zlib, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + GZIP_HEADER,
                         MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK);
    zlib.avail_out = (uInt)deflateBound(&zlib, plain.size);
    zlib.next_out = buffer_reserve(out, zlib.avail_out);
    require(deflate(&zlib, Z_FINISH) == Z_STREAM_END);
    out->size += zlib.total_out;
    deflateEnd(&zlib);
}

void compress_zstd(Bytes plain, Buffer *out)
{
    size_t room_bytes = ZSTD_compressBound(plain.size);
    ZSTD_CCtx *context = memory_require(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t size = ZSTD_compress2(context, buffer_reserve(out, room_bytes), room_bytes, plain.data,
                                 plain.size);
    require(!ZSTD_isError(size));
    out->size += size;
    ZSTD_freeCCtx(context);
}

static void compress_xz(Bytes plain, Buffer *out)
{
    enum { QUICK_PRESET = 2 };
    size_t room_bytes = lzma_stream_buffer_bound(plain.size), size = 0;
    require(lzma_easy_buffer_encode(QUICK_PRESET, LZMA_CHECK_CRC64, NULL, plain.data, plain.size,
                                    buffer_reserve(out, room_bytes), &size, room_bytes) == LZMA_OK);
    out->size += size;
}

static void compress_bzip2(Bytes plain, Buffer *out)
{
    enum { LARGEST_BLOCKS = 9 };
    unsigned size = (unsigned)(plain.size + plain.size / 100 + 600); /* as its manual says */
    require(BZ2_bzBuffToBuffCompress((char *)buffer_reserve(out, size), &size, (char *)plain.data,
                                     (unsigned)plain.size, LARGEST_BLOCKS, 0, 0) == BZ_OK);
    out->size += size;
}

static void compress_lz4(Bytes plain, Buffer *out)
{
    size_t room_bytes = LZ4F_compressFrameBound(plain.size, NULL);
    size_t size = LZ4F_compressFrame(buffer_reserve(out, room_bytes), room_bytes, plain.data,
                                     plain.size, NULL);
    require(!LZ4F_isError(size));
    out->size += size;
}

Compressor *compressor_of_suffix(const char *suffix)
{
    static const struct {
        const char *suffix;
        Compressor *compress;
    } FORMATS[] = {{".gz", compress_gzip}, {".zst", compress_zstd},  {".zstd", compress_zstd},
                   {".xz", compress_xz},   {".bz2", compress_bzip2}, {".lz4", compress_lz4}};
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        if (strcasecmp(suffix, FORMATS[i].suffix) == 0)
            return FORMATS[i].compress;
    return NULL;
}
