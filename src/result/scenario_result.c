#include "result/scenario_result.h"

#include "base/text.h"

void scenario_violation_set_text(ScenarioViolation *violation, Bytes text)
{
    Buffer shown = {0};
    text.size = text.size < MAX_VIOLATION_TEXT_BYTES ? text.size : MAX_VIOLATION_TEXT_BYTES;
    text_append_printable(&shown, text);
    const char *start = buffer_text(&shown);
    size_t size = shown.size < MAX_VIOLATION_TEXT_BYTES ? shown.size : MAX_VIOLATION_TEXT_BYTES;
    while (size && (start[size] & 0xC0) == 0x80) /* the middle of a character */
        size--;
    memcpy(violation->text, start, size);
    violation->text[size] = '\0';
    buffer_free(&shown);
}
