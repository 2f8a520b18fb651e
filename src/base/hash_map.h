/* uthash, set up with xxHash and this project's handling of exhausted memory. */
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/memory.h"

#define HASH_FUNCTION(key, length, hash) ((hash) = (unsigned)XXH3_64bits(key, length))
#define uthash_fatal(message) memory_require(NULL)
#include <uthash.h>
