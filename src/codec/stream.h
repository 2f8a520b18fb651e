/*
 * A file or pipe read once from front to back, decompressed if need be. Readers parse in a window
 * of buffered bytes: fill it, look at it, consume from its front.
 */
#pragma once

#include <assert.h>

#include "codec/decompressor.h"

/* This many bytes after the window may be read, though they mean nothing. */
enum { STREAM_PADDING_BYTES = 64 };

typedef struct {
    Buffer plain;
    size_t consumed; /* of `plain` */
    bool ended;      /* nothing follows the window */

    int fd;
    uint64_t file_bytes; /* 0 unless it is a regular file read from its start */
    uint64_t bytes_read;
    bool file_ended;
    Decompressor *decompressor; /* NULL for plain content */
    Buffer packed;
    size_t packed_consumed;
} Stream;

/* "-" is standard input. Messages here do not name the file. Close it even after a failure. */
bool stream_open(Stream *stream, const char *path, Error *error);

/* Takes ownership of `fd`. The suffix of `name` may tell the compression. */
bool stream_open_fd(Stream *stream, int fd, const char *name, Error *error);

/* A copy of `content`, taken as it is. For tests and fuzzers. */
void stream_open_bytes(Stream *stream, Bytes content);

void stream_close(Stream *stream);

/*
 * Reads until the window holds `min_bytes`, or all that is left. Memory grows only with the bytes
 * that really come. It may move the window. A cut or corrupt compressed stream fails.
 */
bool stream_fill(Stream *stream, size_t min_bytes, Error *error);

/*
 * For formats that need random access: a descriptor on the whole content, of which nothing may
 * have been consumed. It is the file itself if possible, else a temporary copy. The caller closes
 * it, and reads with pread. -1 on failure.
 */
int stream_as_file(Stream *stream, uint64_t *size_bytes, Error *error);

/* From 0 to 1, or negative if the size is unknown. */
double stream_progress(const Stream *stream);

/* Valid until the next stream_fill. The reader may overwrite these bytes, to unescape in place. */
static inline Bytes stream_window(const Stream *stream)
{
    return (Bytes){stream->plain.data + stream->consumed, stream->plain.size - stream->consumed};
}

static inline void stream_consume(Stream *stream, size_t count)
{
    assert(count <= stream_window(stream).size);
    stream->consumed += count;
}
