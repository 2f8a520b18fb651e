/*
 * A server removes an empty container at a moment of its own, which differs from the recorded one.
 * Real clients then create it again, and so does a replay.
 */
#pragma once

#include "replay/step.h"

/* A zeroed one has none to create. */
typedef struct {
    Buffer deepest; /* its path */
    unsigned levels_left;
} MissingContainers;

/* Looks at the result of a step whose header has `container_levels`. */
void missing_containers_note(MissingContainers *missing, const Step *step);

/* Makes `repair` the step that creates the topmost of those that are left. */
void missing_containers_take(MissingContainers *missing, Step *repair);
