#include "console/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

enum { MAX_LINE_BYTES = 4096 };

static bool has_status, omits_details; /* only the main thread prints */

static void write_line(const char *format, va_list arguments)
{
    char raw[MAX_LINE_BYTES];
    vsnprintf(raw, sizeof raw, format, arguments);
    Buffer line = {0};
    text_append_printable(&line, bytes_of(raw));
    buffer_put_u8(&line, '\n');
    log_block(&line);
}

void log_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(format, arguments);
    va_end(arguments);
}

void log_detail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!omits_details)
        write_line(format, arguments);
    va_end(arguments);
}

void log_set_brief(bool is_brief)
{
    omits_details = is_brief;
}

bool log_is_brief(void)
{
    return omits_details;
}

void log_block(Buffer *text)
{
    log_wipe_status();
    fwrite(buffer_bytes(text).data, 1, text->size, stderr);
    buffer_free(text);
}

void log_status(Bytes line)
{
    fprintf(stderr, "\r%.*s\033[K", (int)line.size, line.data);
    has_status = true;
}

void log_wipe_status(void)
{
    if (has_status)
        fputs("\r\033[K", stderr);
    has_status = false;
}

bool log_data(Bytes data, Error *error)
{
    log_wipe_status();
    return (fwrite(data.data, 1, data.size, stdout) == data.size && fflush(stdout) == 0) ||
           error_set(error, "cannot write to standard output: %s", strerror(errno));
}
