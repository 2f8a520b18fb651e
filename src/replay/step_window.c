#include "replay/step_window.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/memory.h"

enum {
    MAX_WINDOW_BYTES = 256 << 20,
    KEPT_BODY_BYTES = 1024,
    READ_STEP_BYTES = 256 << 10,
    MIN_READ_STEP_BYTES = 4 << 10,
    PREFETCH_STEPS = 8,
};

static bool read_more(StepWindow *window, size_t wanted_bytes, Error *error)
{
    buffer_drop_front(&window->read, window->taken);
    window->taken = 0;
    size_t count = wanted_bytes - window->read.size + MIN_READ_STEP_BYTES +
                   READ_STEP_BYTES / window->sharing_count;
    uint64_t left = window->script->bytes - window->file_offset;
    count = count < left ? count : left;
    if (window->read.size + count < wanted_bytes ||
        !file_read_at(window->script->fd, window->file_offset, buffer_reserve(&window->read, count),
                      count, error))
        return error_set(error, "cannot read the plan back from its temporary file");
    window->read.size += count;
    window->file_offset += count;
    return true;
}

static bool take_bytes(StepWindow *window, size_t count, Bytes *taken, Error *error)
{
    if (window->read.size - window->taken < count && !read_more(window, count, error))
        return false;
    *taken = (Bytes){window->read.data + window->taken, count};
    window->taken += count;
    return true;
}

static bool take_step(StepWindow *window, StepHeader *header, Bytes *body, Error *error)
{
    if (!take_bytes(window, sizeof *header, body, error))
        return false;
    memcpy(header, body->data, sizeof *header);
    return take_bytes(window, header->bytes - sizeof *header, body, error);
}

StepWindow step_window_open(const Script *script, size_t sharing_count)
{
    size_t capacity =
        script->step_count < script->window_steps ? script->step_count + 1 : script->window_steps;
    return (StepWindow){.script = script,
                        .steps = memory_zeroed(capacity, sizeof(Step)),
                        .capacity = capacity,
                        .sharing_count = sharing_count};
}

void step_window_rewind(StepWindow *window)
{
    window->read.size = window->taken = window->body_bytes = 0;
    window->file_offset = window->oldest = window->end = 0;
}

void step_window_close(StepWindow *window)
{
    for (size_t i = 0; i < window->capacity; i++)
        buffer_free(&window->steps[i].body);
    free(window->steps);
    buffer_free(&window->read);
}

void step_window_drop_done(StepWindow *window)
{
    for (Step *step;
         window->oldest < window->end && (step = step_window_at(window, window->oldest))->is_done;
         window->oldest++) {
        window->body_bytes -= step->body.size;
        if (step->body.capacity > KEPT_BODY_BYTES)
            buffer_free(&step->body);
    }
}

bool step_window_can_read(const StepWindow *window)
{
    return window->end < window->script->step_count &&
           window->end - window->oldest < window->capacity &&
           window->body_bytes * window->sharing_count < MAX_WINDOW_BYTES;
}

Step *step_window_read(StepWindow *window, Error *error)
{
    Step *step = step_window_at(window, window->end);
    if (window->steps + window->capacity - step > PREFETCH_STEPS)
        memory_prefetch(step[PREFETCH_STEPS].body.data, (size_t)2 * CACHE_LINE_BYTES);
    Bytes body = {0};
    if (!take_step(window, &step->header, &body, error))
        return NULL;
    step->body.size = 0;
    buffer_append(&step->body, body);
    step->number = window->end++;
    step->next_of_slot = NULL;
    step->is_done = false;
    window->body_bytes += body.size;
    return step;
}

bool step_window_skim(StepWindow *window, StepHeader *header)
{
    return take_step(window, header, &(Bytes){0}, &(Error){""});
}
