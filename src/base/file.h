/* Whole-file reading and writing. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Appends the file, which may be a pipe, to `content`. Fails if it holds more than `max_bytes`. */
bool file_read(const char *path, size_t max_bytes, Buffer *content, Error *error);

/*
 * Readers see the old content or the new, never a part. A symbolic link is followed. A device or
 * pipe is written in place.
 */
bool file_write_atomically(const char *path, Bytes content, Error *error);

/* file_write_atomically for content that comes in pieces. */
typedef struct {
    const char *path;         /* borrowed */
    char *target, *temporary; /* NULL if it is written in place */
    int fd;
} FileWriter;

/* After a success, file_writer_end must follow. */
bool file_writer_begin(FileWriter *writer, const char *path, Error *error);
bool file_writer_add(FileWriter *writer, Bytes piece, Error *error);

/* Without `commit`, a file is left as it was. */
bool file_writer_end(FileWriter *writer, bool commit, Error *error);

/* Tells early whether file_write_atomically would succeed, and changes nothing. */
bool file_check_writable(const char *path, Error *error);

/*
 * As file_write_atomically, but fails if the name is taken. If `model` is not NULL, the new file is
 * no more readable than that one.
 */
bool file_create_atomically(const char *path, Bytes content, const char *model, Error *error);

bool file_is_same(const char *path, const char *other_path);

/* As file_is_same, but also for names that no file has yet. */
bool file_is_same_target(const char *path, const char *other_path);

/* How much of the path names its folder, the last slash included. */
int file_directory_length(const char *path);

/* The end of the path from its name's last dot on, or its very end if there is none. */
const char *file_extension(const char *path);

/* A file without a name in $TMPDIR, else /tmp; it is gone once closed. -1 on failure. */
int file_open_temporary(Error *error);
bool file_write_temporary(int fd, Bytes content, Error *error);

/* Reads exactly `count` bytes at `offset`. */
bool file_read_at(int fd, uint64_t offset, uint8_t *into, size_t count, Error *error);
