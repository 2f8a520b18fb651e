#include "report/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

enum { MAX_LINE_BYTES = 4096 };

void log_line(const char *format, ...)
{
    char raw[MAX_LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    Buffer line = {0};
    text_append_printable(&line, bytes_of(raw));
    buffer_put_u8(&line, '\n');
    log_block(&line);
}

void log_block(Buffer *text)
{
    fwrite(buffer_bytes(text).data, 1, text->size, stderr);
    buffer_free(text);
}
