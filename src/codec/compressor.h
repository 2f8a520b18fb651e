/* Writes the formats of decompressor.h that have a magic number. The libraries do the work. */
#pragma once

#include "base/buffer.h"

/* Appends `plain` as a whole stream, and streams may follow each other. Only zstd takes 1 GiB. */
typedef void Compressor(Bytes plain, Buffer *out);

#define COMPRESSOR_SUFFIXES ".gz, .zst, .xz, .bz2 or .lz4"

/* By a suffix such as ".gz", in any letter case. NULL for any other. */
Compressor *compressor_of_suffix(const char *suffix);

/* With a checksum of the content. */
Compressor compress_zstd;
