#include <unistd.h>

#include "config/load.h"
#include "support/configs.h"

static Config *nested_yaml(size_t depth)
{
    return load_yaml(formatted("%s1%s", repeated("{a: ", depth), repeated("}", depth)));
}

static Config *nested_xml(size_t depth)
{
    return load_xml(formatted("%s%s", repeated("<a>", depth), repeated("</a>", depth)));
}

TEST(nesting_is_allowed_exactly_to_the_limit)
{
    assert_false(nested_yaml(CONFIG_MAX_DEPTH)->failed);
    assert_false(nested_xml(CONFIG_MAX_DEPTH)->failed);
    assert_rejected(nested_yaml(CONFIG_MAX_DEPTH + 1), "limit of 256 levels");
    assert_rejected(nested_xml(CONFIG_MAX_DEPTH + 1), "limit of 256 levels");
}

/* They add no level to the tree, but each takes a stack frame. */
TEST(nested_sequences_are_limited_too)
{
    assert_rejected(load_yaml(formatted("a: %s", repeated("[", 2000))), "limit of 256 levels");
}

/* Each level holds ten copies of the one before. */
static Config *multiplied(const char *leaf, int levels)
{
    Buffer *text = new_buffer();
    buffer_printf(text, "k: &a0 %s\n", leaf);
    for (int i = 1; i <= levels; i++)
        buffer_printf(text, "k: &a%d [%s]\n", i, repeated(formatted("*a%d, ", i - 1), 10));
    return load_yaml(buffer_text(text));
}

TEST(aliases_cannot_multiply_elements_or_text_without_end)
{
    assert_rejected(multiplied("x", 12), "limit of 1000000 elements");
    assert_rejected(multiplied(repeated("x", 100000), 4), "limit of 64 MiB");
}

TEST(a_value_is_allowed_exactly_to_the_limit)
{
    const char *largest = repeated(repeated("x", 1024), CONFIG_MAX_VALUE_BYTES / 1024);
    assert_false(load_xml(formatted("<a>%s</a>", largest))->failed);
    assert_rejected(load_xml(formatted("<a>%sx</a>", largest)), "limit of 16 MiB");
    assert_rejected(load_yaml(formatted("a: %sx", largest)), "limit of 16 MiB");
}

TEST(references_cannot_build_a_value_over_the_limit)
{
    Config *config =
        load_yaml(formatted("a: %s\nb: %s", repeated("x", 10000), repeated("${a}", 2000)));
    config_bytes(config_child(config->root, "b"));
    assert_rejected(config, "b: the value is larger than the limit of 16 MiB");
}

TEST(an_oversized_file_is_refused)
{
    write_file("large.yaml", "");
    assert_int_equal(truncate("large.yaml", CONFIG_MAX_TOTAL_BYTES + 1), 0);
    Config *config = config_load("large.yaml");
    assert_rejected(config, "large.yaml is larger than the limit of 64 MiB");
    config_destroy(config);
}

TEST(searching_among_siblings_is_limited)
{
    Config *config = load_yaml("a: 1\nb: ${a}");
    config->search_steps = 100000000; /* to get there honestly takes seconds */
    config_bytes(config_child(config->root, "b"));
    assert_rejected(config, "limit of 100000000 comparisons");
}

TEST(all_warnings_are_counted_but_few_are_kept)
{
    Config *config = load_yaml(repeated("stray: 1\n", 500));
    config_warn_of_unread(config);
    size_t kept = 0;
    for (const ConfigWarning *warning = config->warnings; warning; warning = warning->next)
        kept++;
    assert_int_equal(config->warning_count, 500);
    assert_int_equal(kept, 50);
}
