/* The log's top nodes that the player has created and not removed again. */
#pragma once

#include "base/hash_map.h"
#include "replay/step.h"

typedef struct PlayedRoot {
    UT_hash_handle hh;
    int64_t zxid; /* of the create's reply; 0 if that was lost, and the create is in doubt */
    size_t path_bytes;
    uint8_t path[]; /* without the prefix */
} PlayedRoot;

/* A zeroed one is empty. `hh.next` leads from `first` to the others. */
typedef struct {
    PlayedRoot *first;
} PlayedRoots;

/* Takes the result of a step whose header has `changes_root`. */
void played_roots_note(PlayedRoots *roots, const Step *step);
void played_roots_free(PlayedRoots *roots);
