#include "codec/stream.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

enum { STEP_BYTES = 256 << 10 };

static bool read_some(Stream *stream, Buffer *into, Error *error)
{
    ssize_t count;
    do
        count = read(stream->fd, buffer_reserve(into, STEP_BYTES), STEP_BYTES);
    while (count < 0 && errno == EINTR);
    if (count < 0)
        return error_set(error, "cannot read: %s", strerror(errno));
    into->size += (size_t)count;
    stream->bytes_read += (size_t)count;
    stream->file_ended = count == 0;
    return true;
}

static void pad(Stream *stream)
{
    memset(buffer_reserve(&stream->plain, STREAM_PADDING_BYTES), 0, STREAM_PADDING_BYTES);
}

bool stream_open_fd(Stream *stream, int fd, const char *name, Error *error)
{
    *stream = (Stream){.fd = fd};
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && lseek(fd, 0, SEEK_CUR) == 0)
        stream->file_bytes = (uint64_t)status.st_size;
    while (stream->plain.size < DECOMPRESSOR_HEAD_BYTES && !stream->file_ended)
        if (!read_some(stream, &stream->plain, error))
            return false;
    stream->decompressor = decompressor_detect(buffer_bytes(&stream->plain), name);
    if (stream->decompressor) {
        stream->packed = stream->plain;
        stream->plain = (Buffer){0};
    }
    stream->ended = stream->file_ended && !stream->decompressor;
    pad(stream);
    return true;
}

bool stream_open(Stream *stream, const char *path, Error *error)
{
    *stream = (Stream){.fd = -1};
    int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : open(path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? error_set(error, "cannot read: %s", strerror(errno))
                  : stream_open_fd(stream, fd, path, error);
}

void stream_open_bytes(Stream *stream, Bytes content)
{
    *stream = (Stream){.fd = -1, .ended = true, .file_ended = true};
    buffer_append(&stream->plain, content);
    pad(stream);
}

void stream_close(Stream *stream)
{
    if (stream->fd >= 0)
        close(stream->fd);
    decompressor_free(stream->decompressor);
    buffer_free(&stream->plain);
    buffer_free(&stream->packed);
    *stream = (Stream){.fd = -1};
}

static bool decompress_some(Stream *stream, Error *error)
{
    Bytes input = bytes_after(buffer_bytes(&stream->packed), stream->packed_consumed);
    size_t input_before = input.size, plain_before = stream->plain.size;
    if (!decompressor_run(stream->decompressor, &input, &stream->plain, STEP_BYTES, error))
        return false;
    stream->packed_consumed += input_before - input.size;
    if (input.size < input_before || stream->plain.size > plain_before)
        return true;
    if (!stream->file_ended) {
        buffer_drop_front(&stream->packed, stream->packed_consumed);
        stream->packed_consumed = 0;
        return read_some(stream, &stream->packed, error);
    }
    stream->ended = input.size == 0 && decompressor_is_between_streams(stream->decompressor);
    return stream->ended ||
           error_set(error, "the %s data is cut short; copy or export the file again",
                     decompressor_name(stream->decompressor));
}

bool stream_fill(Stream *stream, size_t min_bytes, Error *error)
{
    if (stream->ended || stream_window(stream).size >= min_bytes)
        return true;
    buffer_drop_front(&stream->plain, stream->consumed);
    stream->consumed = 0;
    bool ok = true;
    while (ok && !stream->ended && stream->plain.size < min_bytes) {
        ok = stream->decompressor ? decompress_some(stream, error)
                                  : read_some(stream, &stream->plain, error);
        stream->ended |= stream->file_ended && !stream->decompressor;
    }
    pad(stream);
    return ok;
}

int stream_as_file(Stream *stream, uint64_t *size_bytes, Error *error)
{
    assert(stream->consumed == 0);
    if (stream->file_bytes && !stream->decompressor) {
        *size_bytes = stream->file_bytes;
        stream->consumed = stream->plain.size;
        stream->ended = true;
        int fd = stream->fd;
        stream->fd = -1;
        return fd;
    }
    int fd = file_open_temporary(error);
    for (*size_bytes = 0; fd >= 0 && !(stream->ended && stream_window(stream).size == 0);) {
        if (!stream_fill(stream, STEP_BYTES, error) ||
            !file_write_temporary(fd, stream_window(stream), error)) {
            close(fd);
            return -1;
        }
        *size_bytes += stream_window(stream).size;
        stream_consume(stream, stream_window(stream).size);
    }
    return fd;
}

double stream_progress(const Stream *stream)
{
    return stream->file_bytes ? (double)stream->bytes_read / (double)stream->file_bytes : -1;
}
