#include <locale.h>

#include "base/text.h"
#include "support/unit.h"

static const char *escaped(void (*append)(Buffer *, Bytes), const char *text)
{
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    Buffer *out = new_buffer();
    append(out, bytes_of(text));
    return buffer_text(out);
}

TEST(printable_text_spells_out_controls_and_bad_utf8)
{
    assert_string_equal(escaped(text_append_printable, "\x1b[2J\n\x7f"), "\\x1b[2J\\x0a\\x7f");
    assert_string_equal(escaped(text_append_printable, "\xc2\x9b"), "\\xc2\\x9b");
    assert_string_equal(escaped(text_append_printable, "\xff-\xe2\x82"), "\\xff-\\xe2\\x82");
    assert_string_equal(escaped(text_append_printable, "caf\xc3\xa9"), "caf\xc3\xa9");
}

TEST(valid_text_keeps_controls)
{
    assert_string_equal(escaped(text_append_valid, "a\tb\n\xff"), "a\tb\n\\xff");
}

TEST(trim_takes_blanks_from_the_ends_only)
{
    assert_text_equal(text_trim(bytes_of(" \t a b\r\n")), "a b");
    assert_text_equal(text_trim(bytes_of("  ")), "");
}

TEST(split_keeps_empty_parts)
{
    Bytes rest = bytes_of("a,,bc");
    assert_text_equal(text_split(&rest, ','), "a");
    assert_text_equal(text_split(&rest, ','), "");
    assert_text_equal(text_split(&rest, ','), "bc");
    assert_int_equal(rest.size, 0);
}

static uint64_t parsed(const char *text)
{
    uint64_t value = 0;
    assert_true(text_to_unsigned(text, &value));
    return value;
}

TEST(unsigned_numbers_are_decimal_or_hexadecimal_but_never_octal)
{
    assert_int_equal(parsed("010"), 10);
    assert_int_equal(parsed("0XfF"), 255);
    assert_int_equal(parsed("18446744073709551615"), UINT64_MAX);
}

TEST(signs_suffixes_and_overflows_are_not_unsigned_numbers)
{
    const char *bad[] = {"", "-1", "+1", " 1", "1k", "1.0", "1e3", "0x", "18446744073709551616"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(text_to_unsigned(bad[i], &(uint64_t){0}));
}

static const char *suggestion(const char *typed)
{
    const char *known[] = {"get", "list", "concurrency", "warmup_seconds", "timelimit", "limit"};
    Spelling spelling = {.typed = typed};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        spelling_consider(&spelling, known[i]);
    return spelling.nearest ? spelling.nearest : "nothing";
}

TEST(spelling_suggests_the_nearest_close_word)
{
    assert_string_equal(suggestion("concurency"), "concurrency");
    assert_string_equal(suggestion("gte"), "get");
    assert_string_equal(suggestion("warmup"), "warmup_seconds");
    assert_string_equal(suggestion("limi"), "limit");
    assert_string_equal(suggestion("banana"), "nothing");
    assert_string_equal(suggestion(repeated("get", 100)), "nothing");
}
