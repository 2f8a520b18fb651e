#include "base/file.h"
#include "base/random.h"
#include "base/text.h"
#include "codec/cityhash.h"
#include "codec/frame.h"
#include "support/unit.h"

TEST(cityhash_agrees_with_clickhouses_own_routine)
{
    Buffer *file = new_buffer();
    Error error;
    assert_true(file_read(TEST_DATA "/captures/cityhash128.tsv", 1 << 20, file, &error));
    size_t vectors = 0;
    for (Bytes rest = bytes_of(buffer_text(file)); rest.size;) {
        Bytes line = text_split(&rest, '\n');
        if (line.data[0] == '#')
            continue;
        Buffer *message = new_buffer();
        for (uint64_t i = 0,
                      length = strtoull((const char *)text_split(&line, '\t').data, NULL, 10);
             i < length; i++)
            buffer_put_u8(message, (uint8_t)((i * i + 7 * i + 131) % 251));
        Hash128 hash = cityhash128(buffer_bytes(message));
        Bytes expected = from_hex(formatted("%.*s", BYTES_SHOWN(line)));
        assert_int_equal(hash.low, load_le64(expected.data));
        assert_int_equal(hash.high, load_le64(expected.data + 8));
        vectors++;
    }
    assert_int_equal(vectors, 312);
}

TEST(frames_round_trip_and_each_stands_alone)
{
    Random random = {1};
    Buffer *plain = new_buffer(), *frames = new_buffer(), *decoded = new_buffer();
    for (int round = 0; round < 300; round++) {
        /* Much the same text each time would tempt an encoder to refer to the frame before. */
        size_t size = 1 + random_below(&random, round % 100 ? 5000 : 3 * FRAME_MAX_PLAIN_BYTES);
        plain->size = frames->size = decoded->size = 0;
        random_text(&(Random){2}, buffer_extend(plain, size), size);
        memset(plain->data, 'x', random_below(&random, size));
        frame_encode(frames, buffer_bytes(plain));

        size_t count = 0;
        for (Bytes rest = buffer_bytes(frames); rest.size; count++)
            assert_int_equal(frame_decode(&rest, decoded, &(Error){""}), FRAME_DECODED);
        assert_int_equal(count, (size - 1) / FRAME_MAX_PLAIN_BYTES + 1);
        assert_true(bytes_equal(buffer_bytes(decoded), buffer_bytes(plain)));
    }
}

TEST(a_cut_frame_waits_and_no_damaged_one_decodes)
{
    Buffer *frame = new_buffer(), *decoded = new_buffer();
    frame_encode(frame, bytes_of(repeated("some text ", 20)));
    for (size_t i = 0; i < frame->size; i++) {
        assert_int_equal(frame_decode(&(Bytes){frame->data, i}, decoded, &(Error){""}),
                         FRAME_INCOMPLETE);
        frame->data[i] ^= 0x10;
        assert_int_not_equal(
            frame_decode(&(Bytes){frame->data, frame->size}, decoded, &(Error){""}), FRAME_DECODED);
        frame->data[i] ^= 0x10;
    }
    assert_int_equal(decoded->capacity, 0);
}
