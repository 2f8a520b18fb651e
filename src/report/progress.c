#include "report/progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "report/log.h"

#define REDRAW_NS (200 * NS_PER_MS)
#define ERASE_LINE "\r\033[K"

enum { MAX_COLUMNS = 78 };

void progress_show(Progress *progress, const char *format, ...)
{
    int64_t now_ns = clock_now_ns();
    if (now_ns < progress->next_draw_ns)
        return;
    bool is_first = progress->next_draw_ns == 0;
    progress->next_draw_ns = isatty(STDERR_FILENO) ? now_ns + REDRAW_NS : NEVER_NS;
    if (is_first)
        return;
    char text[MAX_COLUMNS + 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    Buffer line = {0};
    buffer_printf(&line, ERASE_LINE);
    text_append_printable(&line, bytes_of(text));
    log_block(&line);
    progress->is_drawn = true;
}

void progress_clear(Progress *progress)
{
    if (progress->is_drawn)
        fputs(ERASE_LINE, stderr);
    progress->is_drawn = false;
}
