#include "support/configs.h"

static ConfigNode *key_in(const char *yaml)
{
    return config_child(load_yaml(yaml)->root, "key");
}

static ConfigNode *value(const char *text)
{
    return key_in(formatted("key: '%s'", text));
}

TEST(booleans_are_words_in_any_case_or_integers)
{
    const char *yes[] = {"true", "YES", "On", "1", "-7", "0x10"};
    const char *no[] = {"False", "no", "OFF", "0", "-0", "0x0"};
    for (size_t i = 0; i < COUNT_OF(yes); i++) {
        assert_true(config_boolean(value(yes[i]), false));
        assert_false(config_boolean(value(no[i]), true));
    }
    ConfigNode *empty = value("");
    config_boolean(empty, true);
    assert_rejected(empty->config, "expected true or false");
}

TEST(integer_bounds_are_inclusive)
{
    assert_int_equal(config_unsigned(value(" +1 "), 5, 1, 100), 1);
    assert_int_equal(config_unsigned(value("0x64"), 5, 1, 100), 100);
}

TEST(a_bad_integer_yields_the_fallback_and_says_why)
{
    const char *cases[][2] = {{"0", "main.yaml:1: key: key must be >= 1, got 0"},
                              {"-3", "must be >= 1, got -3"},
                              {"101", "must be <= 100"},
                              {"1.0", "expected a whole number"},
                              {"", "expected a whole number"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ConfigNode *node = value(cases[i][0]);
        assert_int_equal(config_unsigned(node, 5, 1, 100), 5);
        assert_rejected(node->config, cases[i][1]);
    }
}

TEST(reals_must_be_finite_and_without_a_foreign_unit)
{
    const char *bad[] = {"nan", "inf", "1e999", "1,5", "5s", ""};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        ConfigNode *node = value(bad[i]);
        config_real(node, QUANTITY_FACTOR, 0);
        assert_rejected(node->config, "expected a number");
    }
}

TEST(durations_are_zero_only_when_switched_off)
{
    assert_int_equal(config_duration_ns(NULL, 7), 7);
    assert_int_equal(config_duration_ns(value("2.5e-1"), 7), 250000000);
    assert_int_equal(config_duration_ns(value("1e-12"), 7), 1);
    assert_int_equal(config_duration_ns(value("-1"), 7), 0);
    ConfigNode *endless = value("1e10");
    config_duration_ns(endless, 7);
    assert_rejected(endless->config, "must be <= 1000000000 seconds");
}

TEST(references_are_replaced_and_unknown_ones_stay)
{
    assert_text_equal(config_bytes(key_in("a: {b: '${c}y'}\nc: x\nkey: ${a.b}/${no}/${}/${c")),
                      "xy/${no}/${}/${c");
}

static ConfigNode *chain_of_references(int length)
{
    Buffer *text = new_buffer();
    buffer_printf(text, "key: ${k1}\nk%d: end\n", length);
    for (int i = 1; i < length; i++)
        buffer_printf(text, "k%d: ${k%d}\n", i, i + 1);
    return key_in(buffer_text(text));
}

TEST(references_go_ten_deep_and_never_in_circles)
{
    assert_text_equal(config_bytes(chain_of_references(10)), "end");
    ConfigNode *bad[] = {chain_of_references(11), value("${key}")};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        config_bytes(bad[i]);
        assert_rejected(bad[i]->config, "circular or pass the limit of 10 levels");
    }
}

TEST(prefixes_match_only_keys_that_no_exact_name_took)
{
    ConfigNode *root = load_yaml("host2: a\nhost-name: b\nport: c\nHosts: d")->root;
    assert_text_equal(config_bytes(config_child(root, "host_name")), "b");
    Buffer *seen = new_buffer();
    CONFIG_EACH_PREFIXED (host, root, "host")
        buffer_append(seen, config_bytes(host));
    assert_string_equal(buffer_text(seen), "ad");
}

TEST(the_first_fault_is_kept_with_its_file_line_and_key)
{
    Config *config = load_yaml("outer:\n  inner:\n    other: 1");
    config_required(config_section(config_section(config->root, "outer"), "inner"), "name");
    config_required(config->root, "later");
    assert_rejected(config, "main.yaml:2: outer.inner: the key 'name' is missing");
}

TEST(only_keys_that_nothing_uses_are_warned_of)
{
    Config *config = load_yaml("base: /a\npath: ${base}\npath: /b\nconcurency: 2");
    config_bytes(config_child(config->root, "path"));
    config_child(config->root, "concurrency");
    config_warn_of_unread(config);
    assert_int_equal(config->warning_count, 2);
    assert_contains(config->warnings->text, "main.yaml:3: path: the key is repeated");
    assert_contains(config->last_warning->text, "did you mean 'concurrency'?");
}
