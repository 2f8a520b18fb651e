#include "report/formats/format.h"

#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/text.h"

static const struct {
    const char *name;
    ReportFormat format;
} NAMES[] = {{"text", FORMAT_TEXT},   {"txt", FORMAT_TEXT}, {"markdown", FORMAT_MARKDOWN},
             {"md", FORMAT_MARKDOWN}, {"csv", FORMAT_CSV},  {"junit", FORMAT_JUNIT},
             {"xml", FORMAT_JUNIT}};

bool format_parse(const char *name, ReportFormat *format, Error *error)
{
    Bytes word = bytes_of(name ? name : "text");
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (text_is_word(word, NAMES[i].name)) {
            *format = NAMES[i].format;
            return true;
        }
    }
    return error_set(error, "--format takes text, markdown, csv or junit, got '%.60s'%s", name,
                     text_is_word(word, "html") ? "; for a page, use --html FILE" : "");
}

Figure format_number(double value)
{
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*g", value == trunc(value) ? 17 : 10,
             value == 0 ? 0 : value); /* never "-0" */
    return figure;
}
