/* Small jobs on text that came from users or servers. */
#pragma once

#include "base/buffer.h"

/* Appends `text` with whatever a terminal could act on, and all bad UTF-8, spelt as \xNN. */
void text_append_printable(Buffer *out, Bytes text);

/* As text_append_printable, but keeps control characters, for formats that quote those. */
void text_append_valid(Buffer *out, Bytes text);

Bytes text_trim(Bytes text);

/* Compares without regard to letter case. */
bool text_is_word(Bytes text, const char *word);

/* The same, but quicker in a search, because it first compares the word's letter at `index`. */
static inline bool text_is_word_by_letter(Bytes text, const char *word, size_t index)
{
    return text.size > index && (text.data[index] | 0x20) == (word[index] | 0x20) &&
           text_is_word(text, word);
}

/* Whether each byte of `text` is one of `characters`. */
bool text_consists_of(Bytes text, const char *characters);

/* Takes from `*rest` up to and including the next `separator`, and returns what was before it. */
Bytes text_split(Bytes *rest, char separator);

/* Decimal, or hexadecimal after 0x. False for anything else, a sign or an overflow included. */
bool text_to_unsigned(const char *text, uint64_t *value);

/* Finds the known word that a mistyped one most likely meant. Start with `typed` alone set. */
typedef struct {
    const char *typed;
    const char *nearest; /* NULL while no word is close */
    size_t distance;
} Spelling;

void spelling_consider(Spelling *spelling, const char *known);
