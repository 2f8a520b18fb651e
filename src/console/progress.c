#include "console/progress.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "console/log.h"
#include "console/terminal.h"

#define REDRAW_NS (200 * NS_PER_MS)

/* The bar's width depends only on the window's, so that it holds still. */
enum { MIN_BAR_COLUMNS = 8, MAX_BAR_COLUMNS = 30, TEXT_COLUMNS = 70, NARROW_COLUMNS = 50 };

bool progress_is_due(Progress *progress)
{
    int64_t now_ns = clock_now_ns();
    if (now_ns < progress->next_draw_ns)
        return false;
    bool is_first = progress->next_draw_ns == 0;
    progress->next_draw_ns =
        terminal_of(STDERR_FILENO).is_interactive ? now_ns + REDRAW_NS : NEVER_NS;
    return !is_first && progress->next_draw_ns != NEVER_NS;
}

static void append_bar(Buffer *line, double fraction, int columns)
{
    fraction = fmin(1, fmax(0, fraction));
    if (columns < NARROW_COLUMNS) {
        buffer_printf(line, " %.0f%%", floor(100 * fraction));
        return;
    }
    double width = fmin(MAX_BAR_COLUMNS, fmax(MIN_BAR_COLUMNS, columns - TEXT_COLUMNS));
    buffer_put_u8(line, ' ');
    for (int i = 0; i < (int)width; i++)
        buffer_printf(line, i + 0.5 <= fraction * width ? "█" : "░");
}

void progress_draw(const char *title, double fraction, const char *details_format, ...)
{
    char details[512];
    va_list arguments;
    va_start(arguments, details_format);
    vsnprintf(details, sizeof details, details_format, arguments);
    va_end(arguments);
    int columns = terminal_of(STDERR_FILENO).columns - 1; /* the last one would wrap */
    Buffer line = {0};
    buffer_printf(&line, "%s", title);
    if (!isnan(fraction))
        append_bar(&line, fraction, columns);
    for (Bytes rest = bytes_of(details); rest.size;) {
        size_t fitting_size = line.size;
        Bytes detail = text_split(&rest, '\t');
        buffer_printf(&line, "%s", detail.size ? "  " : "");
        text_append_printable(&line, detail);
        if (terminal_width(buffer_bytes(&line)) > columns)
            line.size = fitting_size;
    }
    log_status(terminal_cut(buffer_bytes(&line), columns));
    buffer_free(&line);
}
