#include "console/terminal.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "base/text.h"

enum { USUAL_COLUMNS = 80 };

Terminal terminal_of(int fd)
{
    const char *kind = getenv("TERM"), *no_colour = getenv("NO_COLOR");
    if (!isatty(fd) || (kind && strcmp(kind, "dumb") == 0))
        return (Terminal){0};
    struct winsize size = {0};
    ioctl(fd, TIOCGWINSZ, &size);
    return (Terminal){true, !no_colour || !no_colour[0], size.ws_col ? size.ws_col : USUAL_COLUMNS};
}

/* Takes one character, and returns its width. */
static int take_character(Bytes *text)
{
    wchar_t character;
    size_t length = mbrtowc(&character, (const char *)text->data, text->size, &(mbstate_t){0});
    bool is_valid = length >= 1 && length <= text->size;
    *text = bytes_after(*text, is_valid ? length : 1);
    return is_valid && wcwidth(character) >= 0 ? wcwidth(character) : 1;
}

int terminal_width(Bytes text)
{
    int width = 0;
    while (text.size)
        width += take_character(&text);
    return width;
}

Bytes terminal_cut(Bytes text, int columns)
{
    size_t kept = 0;
    for (Bytes rest = text; rest.size && (columns -= take_character(&rest)) >= 0;)
        kept = text.size - rest.size;
    return (Bytes){text.data, kept};
}

void terminal_append(Buffer *out, Terminal terminal, Tone tone, Bytes text)
{
    static const char *const CODES[] = {
        [TONE_STRONG] = "1", [TONE_GOOD] = "1;32", [TONE_WARNING] = "33", [TONE_BAD] = "1;31"};
    if (terminal.has_colour && tone != TONE_PLAIN && text.size)
        buffer_printf(out, "\033[%sm%.*s\033[0m", CODES[tone], (int)text.size, text.data);
    else
        buffer_append(out, text);
}

void terminal_paragraph(Buffer *out, Terminal terminal, Tone tone, const char *text)
{
    Buffer printable = {0};
    text_append_printable(&printable, bytes_of(text));
    for (Bytes rest = buffer_bytes(&printable); rest.size;) {
        Bytes line = terminal.columns > 1 ? terminal_cut(rest, terminal.columns) : rest;
        const uint8_t *blank =
            line.size < rest.size ? memrchr(rest.data, ' ', line.size + 1) : NULL;
        if (blank)
            line.size = (size_t)(blank - line.data);
        terminal_append(out, terminal, tone, line);
        buffer_put_u8(out, '\n');
        rest = bytes_after(rest, line.size + (blank != NULL));
    }
    buffer_free(&printable);
}
