#include "base/random.h"
#include "support/configs.h"

static void assert_both_give(const char *yaml, const char *xml, const char *tree)
{
    assert_tree(load_yaml(yaml), tree);
    assert_tree(load_xml(xml), tree);
}

TEST(duplicate_keys_are_all_kept_in_order)
{
    assert_both_give("a: 1\nb: '2'\na: 3", "<a>1</a><b>2</b><a>3</a>", "a=1 b=2 a=3");
}

TEST(a_sequence_repeats_its_key_for_scalars_and_maps)
{
    assert_both_give("a:\n- 1\n- b: 2\n- {b: 3}", "<a>1</a><a><b>2</b></a><a><b>3</b></a>",
                     "a=1 a{b=2} a{b=3}");
}

TEST(attributes_and_text_belong_to_the_enclosing_element)
{
    assert_both_give("a: {'@id': 7, '#text': x}", "<a id='7'>x</a>", "a[id=7]=x");
    assert_rejected(load_yaml("a: {'#text': x, '#text': y}"), "already has a text");
}

TEST(nulls_are_present_and_empty_unless_quoted)
{
    assert_tree(load_yaml("a:\nb: ~\nc: null\nd: []\ne: 'null'"), "a b c d e=null");
}

TEST(xml_layout_is_dropped_but_blanks_within_a_line_are_data)
{
    assert_tree(load_xml("<a>\n  x\n</a>\n<b> &lt;<![CDATA[&]]></b>"), "a=x b= <&");
}

TEST(yaml_may_keep_the_root_element_of_xml)
{
    assert_tree(load_yaml("clickhouse: {a: 1}"), "a=1");
}

TEST(aliases_copy_scalars_maps_and_sequences)
{
    assert_tree(load_yaml("a: &x 1\nb: *x"), "a=1 b=1");
    assert_tree(load_yaml("a: &x {c: 1}\nb: *x"), "a{c=1} b{c=1}");
    assert_tree(load_yaml("a: &x [1, 2]\nb: *x"), "a=1 a=2 b=1 b=2");
}

TEST(an_alias_within_its_own_anchor_is_refused)
{
    assert_rejected(load_yaml("a: &x {b: *x}"), "no finished anchor for the alias");
}

TEST(a_merge_key_supplies_only_what_is_missing)
{
    assert_tree(load_yaml("a: &x {p: 1, q: [2, 3]}\nb: {<<: *x, p: 9}"),
                "a{p=1 q=2 q=3} b{p=9 q=2 q=3}");
    assert_tree(load_yaml("b: {<<: [{p: 1}, {p: 2, q: 2}]}"), "b{p=1 q=2}");
}

TEST(a_second_document_is_ignored_with_a_warning)
{
    Config *config = load_yaml("a: 1\n---\nb: 2");
    assert_tree(config, "a=1");
    assert_int_equal(config->warning_count, 1);
}

TEST(syntax_errors_name_file_and_line)
{
    assert_rejected(load_yaml("a:\n\tb: 1"), "main.yaml:2: bad YAML");
    assert_rejected(load_yaml("a: 1\nb: 2\nc: \xff"), "main.yaml:3: bad YAML");
    assert_rejected(load_xml("\n<a></b>"), "main.xml:2: bad XML");
}

TEST(external_entities_are_refused)
{
    write_file("other", "text");
    assert_rejected(load_file("main.xml", "<!DOCTYPE r [<!ENTITY e SYSTEM 'other'>]><r>&e;</r>"),
                    "bad XML");
}

/* Few names, so that duplicate keys are common. */
static void write_random_map(Random *random, int depth, Buffer *yaml, Buffer *xml)
{
    buffer_printf(yaml, "{");
    for (uint64_t left = 1 + random_below(random, 4); left; left--) {
        int name = 'a' + (int)random_below(random, 3), value = (int)random_below(random, 100);
        buffer_printf(yaml, "%c: ", name);
        buffer_printf(xml, "<%c>", name);
        if (depth && value % 2) {
            write_random_map(random, depth - 1, yaml, xml);
        } else {
            buffer_printf(yaml, "%d", value);
            buffer_printf(xml, "%d", value);
        }
        buffer_printf(yaml, ", ");
        buffer_printf(xml, "</%c>\n", name);
    }
    buffer_printf(yaml, "}");
}

TEST(random_trees_read_the_same_in_both_syntaxes)
{
    Random random = {5};
    for (int round = 0; round < 50; round++) {
        Buffer *yaml = new_buffer(), *xml = new_buffer();
        write_random_map(&random, 4, yaml, xml);
        assert_tree(load_yaml(buffer_text(yaml)), outline(load_xml(buffer_text(xml))));
    }
}
