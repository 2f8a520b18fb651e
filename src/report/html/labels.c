#include "report/html/labels.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { MAX_WHOLE_NAME_BYTES = 40, MAX_KEPT_START_BYTES = 12, MAX_KEPT_BYTES = 270 };

static bool is_separator(char character)
{
    return character == '.' || character == ':' || character == '/';
}

/* Up to and with a separator, so that a word stays whole. */
static size_t common_start_bytes(const char *const *names, size_t count)
{
    size_t bytes = 0;
    for (size_t at = 0; names[0][at]; at++) {
        for (size_t i = 1; i < count; i++)
            if (names[i][at] != names[0][at])
                return bytes;
        if (is_separator(names[0][at]))
            bytes = at + 1;
    }
    return 0; /* the first name would have nothing left */
}

/* From a separator on. Each name keeps at least a byte after `start_bytes`. */
static size_t common_end_bytes(const char *const *names, size_t count, size_t start_bytes)
{
    size_t bytes = 0;
    for (size_t back = 1;; back++) {
        char character = '\0';
        for (size_t i = 0; i < count; i++) {
            size_t size = strlen(names[i]);
            if (size <= start_bytes + back || (i && names[i][size - back] != character))
                return bytes;
            character = names[i][size - back];
        }
        if (is_separator(character))
            bytes = back;
    }
}

static bool needs_shortening(const char *const *names, size_t count)
{
    bool has_long_name = false, has_difference = false;
    for (size_t i = 0; i < count; i++) {
        has_long_name |= strlen(names[i]) > MAX_WHOLE_NAME_BYTES;
        has_difference |= strcmp(names[i], names[0]) != 0;
    }
    return has_long_name && has_difference;
}

static Label cut(const char *name, size_t start_bytes, size_t end_bytes)
{
    size_t size = strlen(name), end = size - end_bytes;
    if (end - start_bytes > MAX_KEPT_BYTES)
        end = start_bytes + MAX_KEPT_BYTES;
    for (int back = 0; back < 3 && end > start_bytes && (name[end] & 0xC0) == 0x80; back++)
        end--;
    Label label;
    snprintf(label.text, sizeof label.text, "%s%.*s%s", start_bytes ? "…" : "",
             (int)(end - start_bytes), name + start_bytes, end < size ? "…" : "");
    return label;
}

void html_set_labels(Label *labels, const char *const *names, size_t count)
{
    size_t start_bytes = 0, end_bytes = 0;
    if (needs_shortening(names, count)) {
        start_bytes = common_start_bytes(names, count);
        end_bytes = common_end_bytes(names, count, start_bytes);
    }
    for (size_t i = 0; i < count; i++) {
        Label label = labels[i] =
            cut(names[i], start_bytes > MAX_KEPT_START_BYTES ? start_bytes : 0, end_bytes);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(labels[earlier].text, label.text) == 0)
                snprintf(labels[i].text, sizeof label.text, "%.280s #%u", label.text,
                         (unsigned)i + 1);
    }
}
