/* One line on a terminal that shows how a long step goes. Elsewhere it prints nothing. */
#pragma once

#include "base/buffer.h"

/* A zeroed one is ready. */
typedef struct {
    int64_t next_draw_ns;
} Progress;

/* Cheap enough to call often: true a few times a second, and never for a quick step. */
bool progress_is_due(Progress *progress);

/*
 * Draws the title, a bar unless `fraction` is NAN, and as many of the tab-separated details as fit,
 * in their order. Any message wipes the line first.
 */
void progress_draw(const char *title, double fraction, const char *details_format, ...)
    __attribute__((format(printf, 3, 4)));
