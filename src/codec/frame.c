#include "codec/frame.h"

#include <assert.h>
#include <lz4.h>
#include <zstd.h>

#include "codec/block.h"
#include "codec/cityhash.h"

enum {
    CHECKSUM_BYTES = 16,
    HEADER_BYTES = 9,
    METHOD_STORED = 0x02,
    METHOD_LZ4 = 0x82,
    METHOD_ZSTD = 0x90,
    MAX_DECODED_BYTES = 16 * FRAME_MAX_PLAIN_BYTES,
    LZ4_MAX_RATIO = 255,
};

/* LZ4_compress_default clears a 16 KiB table on each call, which dwarfs a small packet. */
static int compress_block(Bytes plain, uint8_t *out, int capacity)
{
    static _Thread_local LZ4_stream_t stream; /* all zeroes is its initial state */
    LZ4_resetStream_fast(&stream);
    return LZ4_compress_fast_continue(&stream, (const char *)plain.data, (char *)out,
                                      (int)plain.size, capacity, 1);
}

static void encode_one(Buffer *out, Bytes plain)
{
    int capacity = LZ4_COMPRESSBOUND((int)plain.size);
    uint8_t *frame = buffer_reserve(out, CHECKSUM_BYTES + HEADER_BYTES + (size_t)capacity);
    uint8_t *header = frame + CHECKSUM_BYTES;
    size_t size = HEADER_BYTES + (size_t)compress_block(plain, header + HEADER_BYTES, capacity);
    header[0] = METHOD_LZ4;
    store_le32(header + 1, (uint32_t)size);
    store_le32(header + 5, (uint32_t)plain.size);
    Hash128 checksum = cityhash128((Bytes){header, size});
    store_le64(frame, checksum.low);
    store_le64(frame + 8, checksum.high);
    out->size += CHECKSUM_BYTES + size;
}

void frame_encode(Buffer *out, Bytes plain)
{
    assert(!buffer_holds(out, plain));
    for (; plain.size > FRAME_MAX_PLAIN_BYTES; plain = bytes_after(plain, FRAME_MAX_PLAIN_BYTES))
        encode_one(out, (Bytes){plain.data, FRAME_MAX_PLAIN_BYTES});
    encode_one(out, plain);
}

static FrameStatus fault(Error *error, const char *problem)
{
    error_set(error, "a compressed frame %s", problem);
    return FRAME_FAULT;
}

static bool sizes_are_possible(uint8_t method, size_t size, size_t plain_size)
{
    if (size < HEADER_BYTES || plain_size > MAX_DECODED_BYTES)
        return false;
    if (method == METHOD_ZSTD)
        return size - HEADER_BYTES <= ZSTD_compressBound(plain_size);
    return plain_size <= LZ4_MAX_RATIO * size &&
           size - HEADER_BYTES <= (size_t)LZ4_COMPRESSBOUND((int)plain_size);
}

static bool is_known_method(uint8_t method)
{
    return method == METHOD_LZ4 || method == METHOD_STORED || method == METHOD_ZSTD;
}

size_t frame_claimed_bytes(const uint8_t *head)
{
    const uint8_t *header = head + CHECKSUM_BYTES;
    size_t size = load_le32(header + 1), plain_size = load_le32(header + 5);
    return is_known_method(header[0]) && plain_size &&
                   sizes_are_possible(header[0], size, plain_size)
               ? CHECKSUM_BYTES + size
               : 0;
}

FrameStatus frame_decode(Bytes *input, Buffer *plain, Error *error)
{
    if (input->size < CHECKSUM_BYTES + HEADER_BYTES)
        return FRAME_INCOMPLETE;
    const uint8_t *header = input->data + CHECKSUM_BYTES;
    size_t size = load_le32(header + 1), plain_size = load_le32(header + 5);
    if (!is_known_method(header[0]))
        return fault(error, "has an unknown method");
    if (!sizes_are_possible(header[0], size, plain_size))
        return fault(error, "has an impossible length");
    if (input->size - CHECKSUM_BYTES < size)
        return FRAME_INCOMPLETE;
    Hash128 checksum = cityhash128((Bytes){header, size});
    if (checksum.low != load_le64(input->data) || checksum.high != load_le64(input->data + 8))
        return fault(error, "has a wrong checksum");

    Bytes payload = {header + HEADER_BYTES, size - HEADER_BYTES};
    BlockCodec codec = header[0] == METHOD_LZ4    ? BLOCK_LZ4
                       : header[0] == METHOD_ZSTD ? BLOCK_ZSTD
                                                  : BLOCK_STORED;
    if (!block_decompress(codec, payload, buffer_reserve(plain, plain_size), plain_size, error))
        return fault(error, "does not decompress");
    plain->size += plain_size;
    *input = bytes_after(*input, CHECKSUM_BYTES + size);
    return FRAME_DECODED;
}
