#include "client/address.h"
#include "client/endpoint.h"
#include "support/configs.h"

/* Such as "secure a 2181", or the fault. */
static const char *parsed(const char *text)
{
    Config *config = load_yaml("host: x");
    Address address;
    if (!address_parse(config_child(config->root, "host"), bytes_of(text), &address))
        return config->error.text;
    return formatted("%s%s %u", address.secure ? "secure " : "", address.host, address.port);
}

/* Such as "a:1 x2, b:2 x1 under /app", with the number of sessions, or the fault. */
static const char *endpoints_of(Config *config)
{
    EndpointList list = {0};
    endpoints_read(config, &list);
    Buffer *text = new_buffer();
    for (size_t i = 0; i < list.count; i++)
        buffer_printf(text, "%s%s x%zu", i ? ", " : "", list.items[i].label,
                      list.items[i].sessions);
    if (list.chroot.size)
        buffer_printf(text, " under %s", spelt(list.chroot));
    endpoints_free(&list);
    return config->failed ? config->error.text : buffer_text(text);
}

TEST(an_address_may_have_a_scheme_a_port_and_brackets)
{
    assert_string_equal(parsed("zk-1.test"), "zk-1.test 0");
    assert_string_equal(parsed("a:65535"), "a 65535");
    assert_string_equal(parsed("SECURE://a:1"), "secure a 1");
    assert_string_equal(parsed("::1"), "::1 0");
    assert_string_equal(parsed("[::1]"), "::1 0");
    assert_string_equal(parsed("[fe80::1%eth0]:2181"), "fe80::1%eth0 2181");
}

TEST(a_malformed_address_is_quoted_in_the_fault)
{
    static const char *const BAD[] = {"",    ":1",    "a:",   "a:0",    "a:65536",
                                      "a:x", "a b:1", "[::1", "[::1]x", "a:b:c"};
    for (size_t i = 0; i < COUNT_OF(BAD); i++)
        assert_contains(parsed(BAD[i]), formatted("from 1 to 65535, got '%s'", BAD[i]));
}

TEST(a_line_of_zoo_cfg_is_recognised_as_one)
{
    assert_contains(parsed("a:2888:3888"), "server.N line");
    assert_contains(parsed("server.1=a:2888:3888:participant;2181"), "server.N line");
}

TEST(a_host_without_a_port_gets_the_key_beside_it_or_the_default_of_its_section)
{
    assert_string_equal(endpoints_of(load_yaml("connections: {host: 'a, [::1]:7'}")),
                        "a:9181 x1, [::1]:7 x1");
    assert_string_equal(endpoints_of(load_yaml("connections: {host: a, port: 7}")), "a:7 x1");
    assert_string_equal(endpoints_of(load_yaml("connections: {host: 'secure://a'}")), "a:9281 x1");
    assert_string_equal(
        endpoints_of(load_xml("<zookeeper><node><host>a</host></node></zookeeper>")), "a:2181 x1");
}

TEST(entries_that_differ_only_in_their_sessions_are_one_endpoint)
{
    assert_string_equal(endpoints_of(load_yaml("connections:\n"
                                               "  sessions: 2\n"
                                               "  host: a:1\n"
                                               "  connection1: {host: 'a:1', sessions: 3}\n"
                                               "  connection2: {host: 'a:1', use_xid_64: true}\n")),
                        "a:1 x5, a:1 x2");
}

TEST(hosts_from_the_command_line_replace_all_others_and_keep_the_defaults)
{
    Config *config = load_yaml("connections: {sessions: 4, host: 'a:1'}\n"
                               "zookeeper: {node: {host: b}}\n");
    endpoints_override(config, "c:3,d:4", "--hosts");
    assert_string_equal(endpoints_of(config), "c:3 x4, d:4 x4");
}

TEST(a_password_in_a_host_is_refused)
{
    const char *fault = endpoints_of(load_yaml("connections: {host: 'user:word@a:1'}"));
    assert_contains(fault, "use the setting 'identity'");
    assert_null(strstr(fault, "word"));
}

TEST(a_chroot_may_end_the_hosts_or_have_a_key)
{
    static const char *const CONFIGS[] = {
        "connections: {host: 'a:1/app/x'}", "connections: {host: 'a:1/app/x/'}",
        "connections: {host: 'a:1', chroot: /app/x}", "connections: {host: 'secure://a:1/app/x'}",
        "zookeeper: {root: /app/x, node: {host: a, port: 1}}"};
    for (size_t i = 0; i < COUNT_OF(CONFIGS); i++)
        assert_string_equal(endpoints_of(load_yaml(CONFIGS[i])), "a:1 x1 under /app/x");
    assert_string_equal(endpoints_of(load_yaml("connections: {host: 'a:1,b:2/app'}")),
                        "a:1 x1, b:2 x1 under /app");
    assert_string_equal(endpoints_of(load_yaml("connections: {host: 'a:1/'}")), "a:1 x1");
}

TEST(a_chroot_that_is_unclear_or_no_path_is_refused)
{
    static const char *const CASES[][2] = {
        {"{host: 'a:1/app,b:2'}", "goes after the last host"},
        {"{host: 'a:1/app', chroot: /other}", "both /other and /app"},
        {"{host: a, chroot: app}", "must start with a slash"},
        {"{host: a, chroot: /app/../x}", "cannot be a chroot"},
        {"{host: a, chroot: /app//x}", "cannot be a chroot"},
        {"{host: a, chroot: /zookeeper/quota}", "the server's own"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_contains(endpoints_of(load_yaml(formatted("connections: %s", CASES[i][0]))),
                        CASES[i][1]);
}

static const char *with_hosts(const char *connections, const char *hosts)
{
    Config *config = load_yaml(formatted("connections: %s", connections));
    endpoints_override(config, hosts, "--hosts");
    return endpoints_of(config);
}

TEST(hosts_from_the_command_line_never_drop_a_chroot_in_silence)
{
    assert_string_equal(with_hosts("{host: a, chroot: /app}", "b:2"), "b:2 x1 under /app");
    assert_string_equal(with_hosts("{host: a, chroot: /app}", "b:2/x"), "b:2 x1 under /x");
    assert_string_equal(with_hosts("{host: a/app}", "b:2/"), "b:2 x1");
    assert_contains(with_hosts("{host: a/app}", "b:2"), "would drop its chroot");
}
