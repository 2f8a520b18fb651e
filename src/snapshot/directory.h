/* Which format a directory is in, which file is its latest, and where the next one goes. */
#pragma once

#include "snapshot/image.h"

typedef struct {
    const SnapshotCodec *codec;
    char *folder; /* may not exist yet */
    char *latest; /* a path, or NULL */
    int64_t latest_number;
    int64_t highest_number; /* unfinished files count too: a number must not be used twice */
} SnapshotPlace;

/* Changes nothing on disk. Free it even after a failure. */
bool place_find(SnapshotPlace *place, const char *directory, SnapshotFormat format, Error *error);
void place_free(SnapshotPlace *place);

bool place_check_writable(const SnapshotPlace *place, Error *error);

/* Also makes the missing folders above it. */
bool place_make_folder(const SnapshotPlace *place, Error *error);
