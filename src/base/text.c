#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <wchar.h>
#include <wctype.h>

enum { MAX_WORD_LENGTH = 64 };

static void append_escaped(Buffer *out, Bytes text, bool keep_controls)
{
    while (text.size) {
        wchar_t character;
        size_t length = mbrtowc(&character, (const char *)text.data, text.size, &(mbstate_t){0});
        length += length == 0; /* a NUL */
        if (length <= text.size && (keep_controls || iswprint((wint_t)character))) {
            buffer_append(out, (Bytes){text.data, length});
        } else {
            buffer_printf(out, "\\x%02x", text.data[0]);
            length = 1;
        }
        text = bytes_after(text, length);
    }
}

void text_append_printable(Buffer *out, Bytes text)
{
    append_escaped(out, text, false);
}

void text_append_valid(Buffer *out, Bytes text)
{
    append_escaped(out, text, true);
}

Bytes text_trim(Bytes text)
{
    while (text.size && isspace(text.data[0]))
        text = bytes_after(text, 1);
    while (text.size && isspace(text.data[text.size - 1]))
        text.size--;
    return text;
}

static inline uint8_t lower_case(uint8_t byte)
{
    return (uint8_t)(byte - 'A') < 26 ? byte | 0x20 : byte;
}

bool text_is_word(Bytes text, const char *word)
{
    size_t i = 0;
    while (i < text.size && word[i] &&
           (text.data[i] == (uint8_t)word[i] ||
            lower_case(text.data[i]) == lower_case((uint8_t)word[i])))
        i++;
    return i == text.size && word[i] == '\0';
}

bool text_consists_of(Bytes text, const char *characters)
{
    for (size_t i = 0; i < text.size; i++)
        if (!text.data[i] || !strchr(characters, text.data[i]))
            return false;
    return true;
}

Bytes text_split(Bytes *rest, char separator)
{
    const uint8_t *found = memchr(rest->data, separator, rest->size);
    Bytes part = {rest->data, found ? (size_t)(found - rest->data) : rest->size};
    *rest = bytes_after(*rest, part.size + (found != NULL));
    return part;
}

bool text_to_unsigned(const char *text, uint64_t *value)
{
    if (!isdigit((unsigned char)text[0]))
        return false;
    bool hexadecimal = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
    char *end;
    errno = 0;
    *value = strtoull(text, &end, hexadecimal ? 16 : 10);
    return errno == 0 && *end == '\0';
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Edits that turn one word into the other; swapping two neighbours counts as one. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t cost[MAX_WORD_LENGTH + 1][MAX_WORD_LENGTH + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            bool differs = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            cost[i][j] =
                least(cost[i - 1][j - 1] + differs, least(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a_length][b_length];
}

void spelling_consider(Spelling *spelling, const char *known)
{
    size_t typed_length = strlen(spelling->typed), known_length = strlen(known);
    if (typed_length > MAX_WORD_LENGTH || known_length > MAX_WORD_LENGTH)
        return;
    size_t distance = edit_distance(spelling->typed, typed_length, known, known_length);
    bool shortened = typed_length >= 4 && strstr(known, spelling->typed);
    bool close =
        shortened || 3 * distance <= (typed_length > known_length ? typed_length : known_length);
    if (close && (!spelling->nearest || distance < spelling->distance)) {
        spelling->nearest = known;
        spelling->distance = distance;
    }
}
