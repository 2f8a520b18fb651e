/* One line on a terminal that shows how a long step goes. Elsewhere it prints nothing. */
#pragma once

#include "base/buffer.h"

/* A zeroed one is ready. */
typedef struct {
    int64_t next_draw_ns;
    bool is_drawn;
} Progress;

/* Cheap enough to call often: it draws a few times a second, and not for a quick step. */
void progress_show(Progress *progress, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Call before printing anything else. */
void progress_clear(Progress *progress);
