#include "config/load.h"
#include "support/configs.h"

static const char *text_of(Config *config, const char *key)
{
    assert_string_equal(config->error.text, "");
    return config_string(config_child(config->root, key), "absent");
}

TEST(without_a_known_extension_the_content_picks_the_syntax)
{
    assert_tree(load_file("one.txt", "\n <r><a>1</a></r>"), "a=1");
    assert_tree(load_file("two", "a: 1"), "a=1");
    assert_rejected(load_file("three.XML", "a: 1"), "bad XML");
}

TEST(from_env_fills_an_element_literally)
{
    setenv("UNIT_VALUE", "${b}", 1);
    assert_string_equal(text_of(load_yaml("a: {'@from_env': UNIT_VALUE}\nb: 1"), "a"), "${b}");
}

TEST(a_value_beside_from_env_is_a_default_only_with_replace)
{
    const char *with_default = "<a from_env='UNIT_VALUE' replace='1'>default</a>";
    unsetenv("UNIT_VALUE");
    assert_string_equal(text_of(load_xml(with_default), "a"), "default");
    setenv("UNIT_VALUE", "given", 1);
    assert_string_equal(text_of(load_xml(with_default), "a"), "given");
    assert_rejected(load_xml("<a from_env='UNIT_VALUE'>x</a>"), "both from_env and a value");
}

TEST(an_unset_variable_is_a_fault_unless_optional)
{
    unsetenv("UNIT_VALUE");
    assert_rejected(load_xml("<a from_env='UNIT_VALUE'/>"), "'UNIT_VALUE' is not set");
    assert_tree(load_xml("<a from_env='UNIT_VALUE' optional='1'/><b/>"), "b");
}

TEST(from_zk_is_refused)
{
    assert_rejected(load_xml("<a from_zk='/a'/>"), "from_zk is not supported");
}

static Config *load_with_parts(const char *xml)
{
    write_file("parts.yaml", "hosts: {host: [x, y]}\nloop: {again: {'@incl': loop}}");
    return load_xml(formatted("<include_from>parts.yaml</include_from>%s", xml));
}

TEST(incl_adds_the_content_of_an_element_in_another_file)
{
    assert_tree(load_with_parts("<a incl='hosts'><b/></a>"), "a[incl=hosts]{b host=x host=y}");
}

TEST(a_missing_inclusion_is_a_fault_unless_optional)
{
    assert_rejected(load_with_parts("<a incl='other'/>"), "'other' is not set");
    assert_tree(load_with_parts("<a incl='other' optional='1'/>"), "");
}

TEST(an_element_that_includes_itself_is_refused)
{
    assert_rejected(load_with_parts("<a incl='loop'/>"), "limit of 256 levels");
}

TEST(fragments_merge_in_path_order_and_other_files_are_skipped)
{
    write_file("main.d/2.xml", "<r><a>last</a></r>");
    write_file("main.d/1.yml", "{a: middle, b: middle}");
    write_file("main.d/3.bak", "a: skipped");
    write_file("conf.d/9.conf", "{a: first, b: first, c: first}");
    assert_tree(load_yaml("{a: own, d: own}"), "a=last d=own b=middle c=first");
}

static Config *merged(const char *xml, const char *fragment)
{
    write_file("main.d/extra.xml", formatted("<r>%s</r>", fragment));
    return load_xml(xml);
}

TEST(elements_pair_by_name_and_attributes_in_order)
{
    assert_tree(merged("<a>1</a><a>2</a>", "<a>3</a><a>4</a><a>5</a>"), "a=3 a=4 a=5");
    assert_tree(merged("<a i='x'>1</a><a i='y'>2</a>", "<a i='y'>3</a>"), "a[i=x]=1 a[i=y]=3");
    assert_tree(merged("<a><b>1</b></a>", "<a><c>2</c></a>"), "a{b=1 c=2}");
}

TEST(fragments_can_replace_and_remove)
{
    assert_tree(merged("<a><b/></a>", "<a replace='1'><c/></a>"), "a[replace=1]{c}");
    assert_tree(merged("<a/><b/>", "<a remove='1'/><c remove='1'/>"), "b");
    assert_rejected(merged("<a/>", "<a remove='1' replace='1'/>"), "both 'remove' and 'replace'");
}

TEST(a_bad_value_is_blamed_on_the_fragment_that_set_it)
{
    Config *config = merged("<a>1</a>", "\n<a>many</a>");
    config_unsigned(config_child(config->root, "a"), 0, 0, 9);
    assert_rejected(config, "main.d/extra.xml:2: a: expected a whole number");
}

TEST(a_config_knows_every_file_that_it_was_read_from)
{
    write_file("main.d/own.yaml", "a: 1");
    write_file("conf.d/common.yaml", "b: 1");
    write_file("conf.d/skipped.bak", "c: 1");
    Config *config = load_with_parts("");
    assert_true(config_has_file(config, "main.xml"));
    assert_true(config_has_file(config, "conf.d/../parts.yaml"));
    assert_true(config_has_file(config, "main.d/own.yaml"));
    assert_true(config_has_file(config, "./conf.d/common.yaml"));
    assert_false(config_has_file(config, "conf.d/skipped.bak"));
    assert_false(config_has_file(config, "absent.json"));
}
