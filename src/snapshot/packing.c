#include "snapshot/packing.h"

#include <zstd.h>

#include "codec/compressor.h"
#include "codec/decompressor.h"
#include "codec/frame.h"

enum { STEP_BYTES = 256 << 10 };

static void replace(Buffer *content, Buffer with)
{
    buffer_free(content);
    *content = with;
}

static bool check_size(const Buffer *plain, Error *error)
{
    return plain->size <= SNAPSHOT_MAX_BYTES ||
           error_set(error, "it unpacks to more than the limit of %zu GiB",
                     SNAPSHOT_MAX_BYTES >> 30);
}

bool packing_is_zstd(Bytes content)
{
    return content.size >= 4 && load_le32(content.data) == ZSTD_MAGICNUMBER;
}

static bool run_to_end(Decompressor *decompressor, Bytes input, Buffer *plain, Error *error)
{
    size_t input_before, plain_before;
    do {
        input_before = input.size;
        plain_before = plain->size;
        if (!decompressor_run(decompressor, &input, plain, STEP_BYTES, error) ||
            !check_size(plain, error))
            return false;
    } while (input.size < input_before || plain->size > plain_before);
    return (input.size == 0 && decompressor_is_between_streams(decompressor)) ||
           error_set(error, "its %s data is cut short", decompressor_name(decompressor));
}

bool packing_unpack_stream(Buffer *content, Error *error)
{
    Decompressor *decompressor = decompressor_detect(buffer_bytes(content), "");
    if (!decompressor)
        return true;
    Buffer plain = {0};
    bool ok = run_to_end(decompressor, buffer_bytes(content), &plain, error);
    decompressor_free(decompressor);
    replace(content, plain);
    return ok;
}

bool packing_unpack_frames(Buffer *content, Error *error)
{
    Buffer plain = {0};
    bool ok = true;
    for (Bytes input = buffer_bytes(content); ok && input.size;) {
        FrameStatus status = frame_decode(&input, &plain, error);
        if (status == FRAME_INCOMPLETE)
            error_set(error, "a compressed frame is cut short");
        ok = status == FRAME_DECODED && check_size(&plain, error);
    }
    replace(content, plain);
    return ok;
}

void packing_pack_zstd(Buffer *content)
{
    Buffer packed = {0};
    compress_zstd(buffer_bytes(content), &packed); /* Keeper's payload has no checksum of its own */
    replace(content, packed);
}

void packing_pack_frames(Buffer *content)
{
    Buffer packed = {0};
    frame_encode(&packed, buffer_bytes(content));
    replace(content, packed);
}
