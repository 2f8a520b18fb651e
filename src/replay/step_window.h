/* The steps of a script that are in memory while one copy of it is played. */
#pragma once

#include "replay/step.h"

typedef struct {
    const Script *script;
    Buffer read;          /* from the script's file, which other windows read too */
    size_t taken;         /* of `read` */
    uint64_t file_offset; /* of the end of `read` */
    uint64_t oldest, end; /* the window holds the steps numbered [oldest, end) */
    Step *steps;
    size_t capacity, body_bytes, sharing_count;
} StepWindow;

/* The script must outlive it. `sharing_count` windows divide the memory that one would have. */
StepWindow step_window_open(const Script *script, size_t sharing_count);
void step_window_close(StepWindow *window);

/* Back to the start of the script. No step may be in flight. */
void step_window_rewind(StepWindow *window);

/* If the step has left the window, this is a later one, with another `number`. */
static inline Step *step_window_at(const StepWindow *window, uint64_t number)
{
    return &window->steps[number % window->capacity];
}

/* Makes room by dropping the oldest steps, as far as they are done. */
void step_window_drop_done(StepWindow *window);

/* Whether the script has another step, and the window room for it. */
bool step_window_can_read(const StepWindow *window);

/* Whether every step of the script has been done and dropped. */
static inline bool step_window_is_finished(const StepWindow *window)
{
    return window->oldest == window->script->step_count;
}

/* Adds the next step. NULL on failure. */
Step *step_window_read(StepWindow *window, Error *error);

/* Once playing is over: gives the headers beyond the window, one a call. False at the end. */
bool step_window_skim(StepWindow *window, StepHeader *header);
